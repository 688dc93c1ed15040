// Random constrained molecules, and converged SHAKE in double precision to compare solvers with.
#ifndef TERN_TESTS_MDLIB_MOLECULES_H
#define TERN_TESTS_MDLIB_MOLECULES_H

#include <tern/topology.h>

#include "support/module.h"

using namespace geometry;

constexpr double DT = 0.002;

// Whole molecules that satisfy their constraints.
struct Molecules {
    Random random;
    const tern_triangular *box; // may be NULL
    Vecs x;
    std::vector<float> masses;
    std::vector<tern_constraint> constraints;
    std::vector<tern_water> waters;

    Molecules(uint64_t seed, const tern_triangular *cell) : random(seed), box(cell) {}

    int add_atom(Vec at, float mass)
    {
        x.push_back(at);
        masses.push_back(mass);
        return int(x.size()) - 1;
    }
    int add_free(float mass)
    {
        return add_atom(random.site(box ? *box : BOXES[0]), mass);
    }
    void join(int a, int b)
    {
        if (random.below(2))
            std::swap(a, b);
        constraints.push_back({{a, b}, float(norm(x[a] - x[b]))});
    }
    int attach(int to, Vec bond, float mass)
    {
        const int atom = add_atom(x[to] + bond, mass);
        join(to, atom);
        return atom;
    }
    void add_water(float oh = 0.09572f, float hh = 0.15139f, float oxygen = 15.9994f,
                   float hydrogen = 1.008f)
    {
        const int o = add_free(oxygen);
        const Vec first = random.direction(),
                  second = random.at_angle(first, 2 * std::asin(0.5 * hh / oh));
        waters.push_back(
            {{o, add_atom(x[o] + oh * first, hydrogen), add_atom(x[o] + oh * second, hydrogen)},
             oh,
             hh});
    }
    // A centre with up to four light atoms towards the corners of a tetrahedron.
    void add_star(int satellites)
    {
        const int centre = add_free(random.single(12, 16));
        const Vec a = random.direction(), b = random.at_angle(a, PI / 2), c = cross(a, b);
        const Vec corners[] = {a + b + c, a - b - c, b - a - c, c - a - b};
        for (int k = 0; k < satellites; k++)
            attach(centre, random.uniform(0.09, 0.11) * unit(corners[k]), random.single(1, 3));
    }
    // Heavy atoms at tetrahedral angles, some with a hydrogen. It turns back towards its start.
    void add_chain(int length)
    {
        int atom = add_free(12);
        const Vec start = x[atom];
        Vec along = random.direction();
        for (int k = 1; k < length; k++) {
            Vec next = random.at_angle(along, 1.2);
            const Vec other = random.at_angle(along, 1.2);
            if (dot(other - next, start - x[atom]) > 0)
                next = other;
            if (random.below(3) == 0)
                attach(atom, 0.1 * unit(along - next), 1.008f);
            atom = attach(atom, 0.15 * next, random.single(12, 16));
            along = next;
        }
    }
    // A puckered ring; one of three atoms is a triangle.
    void add_ring(int size)
    {
        const Vec centre = random.site(box ? *box : BOXES[0]);
        const Vec a = random.direction(), b = random.at_angle(a, PI / 2);
        const int first = int(x.size());
        for (int k = 0; k < size; k++) {
            const Vec out = std::cos(2 * PI * k / size) * a + std::sin(2 * PI * k / size) * b;
            add_atom(centre + 0.07 / std::sin(PI / size) * out + 0.02 * (k % 2) * cross(a, b),
                     random.single(12, 16));
        }
        for (int k = 0; k < size; k++)
            join(first + k, first + (k + 1) % size);
    }
    void shuffle_constraints()
    {
        for (size_t i = constraints.size(); i > 1; i--)
            std::swap(constraints[i - 1], constraints[random.below(i)]);
    }

