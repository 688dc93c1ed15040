// Random molecules, and their energies in double precision, term by term from the angles.
#ifndef TERN_TESTS_CONFORMER_MOLECULE_H
#define TERN_TESTS_CONFORMER_MOLECULE_H

#include <set>

#include <tern/conformer.h>

#include "support/geometry.h"

using namespace geometry;

inline double squared_excess(double value, double low, double high)
{
    return std::pow(value - std::clamp(value, low, high), 2);
}

inline double volume(const Vecs &p, const int32_t *a)
{
    return dot(p[a[0]] - p[a[3]], cross(p[a[1]] - p[a[3]], p[a[2]] - p[a[3]]));
}

inline double dihedral(const Vecs &p, const int32_t *a)
{
    const Vec axis = unit(p[a[2]] - p[a[1]]);
    const Vec u = cross(axis, p[a[0]] - p[a[1]]), v = cross(axis, p[a[3]] - p[a[2]]);
    return std::atan2(dot(axis, cross(u, v)), dot(u, v));
}

// A tree whose bounds and stereocentres hold in `model`.
struct Molecule {
    int n;
    Vecs model{Vec()};
    std::vector<int32_t> parents{-1}, bonds, shapes;
    std::vector<std::vector<int32_t>> around;
    std::vector<double> bounds;
    std::vector<tern_torsion_preference> torsions;
    std::vector<tern_stereocentre> centres;
    std::vector<tern_stereobond> stereobonds;

