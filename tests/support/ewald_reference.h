// The reciprocal-space Ewald sum in double precision, wave by wave and without a mesh.
#ifndef TERN_TESTS_SUPPORT_EWALD_REFERENCE_H
#define TERN_TESTS_SUPPORT_EWALD_REFERENCE_H

#include <complex>

#include "support/pair_system.h"

namespace pairs
{

inline double b_spline(int order, double u)
{
    if (u < 0 || u >= order)
        return 0;
    if (order == 1)
        return 1;
    return (u * b_spline(order - 1, u) + (order - u) * b_spline(order - 1, u - 1)) / (order - 1);
}

class WaveSum
{
public:
    // Takes the waves that the mesh resolves. They are exact, or interpolated as by Essmann et al.
    enum Waves { EXACT, INTERPOLATED };

    WaveSum(const System &system, const tern_pme_options &options, Waves waves)
        : f(system.x.size()), s(system), o(options),
          prefactor(o.epsilon_r > 0 ? COULOMB / o.epsilon_r : 0)
    {
        const double xx = s.box.xx, yx = s.box.yx, zx = s.box.zx, yy = s.box.yy, zy = s.box.zy,
                     zz = s.box.zz;
        dual[0] = {1 / xx, -yx / (xx * yy), (yx * zy - yy * zx) / (xx * yy * zz)};
        dual[1] = {0, 1 / yy, -zy / (yy * zz)};
        dual[2] = {0, 0, 1 / zz};
        for (int axis = 0; axis < 3; axis++)
            tabulate(axis, waves);
        for (int i = -highest(0); i <= highest(0); i++)
            for (int j = -highest(1); j <= highest(1); j++)
                for (int k = i > 0 || (i == 0 && j > 0) ? 0 : 1; k <= highest(2); k++)
                    add_wave_and_opposite({i, j, k});
        double charge = 0;
        for (float q : s.q)
            charge += q;
        const double beta = o.split.coefficient;
        const double background =
            -prefactor * PI * charge * charge / (2 * beta * beta * volume(s.box));
        energy += background;
        size += std::fabs(background);
        for (int k = TERN_XX; k <= TERN_ZZ; k++)
            virial[k] -= background / 2;
    }

    // The largest error of a force over the root-mean-square force.
    double force_error(const Result &got) const
    {
        double worst = 0, squares = 0;
        for (size_t i = 0; i < f.size(); i++) {
            const Vector g = widen(got.f[i]);
            const double error = length({g[0] - f[i][0], g[1] - f[i][1], g[2] - f[i][2]});
            worst = error <= worst ? worst : error;
            squares += length(f[i]) * length(f[i]);
        }
        return worst / std::sqrt(squares / double(f.size()) + 1); // a lone ion feels nearly nothing
    }

    void expect(const Result &got, double tolerance) const
    {
        EXPECT_LT(force_error(got), tolerance);
        // Each of the up to 1000 partial sums is rounded to 1e-6.
        const double margin = tolerance * size + 3e-5;
        EXPECT_NEAR(got.energies.terms[TERN_TERM_MESH], energy, margin);
        for (int k = 0; k < TERN_COMPONENTS; k++)
            EXPECT_NEAR(got.energies.virial[k], virial[k], margin) << k;
    }

    double energy = 0;
    Tensor virial{};
    std::vector<Vector> f;

private:
    using Complex = std::complex<double>;
    // exp(2 pi i k s), and its derivative by the fractional coordinate s.
    struct Phase {
        Complex value, slope;
    };

    int highest(int axis) const
    {
        return (o.mesh[axis] - 1) / 2;
    }

    void tabulate(int axis, Waves waves)
    {
        const int n = o.mesh[axis], most = highest(axis);
        const auto turn = [n](double k, double u) { return std::polar(1.0, 2 * PI * k * u / n); };
        std::vector<Complex> norms(2 * most + 1);
        for (int k = -most; k <= most; k++)
            for (int p = 0; p < o.order; p++)
                norms[k + most] += b_spline(o.order, p) * turn(k, -p);
        phases[axis].assign(2 * most + 1, std::vector<Phase>(s.x.size()));
        for (size_t atom = 0; atom < s.x.size(); atom++) {
            const tern_vec3 x = s.x[atom];
            const double u = n * (x.x * dual[axis][0] + x.y * dual[axis][1] + x.z * dual[axis][2]);
            for (int k = -most; k <= most && waves == EXACT; k++)
                phases[axis][k + most][atom] = {turn(k, u), Complex(0, 2 * PI * k) * turn(k, u)};
            for (int p = 0; p < o.order && waves == INTERPOLATED; p++) {
                const double point = std::floor(u) - p, t = u - point;
                const double weight = b_spline(o.order, t);
                const double slope = n * (b_spline(o.order - 1, t) - b_spline(o.order - 1, t - 1));
                for (int k = -most; k <= most; k++) {
                    const Complex wave = turn(k, point) / norms[k + most];
                    phases[axis][k + most][atom].value += weight * wave;
                    phases[axis][k + most][atom].slope += slope * wave;
                }
            }
        }
    }

