// Short-range interactions summed over all pairs and images in double precision. Only the
// potentials are written down; forces are their finite differences.
#ifndef TERN_TESTS_SUPPORT_PAIR_REFERENCE_H
#define TERN_TESTS_SUPPORT_PAIR_REFERENCE_H

#include <functional>

#include "support/pair_system.h"

namespace pairs
{

template <typename Function>
double slope(Function function, double r)
{
    const double h = 1e-6;
    return (function(r + h) - function(r - h)) / (2 * h);
}

// r^-p with the model's modifier, within the cut-off.
inline double modified_power(const tern_pair_model &m, int p, double r)
{
    const auto power = [p](double at) {
        const double six = 1 / (at * at * at * at * at * at);
        return p == 6 ? six : six * six;
    };
    const double rc = m.lj_cutoff, r1 = m.lj_switch, w = rc - r1;
    if (m.lj_modifier == TERN_MODIFIER_POTENTIAL_SWITCH) {
        const double t = std::max(r - r1, 0.0) / w;
        return power(r) * (1 - 10 * std::pow(t, 3) + 15 * std::pow(t, 4) - 6 * std::pow(t, 5));
    }
    if (m.lj_modifier != TERN_MODIFIER_FORCE_SWITCH)
        return power(r) - (m.lj_modifier == TERN_MODIFIER_SHIFT ? power(rc) : 0);
    const double a = -p * ((p + 4) * rc - (p + 1) * r1) * power(rc) / (rc * rc * w * w);
    const double b = p * ((p + 3) * rc - (p + 1) * r1) * power(rc) / (rc * rc * w * w * w);
    const auto bend = [&](double s) { return (a / 3 + b / 4 * s) * s * s * s; };
    return power(r) - power(rc) - bend(std::max(r - r1, 0.0)) + bend(w);
}

inline double lj_coefficient(const tern_pair_model &m)
{
    return tern_split_dispersion(m.lj_cutoff, m.lj_mesh_tolerance).coefficient;
}

// The part of r^-6 that a mesh takes.
inline double dispersion_background(double beta, double r)
{
    const double b2 = beta * beta, z = b2 * r * r;
    if (z < 0.05)
        return b2 * b2 * b2 * std::exp(-z) *
               (1 + z / 4 * (1 + z / 5 * (1 + z / 6 * (1 + z / 7 * (1 + z / 8))))) / 6;
    return b2 * b2 * b2 * (1 - std::exp(-z) * (1 + z + z * z / 2)) / (z * z * z);
}

// The C6 that it takes for two atoms.
inline double mesh_c6(const System &s, tern_lj_mesh_kind rule, int32_t a, int32_t b)
{
    const int32_t i = s.types[a] * (s.type_count + 1), j = s.types[b] * (s.type_count + 1);
    const double geometric = rule == TERN_LJ_MESH_NONE ? 0 : std::sqrt(double(s.c6[i]) * s.c6[j]);
    if (rule != TERN_LJ_MESH_LORENTZ_BERTHELOT || geometric == 0)
        return geometric;
    const auto sigma = [&](int32_t k) { return std::pow(double(s.c12[k]) / s.c6[k], 1.0 / 6); };
    const auto epsilon = [&](int32_t k) { return 0.25 * s.c6[k] * s.c6[k] / s.c12[k]; };
    return 4 * std::sqrt(epsilon(i) * epsilon(j)) * std::pow((sigma(i) + sigma(j)) / 2, 6);
}

// What two unit charges feel whether they are excluded or not.
inline double coulomb_background(const tern_pair_model &m, double r)
{
    const double rc = m.coulomb_cutoff, beta = m.split.coefficient;
    if (m.coulomb == TERN_COULOMB_EWALD && m.split.kind == TERN_SPLIT_POLYNOMIAL) {
        double sum = 0;
        for (int n = 0; n < TERN_SPLIT_TERMS; n++)
            sum += m.split.terms[n] * std::pow(r / rc, 2 * n);
        return r < rc ? -sum / rc : -1 / r;
    }
    if (m.coulomb == TERN_COULOMB_EWALD)
        return r == 0 ? -2 * beta / std::sqrt(PI) : -std::erf(beta * r) / r;
    if (m.coulomb == TERN_COULOMB_CUTOFF)
        return m.coulomb_modifier == TERN_MODIFIER_SHIFT ? -1 / rc : 0;
    const double k =
        m.epsilon_rf == 0 ? 0.5 : (m.epsilon_rf - m.epsilon_r) / (2 * m.epsilon_rf + m.epsilon_r);
    return k * r * r / (rc * rc * rc) - (1 + k) / rc;
}

// Exact values, each with a bound on what single precision may add to it.
class Reference
{
public:
    // Takes only the pairs that `counts` accepts; a self term is a pair of an atom with itself.
    Reference(
        const System &system, const tern_pair_model &model,
        const std::function<bool(int32_t, int32_t)> &counts = [](int32_t, int32_t) { return true; })
        : s(system), m(model), blur(s.distance_error()), lj_beta(lj_coefficient(m)), f(s.x.size()),
          f_error(s.x.size(), RESOLUTION), prefactor(m.epsilon_r > 0 ? COULOMB / m.epsilon_r : 0)
    {
        const std::vector<Pair> excluded = s.excluded_pairs();
        for (int32_t a = 0; a < s.size(); a++) {
            const double self = 0.5 * prefactor * s.q[a] * s.q[a] * coulomb_background(m, 0);
            if (counts(a, a)) {
                coulomb.value += self;
                lj.add(0.5 * mesh_c6(s, m.lj_mesh, a, a) * dispersion_background(lj_beta, 0), 0,
                       true, false);
            }
            for (int32_t b = a + 1; b < s.size(); b++)
                for_images(s.box, between(s.x[a], s.x[b]), m.coulomb_cutoff + blur,
                           [&](Vector d, double) {
                               if (counts(a, b) && !std::binary_search(excluded.begin(),
                                                                       excluded.end(), Pair(a, b)))
                                   add_included(a, b, d);
                           });
        }
        for (const auto &[a, b] : excluded)
            if (counts(a, b))
                add_excluded(a, b, shortest_image(s.box, between(s.x[a], s.x[b])));
    }