    Molecule(Random &random, int atoms) : n(atoms), shapes(n), around(n), bounds(size_t(n) * n)
    {
        while (int(model.size()) < n)
            grow(random);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < i; j++) {
                const double d = norm(model[i] - model[j]);
                const bool stiff = parents[i] == j || parents[i] == parents[j] ||
                                   (parents[i] > 0 && parents[parents[i]] == j);
                bounds[i * n + j] = stiff ? d - 0.02 : std::max(2.3, d - random.single(0, 4));
                bounds[j * n + i] = stiff ? d + 0.02 : d + random.single(0, 4);
            }
        for (int i = 0; i < n; i++) {
            const auto &a = around[i];
            tern_stereocentre centre = {{0, 0, 0, i}, i, 0, 0, 0};
            std::copy_n(a.begin(), std::min<size_t>(a.size(), 3), centre.atoms);
            const double v = a.size() == 3 ? volume(model, centre.atoms) : 0;
            centre.lower = v > 0 ? 0.9 * v : -100, centre.upper = v > 0 ? 100 : 0.9 * v;
            if (std::abs(v) > 1.5 && centres.size() < 6)
                centres.push_back(centre);
        }
    }

    void grow(Random &random)
    {
        const int i = int(model.size()), parent = random.below(3) ? i - 1 : random.below(i);
        const Vec step(random.single(-1, 1), random.single(-1, 1), random.single(-1, 1));
        const Vec place = model[parent] + 1.5 * unit(step);
        for (int j = 0; j < i; j++) {
            const double d = norm(place - model[j]);
            const bool angle = parents[j] == parent || parents[parent] == j;
            if ((j != parent && d < 2.35) || (angle && d > 2.7))
                return;
        }
        model.push_back(place), parents.push_back(parent);
        bonds.insert(bonds.end(), {i, parent});
        around[i].push_back(parent), around[parent].push_back(i);
    }

    // These need not hold in the model.
    void add_preferences(Random &random)
    {
        for (int i = 0; i < n; i++) {
            const size_t degree = around[i].size();
            shapes[i] = degree == 2 ? random.below(9) == 0 : degree == 3 ? 2 + random.below(2) : 0;
            tern_torsion_preference t = {{i}, {}, {}};
            for (int k = 1; k < 4; k++)
                t.atoms[k] = t.atoms[k - 1] < 0 ? -1 : parents[t.atoms[k - 1]];
            for (int k = 0; k < 6; k++)
                t.signs[k] = 2 * random.below(2) - 1, t.heights[k] = random.single(0, 5);
            if (t.atoms[3] >= 0)
                torsions.push_back(t);
        }
    }

    tern_molecule view(int conformers) const
    {
        return {n,
                conformers,
                bounds.data(),
                shapes.data(),
                bonds.size() / 2,
                bonds.data(),
                torsions.size(),
                torsions.data(),
                centres.size(),
                centres.data(),
                stereobonds.size(),
                stereobonds.data()};
    }
    double low(int i, int j) const
    {
        return bounds[std::max(i, j) * n + std::min(i, j)];
    }
    double high(int i, int j) const
    {
        return bounds[std::min(i, j) * n + std::max(i, j)];
    }
    Vecs points(const double *x, int width) const
    {
        Vecs p;
        for (int i = 0; i < n; i++, x += width)
            p.emplace_back(x[0], x[1], x[2]);
        return p;
    }

    double dg(const tern_stage &stage, const double *x) const
    {
        const Vecs p = points(x, 4);
        double energy = 0;
        for (int i = 0; i < n; i++) {
            energy += stage.fourth_weight * std::pow(x[4 * i + 3], 2);
            for (int j = 0; j < i; j++) {
                const double d = std::hypot(norm(p[i] - p[j]), x[4 * i + 3] - x[4 * j + 3]);
                const double l = low(i, j), u = high(i, j);
                const double ratio = d > u ? d * d / u / u : 2 * l * l / (l * l + d * d);
                energy += u - l <= stage.basin && ratio > 1 ? std::pow(ratio - 1, 2) : 0;
            }
        }
        for (const auto &c : centres)
            energy += stage.chiral_weight * squared_excess(volume(p, c.atoms), c.lower, c.upper);
        return energy;
    }

    double shape_energy(const Vecs &p, int i) const
    {
        const auto bond = [&](int k) { return unit(p[around[i][k % 3]] - p[i]); };
        if (shapes[i] == TERN_SHAPE_LINEAR)
            return squared_excess(std::acos(dot(bond(0), bond(1))) * 180 / PI, 179, 180);
        double sum = 0;
        for (int k = 0; k < 3 && shapes[i]; k++)
            sum += 1 - std::cos(std::asin(dot(bond(k), unit(cross(bond(k + 1), bond(k + 2))))));
        return sum * (shapes[i] == TERN_SHAPE_CARBONYL ? 500.0 / 3 : 20);
    }

    double etk(const double *start, const double *x) const
    {
        const Vecs p = points(x, 3), was = points(start, 3);
        std::set<std::pair<int, int>> done;
        double energy = 0;
        const auto restrain = [&](int i, int j, double constant, bool keeps) {
            const double d = norm(p[i] - p[j]), old = norm(was[i] - was[j]);
            if (done.insert(std::minmax(i, j)).second)
                energy += constant / 2 *
                          (keeps ? squared_excess(d, old - 0.01, old + 0.01)
                                 : squared_excess(d, low(i, j), high(i, j)));
        };
        for (const auto &t : torsions) {
            restrain(t.atoms[0], t.atoms[3], 0, false);
            for (int k = 0; k < 6; k++)
                energy +=
                    t.heights[k] * (1 + t.signs[k] * std::cos((k + 1) * dihedral(p, t.atoms)));
        }
        for (int i = 0; i < n; i++) {
            energy += shape_energy(p, i);
            for (const int a : around[i]) {
                restrain(a, i, 100, true);
                for (const int b : around[i])
                    if (a < b)
                        restrain(a, b, shapes[i] == TERN_SHAPE_LINEAR ? 0 : 100, !shapes[i]);
            }
        }
        for (int i = 0; i < n; i++)
            for (int j = 0; j < i; j++)
                restrain(i, j, 10, false);
        return energy;
    }
};

#endif