    // The energy of a wave per squared structure factor, after a small strain.
    double strength(Vector m, int component = 0, double strain = 0) const
    {
        const int a = ROW[component], b = COLUMN[component];
        m[a] = a == b ? m[a] / (1 + strain) : m[a] - strain * m[b];
        const double m2 = length(m) * length(m), beta = o.split.coefficient;
        return prefactor * std::exp(-PI * PI * m2 / (beta * beta)) /
               (PI * m2 * volume(s.box) * (a == b ? 1 + strain : 1));
    }

    void add_wave_and_opposite(std::array<int, 3> k)
    {
        Vector m{};
        for (int axis = 0; axis < 3; axis++)
            for (int c = 0; c < 3; c++)
                m[c] += k[axis] * dual[axis][c];
        if (PI * length(m) > 4.5 * o.split.coefficient) // damped by 2e-9
            return;
        const Phase *x = phases[0][k[0] + highest(0)].data(),
                    *y = phases[1][k[1] + highest(1)].data(),
                    *z = phases[2][k[2] + highest(2)].data();
        Complex factor = 0;
        for (size_t i = 0; i < f.size(); i++)
            factor += double(s.q[i]) * x[i].value * y[i].value * z[i].value;
        const double weight = strength(m), h = 1e-5;
        energy += weight * std::norm(factor);
        size += weight * std::norm(factor);
        for (int c = 0; c < TERN_COMPONENTS; c++)
            virial[c] += std::norm(factor) * (strength(m, c, h) - strength(m, c, -h)) / (4 * h);
        for (size_t i = 0; i < f.size(); i++) {
            const Complex slopes[3] = {x[i].slope * y[i].value * z[i].value,
                                       x[i].value * y[i].slope * z[i].value,
                                       x[i].value * y[i].value * z[i].slope};
            for (int axis = 0; axis < 3; axis++) {
                const double rise = 2 * weight * s.q[i] * (std::conj(factor) * slopes[axis]).real();
                for (int c = 0; c < 3; c++)
                    f[i][c] -= rise * dual[axis][c];
            }
        }
    }

    const System s;
    const tern_pme_options o;
    const double prefactor;
    double size = 0; // the energy without cancellation
    Vector dual[3];
    std::vector<std::vector<Phase>> phases[3]; // by wave and atom
};

inline tern_pme_options mesh_options(double beta, std::array<int32_t, 3> mesh, int32_t order)
{
    tern_pme_options o = TERN_PME_OPTIONS_INIT;
    o.split.coefficient = beta;
    std::copy(mesh.begin(), mesh.end(), o.mesh);
    o.order = order;
    return o;
}

// The forces on the first three atoms, and the virial, against central differences over 0.004.
template <typename Energy>
void expect_derivatives(const System &s, const Result &at, double tolerance, Energy energy_of)
{
    const auto derivative = [&](auto change) {
        double sum = 0;
        for (float h : {0.004f, -0.004f}) {
            System other = s;
            change(other, h);
            sum += energy_of(other) / (2 * h);
        }
        return sum;
    };
    for (int k = 0; k < 9; k++) {
        const double rise = derivative([&](System &other, float h) {
            Vector step{};
            step[k % 3] = h;
            other.x[k / 3] = moved(s.x[k / 3], step);
        });
        EXPECT_NEAR(widen(at.f[k / 3])[k % 3], -rise, tolerance) << k;
    }
    using T = tern_triangular;
    float T::*const strains[] = {&T::xx, &T::yy, &T::zz, &T::yx, &T::zx, &T::zy};
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        const double rise = derivative([&](System &other, float h) {
            T matrix = cube(1);
            matrix.*strains[k] += h;
            other.deform(matrix);
        });
        EXPECT_NEAR(at.energies.virial[k], rise / 2, tolerance) << k;
    }
}

} // namespace pairs

#endif