    void expect_forces(const Result &got) const
    {
        for (int32_t i = 0; i < s.size(); i++)
            for (int axis = 0; axis < 3; axis++)
                ASSERT_NEAR(widen(got.f[i])[axis], f[i][axis], f_error[i]) << "atom " << i;
    }

    void expect_energies(double got_coulomb, double got_lj) const
    {
        EXPECT_NEAR(got_coulomb, coulomb.value, coulomb.tolerance());
        EXPECT_NEAR(got_lj, lj.value, lj.tolerance());
    }

    void expect(const Result &got) const
    {
        expect_forces(got);
        expect_energies(got.energies.terms[TERN_TERM_COULOMB], got.energies.terms[TERN_TERM_LJ]);
        for (int k = 0; k < TERN_COMPONENTS; k++)
            EXPECT_NEAR(got.energies.virial[k], virial[k].value, virial[k].tolerance()) << k;
    }

private:
    // An approximate reciprocal square root is good to 2.4e-7, and r^-14 multiplies that by 14.
    static constexpr double POWER_ERROR = 4e-6, COULOMB_ERROR = 1e-6;
    // A few steps of the fixed-point sums.
    static constexpr double RESOLUTION = 1e-5;

    // The bounds of many terms add in squares, and an error that they share is at most that of a
    // float sum. Terms that may fall on either side of a cut-off count in full.
    struct Sum {
        double value = 0, size = 0, squared_errors = 0, doubtful = 0;
        void add(double term, double error, bool inside, bool borderline)
        {
            value += inside ? term : 0;
            size += std::fabs(term);
            squared_errors += error * error;
            doubtful += borderline ? std::fabs(term) : 0;
        }
        double tolerance() const
        {
            return 3 * std::sqrt(squared_errors) + 5e-7 * size + doubtful + RESOLUTION;
        }
    };

