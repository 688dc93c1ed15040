// The bonded energies in double precision, straight from the formulas in terms.h.
#ifndef TERN_TESTS_BONDED_REFERENCE_H
#define TERN_TESTS_BONDED_REFERENCE_H

#include <algorithm>

#include <tern/topology.h>

#include "support/geometry.h"

namespace reference
{

using namespace geometry;

inline double angle(const Vec *x)
{
    return std::acos(dot(unit(x[0] - x[1]), unit(x[2] - x[1])));
}

// IUPAC: the clockwise turn from the near bond to the far one, looking along the middle bond.
inline double dihedral(const Vec *x)
{
    const Vec axis = unit(x[2] - x[1]), near = x[0] - x[1], far = x[3] - x[2];
    const Vec across = near - dot(near, axis) * axis;
    return std::atan2(dot(cross(axis, across), far), dot(across, far));
}

inline double harmonic(double offset, double k)
{
    return 0.5 * k * offset * offset;
}

// Two maps with random nodes, each interpolated first along one angle and then along the other.
struct Maps {
    static constexpr int SIZE = 12;
    std::vector<float> nodes;

    Maps()
    {
        Random random(1);
        for (int i = 0; i < 2 * SIZE * SIZE * 4; i++)
            nodes.push_back(random.single(-3, 3));
    }
    // The cubic through values a, b with slopes da, db, at the fraction t of a grid step.
    static double cubic(double a, double da, double b, double db, double t)
    {
        da *= 2 * PI / SIZE, db *= 2 * PI / SIZE;
        return a + t * (da + t * (3 * (b - a) - 2 * da - db + t * (2 * (a - b) + da + db)));
    }
    double energy(int map, double phi, double psi) const
    {
        const double s = (phi + PI) / (2 * PI) * SIZE, t = (psi + PI) / (2 * PI) * SIZE;
        const int row = int(s), column = int(t);
        const auto along_phi = [&](int j, int k) {
            const float *a = &nodes[4 * ((map * SIZE + row % SIZE) * SIZE + j % SIZE) + k];
            const float *b = &nodes[4 * ((map * SIZE + (row + 1) % SIZE) * SIZE + j % SIZE) + k];
            return cubic(a[0], a[1], b[0], b[1], s - row);
        };
        return cubic(along_phi(column, 0), along_phi(column, 2), along_phi(column + 1, 0),
                     along_phi(column + 1, 2), t - column);
    }
};

inline const Maps &maps()
{
    static const Maps instance;
    return instance;
}

inline double restricted(double angle, const float *p)
{
    return harmonic((std::cos(angle) - std::cos(p[0])) / std::sin(angle), p[1]);
}

inline double quartic(double x, const float *c)
{
    double sum = 0;
    for (int n = 0; n <= 4; n++)
        sum += c[n] * std::pow(x, n);
    return sum;
}

inline double angle_restraint(Vec u, Vec v, const float *p)
{
    return p[1] * (1 - std::cos(p[2] * (std::acos(dot(unit(u), unit(v))) - p[0])));
}

inline double bond_restraint(double r, const float *p)
{
    if (r > p[2])
        return harmonic(p[2] - p[1], p[3]) + p[3] * (p[2] - p[1]) * (r - p[2]);
    return harmonic(r - std::clamp<double>(r, p[0], p[1]), p[3]);
}

inline double dihedral_energy(tern_term term, double phi, const float *p)
{
    double sum = 0;
    switch (term) {
    case TERN_TERM_RYCKAERT_BELLEMANS:
        for (int n = 0; n <= 5; n++)
            sum += p[n] * std::pow(std::cos(phi - PI), n);
        return sum;
    case TERN_TERM_FOURIER:
        for (int n = 1; n <= 4; n++)
            sum += 0.5 * p[n - 1] * (1 - std::pow(-1, n) * std::cos(n * phi));
        return sum;
    case TERN_TERM_RESTRICTED_DIHEDRAL:
        return restricted(phi, p);
    case TERN_TERM_DIHEDRAL_RESTRAINT:
        return harmonic(std::max(0.0, std::abs(std::remainder(phi - p[0], 2 * PI)) - p[1]), p[2]);
    case TERN_TERM_IMPROPER:
        return harmonic(std::remainder(phi - p[0], 2 * PI), p[1]);
    default:
        return p[1] * (1 + std::cos(p[2] * phi - p[0]));
    }
}

// Of a whole chain of atoms; a pair's includes its Coulomb part.
inline double energy(tern_term term, const Vec *x, const float *p)
{
    const double r = norm(x[1] - x[0]);
    switch (term) {
    case TERN_TERM_CONNECTION:
        return 0;
    case TERN_TERM_BOND:
    case TERN_TERM_SPRING:
        return harmonic(r - p[0], p[1]);
    case TERN_TERM_GROMOS_BOND:
        return 0.5 * harmonic(r * r - p[0], p[1]);
    case TERN_TERM_MORSE:
        return p[1] * std::pow(1 - std::exp(-p[2] * (r - p[0])), 2);
    case TERN_TERM_CUBIC_BOND:
        return p[1] * std::pow(r - p[0], 2) + p[1] * p[2] * std::pow(r - p[0], 3);
    case TERN_TERM_FENE:
        return -harmonic(p[0], p[1]) * std::log(1 - std::pow(r / p[0], 2));
    case TERN_TERM_BOND_RESTRAINT:
        return bond_restraint(r, p);
    case TERN_TERM_LISTED_PAIR:
    case TERN_TERM_PAIR_14:
        return p[1] / std::pow(r, 12) - p[0] / std::pow(r, 6) + p[2] / r;
    case TERN_TERM_ANGLE:
        return harmonic(angle(x) - p[0], p[1]);
    case TERN_TERM_GROMOS_ANGLE:
        return harmonic(std::cos(angle(x)) - p[0], p[1]);
    case TERN_TERM_UREY_BRADLEY:
        return harmonic(angle(x) - p[0], p[1]) + harmonic(norm(x[2] - x[0]) - p[2], p[3]);
    case TERN_TERM_RESTRICTED_ANGLE:
        return restricted(angle(x), p);
    case TERN_TERM_LINEAR_ANGLE:
        return harmonic(norm(x[1] - p[0] * x[0] - (1.0 - p[0]) * x[2]), p[1]);
    case TERN_TERM_BOND_BOND:
        return p[2] * (r - p[0]) * (norm(x[2] - x[1]) - p[1]);
    case TERN_TERM_BOND_ANGLE:
        return p[3] * (norm(x[2] - x[0]) - p[2]) * (r - p[0] + norm(x[2] - x[1]) - p[1]);
    case TERN_TERM_QUARTIC_ANGLE:
        return quartic(angle(x) - p[0], p + 1);
    case TERN_TERM_BENDING_TORSION:
        return p[0] * std::pow(std::sin(angle(x)) * std::sin(angle(x + 1)), 3) *
               quartic(std::cos(dihedral(x)), p + 1);
    case TERN_TERM_ANGLE_RESTRAINT:
        return angle_restraint(x[1] - x[0], x[3] - x[2], p);
    case TERN_TERM_Z_RESTRAINT:
        return angle_restraint(x[1] - x[0], {0, 0, 1}, p);
    case TERN_TERM_CMAP:
        return maps().energy(int(p[0]), dihedral(x), dihedral(x + 1));
    default:
        return dihedral_energy(term, dihedral(x), p);
    }
}

} // namespace reference

#endif