    std::vector<tern_constraint> all_constraints() const
    {
        std::vector<tern_constraint> all = constraints;
        for (const tern_water &w : waters)
            for (int k = 0; k < 3; k++)
                all.push_back({{w.atoms[k], w.atoms[(k + 1) % 3]}, k == 1 ? w.hh : w.oh});
        return all;
    }
    // nm/ps, at about 300 K.
    Vecs thermal_velocities()
    {
        Vecs v = random.vectors(x.size(), 1);
        for (size_t i = 0; i < v.size(); i++)
            v[i] = (std::sqrt(2.5 / std::max(masses[i], 1.0f)) * v[i]).rounded();
        return v;
    }
    // The relative errors in the lengths of whole molecules.
    std::vector<double> errors(const Vecs &at) const
    {
        std::vector<double> result;
        for (const tern_constraint &c : all_constraints())
            result.push_back(std::fabs(norm(at[c.atoms[0]] - at[c.atoms[1]]) / c.length - 1));
        return result;
    }
    double worst_error(const Vecs &at) const
    {
        double worst = 0;
        for (double error : errors(at))
            worst = worse(worst, error);
        return worst;
    }

    // Corrects `at` along the bonds of x, and returns the virial of doing so over DT.
    Tensor shake(Vecs &at) const
    {
        const std::vector<tern_constraint> all = all_constraints();
        const Vecs start = at;
        for (int sweep = 0; worst_error(at) > 1e-11; sweep++) {
            if (sweep == 5000)
                throw std::runtime_error("SHAKE does not converge");
            for (const tern_constraint &c : all) {
                const int i = c.atoms[0], j = c.atoms[1];
                const Vec old = x[i] - x[j], now = at[i] - at[j];
                const double pull = (double(c.length) * c.length - dot(now, now)) /
                                    (2 * dot(old, now) * (1.0 / masses[i] + 1.0 / masses[j]));
                at[i] += pull / masses[i] * old;
                at[j] += -pull / masses[j] * old;
            }
        }
        Tensor virial = {};
        for (size_t i = 0; i < x.size(); i++)
            add_outer(virial, x[i], at[i] - start[i], -0.5 * masses[i] / (DT * DT));
        return virial;
    }
};

// Rounding in a bond across the boundary, in its correction and in the stored position.
constexpr double POSITION_TOLERANCE = 4 * ULP;

// A bond of 0.15 nm and a reduced mass of 7 u that is off by ULP changes the virial by 0.03 kJ/mol.
// Such errors add up as a random walk.
inline double virial_tolerance(const Molecules &m)
{
    return 0.1 * std::sqrt(double(m.all_constraints().size()));
}

// The arrays of a solver's call, after a free step at thermal speed.
struct Trial {
    Vecs shifts, speeds, moved;
    Cell pbc;
    Buffer<tern_vec3> reference, x, v;
    Buffer<tern_constraint_sums> sums;

    // With `rewrap`, atoms that left the cell in the step are at another image than before it.
    Trial(tern_context *ctx, Molecules &m, bool rewrap = false)
        : shifts(wrapping(m.x, m.box)), speeds(m.thermal_velocities()), moved(add(m.x, speeds, DT)),
          pbc(ctx, m.box), reference(ctx, shifted(m.x, shifts)), x(ctx, m.x.size()),
          v(ctx, narrow(speeds)), sums(ctx, 1)
    {
        if (rewrap)
            shifts = wrapping(moved, m.box);
        x.write(shifted(moved, shifts));
    }
    Vecs whole() const
    {
        return add(widen(x.read()), shifts, -1);
    }
    void expect_shaken(const Molecules &m) const
    {
        Vecs expected = moved;
        const Tensor virial = m.shake(expected);
        EXPECT_LT(distance(whole(), expected), POSITION_TOLERANCE);
        EXPECT_LT(distance(v.read(), add(speeds, add(expected, moved, -1), 1 / DT)),
                  POSITION_TOLERANCE / DT);
        EXPECT_LT(distance(sums.read()[0].virial, virial, TERN_SUM_SCALE), virial_tolerance(m));
    }
    // All results, for comparing bits.
    std::vector<double> results() const
    {
        std::vector<double> all;
        for (const Floats &vectors : {x.read(), v.read()})
            for (const tern_vec3 &a : vectors)
                all.insert(all.end(), {a.x, a.y, a.z});
        const tern_constraint_sums s = sums.read()[0];
        all.insert(all.end(), s.virial, s.virial + TERN_COMPONENTS);
        all.push_back(double(s.deviation));
        return all;
    }
};

constexpr const tern_triangular *CELLS[] = {nullptr, &BOXES[0], &BOXES[1], &BOXES[2]};

#endif