    template <typename Potential>
    void add(int32_t a, int32_t b, Vector d, double cutoff, Potential potential, Sum &energy,
             double force_error, double energy_error)
    {
        const double r = length(d), force = -slope(potential, r);
        const bool inside = r < cutoff, borderline = std::fabs(r - cutoff) <= blur;
        if (!inside && !borderline)
            return;
        energy.add(potential(r), energy_error, inside, borderline);
        for (int32_t atom : {a, b})
            f_error[atom] += force_error + (borderline ? std::fabs(force) : 0);
        for (int axis = 0; axis < 3 && inside && r > 0; axis++) {
            f[a][axis] += force * d[axis] / r;
            f[b][axis] -= force * d[axis] / r;
        }
        for (int k = 0; k < TERN_COMPONENTS && r > 0; k++)
            virial[k].add(-0.5 * force * d[ROW[k]] * d[COLUMN[k]] / r, 0.5 * force_error * r,
                          inside, borderline);
    }

    // The mesh's share is a fit, whose force may err by a tenth of that at the cut-off.
    double fit_error() const
    {
        const double z = m.split.coefficient * m.coulomb_cutoff;
        const double dropped = std::erfc(z) + 2 * z / std::sqrt(PI) * std::exp(-z * z);
        return m.coulomb == TERN_COULOMB_EWALD ? 2e-5 + std::min(0.1 * dropped, 1e-5) : 0;
    }

    // A polynomial, which rounds as its largest values do: beta^6 / 6 and beta^8 / 4 times r.
    void add_lj_mesh(int32_t a, int32_t b, Vector d, double cutoff, bool shifted)
    {
        const double c6 = mesh_c6(s, m.lj_mesh, a, b), largest = c6 * std::pow(lj_beta, 6) / 6;
        const double shift = shifted ? dispersion_background(lj_beta, m.lj_cutoff) : 0;
        const double error = largest * (3e-7 + lj_beta * blur);
        if (c6 != 0)
            add(
                a, b, d, cutoff,
                [&](double at) { return c6 * (dispersion_background(lj_beta, at) - shift); }, lj,
                1.5 * lj_beta * lj_beta * m.lj_cutoff * error, error);
    }

    void add_included(int32_t a, int32_t b, Vector d)
    {
        const double r = length(d), rc = m.coulomb_cutoff, qq = prefactor * s.q[a] * s.q[b];
        const bool shifted =
            m.coulomb == TERN_COULOMB_EWALD && m.coulomb_modifier == TERN_MODIFIER_SHIFT;
        const double shift = shifted ? 1 / rc + coulomb_background(m, rc) : 0;
        const double error = std::fabs(qq) / r * (COULOMB_ERROR + 2 * blur / r);
        if (qq != 0)
            add(
                a, b, d, rc,
                [&](double at) { return qq * (1 / at + coulomb_background(m, at) - shift); },
                coulomb, error / r + std::fabs(qq) * fit_error() / (rc * rc), error);
        const int32_t types = s.types[a] * s.type_count + s.types[b];
        const double c6 = s.c6[types], c12 = s.c12[types], r6 = r * r * r * r * r * r;
        const double lj_error =
            (std::fabs(c6) / r6 + std::fabs(c12) / (r6 * r6)) * (POWER_ERROR + 13 * blur / r);
        if (c6 != 0 || c12 != 0)
            add(
                a, b, d, m.lj_cutoff,
                [&](double at) {
                    return c12 * modified_power(m, 12, at) - c6 * modified_power(m, 6, at);
                },
                lj, 12 * lj_error / r, lj_error);
        add_lj_mesh(a, b, d, m.lj_cutoff, m.lj_modifier == TERN_MODIFIER_SHIFT);
    }

    void add_excluded(int32_t a, int32_t b, Vector d)
    {
        const double rc = m.coulomb_cutoff, qq = prefactor * s.q[a] * s.q[b];
        // The background changes over a third of the cut-off.
        const double error = 3 * std::fabs(qq) / rc * (COULOMB_ERROR + 6 * blur / rc);
        add(
            a, b, d, m.coulomb == TERN_COULOMB_EWALD ? INFINITY : rc,
            [&](double at) { return qq * coulomb_background(m, at); }, coulomb,
            (error + std::fabs(qq) * fit_error() / rc) / rc, error);
        add_lj_mesh(a, b, d, INFINITY, false);
    }

    const System s;
    const tern_pair_model m;
    const double blur, lj_beta;
    std::vector<Vector> f;
    std::vector<double> f_error;
    const double prefactor;
    Sum coulomb, lj, virial[TERN_COMPONENTS];
};

} // namespace pairs

#endif
