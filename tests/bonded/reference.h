// The bonded energies in double precision, straight from the formulas in topology.h.
#ifndef TERN_TESTS_BONDED_REFERENCE_H
#define TERN_TESTS_BONDED_REFERENCE_H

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
    case TERN_TERM_IMPROPER:
        return harmonic(std::remainder(phi - p[0], 2 * PI), p[1]);
    default:
        return p[1] * (1 + std::cos(p[2] * phi - p[0]));
    }
}

// Of a whole chain of atoms; a 1-4 pair's includes its Coulomb part.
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
    case TERN_TERM_PAIR_14:
        return p[1] / std::pow(r, 12) - p[0] / std::pow(r, 6) + p[2] / r;
    case TERN_TERM_ANGLE:
        return harmonic(angle(x) - p[0], p[1]);
    case TERN_TERM_GROMOS_ANGLE:
        return harmonic(std::cos(angle(x)) - p[0], p[1]);
    case TERN_TERM_UREY_BRADLEY:
        return harmonic(angle(x) - p[0], p[1]) + harmonic(norm(x[2] - x[0]) - p[2], p[3]);
    case TERN_TERM_CMAP:
        return maps().energy(int(p[0]), dihedral(x), dihedral(x + 1));
    default:
        return dihedral_energy(term, dihedral(x), p);
    }
}

} // namespace reference

#endif
