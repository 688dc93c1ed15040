// Double-precision geometry and seeded random input, independent of the library's own.
#ifndef TERN_TESTS_SUPPORT_GEOMETRY_H
#define TERN_TESTS_SUPPORT_GEOMETRY_H

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include <tern/core.h>

namespace geometry
{

constexpr double PI = 3.14159265358979323846;

struct Vec {
    double x = 0, y = 0, z = 0;
    Vec() = default;
    Vec(double a, double b, double c) : x(a), y(b), z(c) {}
    Vec(tern_vec3 v) : x(v.x), y(v.y), z(v.z) {}
    tern_vec3 rounded() const
    {
        return {float(x), float(y), float(z)};
    }
    double &operator[](int axis)
    {
        return axis == 0 ? x : axis == 1 ? y : z;
    }
    double operator[](int axis) const
    {
        return axis == 0 ? x : axis == 1 ? y : z;
    }
};

using Vecs = std::vector<Vec>;
using Floats = std::vector<tern_vec3>;

inline Vec operator+(Vec a, Vec b)
{
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Vec operator*(double s, Vec a)
{
    return {s * a.x, s * a.y, s * a.z};
}
inline Vec operator-(Vec a, Vec b)
{
    return a + -1.0 * b;
}
inline void operator+=(Vec &a, Vec b)
{
    a = a + b;
}
inline double dot(Vec a, Vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
inline Vec cross(Vec a, Vec b)
{
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double norm(Vec a)
{
    return std::sqrt(dot(a, a));
}
inline Vec unit(Vec a)
{
    return 1 / norm(a) * a;
}

// A row vector times a matrix: for a box, the position with these fractional coordinates.
inline Vec column_product(const tern_triangular &m, Vec v)
{
    return v.x * Vec(m.xx, m.yx, m.zx) + v.y * Vec(0, m.yy, m.zy) + v.z * Vec(0, 0, m.zz);
}

inline Vec operator*(Vec v, const tern_triangular &m)
{
    return v.x * Vec(m.xx, 0, 0) + v.y * Vec(m.yx, m.yy, 0) + v.z * Vec(m.zx, m.zy, m.zz);
}

inline Vec fractions(Vec p, const tern_triangular &box)
{
    const double z = p.z / box.zz, y = (p.y - z * box.zy) / box.yy;
    return {(p.x - y * box.yx - z * box.zx) / box.xx, y, z};
}

// The lattice vector whose fractional coordinates are nearest to those of d.
inline Vec lattice_part(Vec d, const tern_triangular &box)
{
    const Vec s = fractions(d, box);
    return Vec(std::round(s.x), std::round(s.y), std::round(s.z)) * box;
}

inline Vecs widen(const Floats &v)
{
    return {v.begin(), v.end()};
}

inline Floats narrow(const Vecs &v)
{
    Floats result;
    for (const Vec &a : v)
        result.push_back(a.rounded());
    return result;
}

// a + s b
inline Vecs add(Vecs a, const Vecs &b, double s = 1)
{
    for (size_t i = 0; i < a.size(); i++)
        a[i] += s * b[i];
    return a;
}

// The larger of two errors. Unlike std::max, it keeps a NaN.
inline double worse(double a, double b)
{
    return std::isnan(a) || a > b ? a : b;
}

inline double distance(const Vecs &a, const Vecs &b)
{
    double worst = 0;
    for (size_t i = 0; i < a.size(); i++)
        worst = worse(worst, norm(a[i] - b.at(i)));
    return worst;
}

inline double distance(const Floats &a, const Vecs &b)
{
    return distance(widen(a), b);
}

template <typename T>
bool same_bits(const std::vector<T> &a, const std::vector<T> &b)
{
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

using Tensor = std::array<double, TERN_COMPONENTS>;
constexpr int AXES[TERN_COMPONENTS][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};

// Adds the symmetric part of weight a (x) b.
inline void add_outer(Tensor &t, Vec a, Vec b, double weight)
{
    for (int k = 0; k < TERN_COMPONENTS; k++)
        t[k] += 0.5 * weight * (a[AXES[k][0]] * b[AXES[k][1]] + a[AXES[k][1]] * b[AXES[k][0]]);
}

// Applies the symmetric strain whose derivative of the energy is twice that virial component.
inline Vec strained(Vec v, int component, double strain)
{
    Vec result = v;
    result[AXES[component][0]] += 0.5 * strain * v[AXES[component][1]];
    result[AXES[component][1]] += 0.5 * strain * v[AXES[component][0]];
    return result;
}

// The largest difference between components; `a` is in units of 1 / scale.
template <typename T>
double distance(const T *a, const Tensor &b, double scale = 1)
{
    double worst = 0;
    for (int k = 0; k < TERN_COMPONENTS; k++)
        worst = worse(worst, std::fabs(double(a[k]) / scale - b[k]));
    return worst;
}

// The derivative at zero, by central differences.
template <typename Function>
double slope(Function function, double step = 1e-7)
{
    return (function(step) - function(-step)) / (2 * step);
}

// Rectangular, a rhombic dodecahedron, and skewed with mixed signs. Coordinates in them stay
// below 4 nm, where floats are at most ULP apart.
constexpr tern_triangular BOXES[] = {{2.5f, 0, 0, 3.1f, 0, 2.8f},
                                     {3, 0, 1.5f, 3, 1.5f, 2.1213f},
                                     {3.2f, -1.3f, 0.9f, 2.7f, -1.2f, 2.4f}};
constexpr double ULP = 2.4e-7;

// Avoids the standard distributions, which differ between C++ libraries.
class Random
{
public:
    explicit Random(uint64_t seed) : engine_(seed) {}
    double uniform(double low = 0, double high = 1)
    {
        return low + (high - low) * (double(engine_() >> 12) + 0.5) / 0x1p52;
    }
    float single(double low, double high)
    {
        return float(uniform(low, high));
    }
    int below(size_t count)
    {
        return int(engine_() % count);
    }
    double normal()
    {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * PI * uniform());
    }
    Vec in_cube(double low, double high)
    {
        return Vec{uniform(low, high), uniform(low, high), uniform(low, high)};
    }
    Vec direction()
    {
        return unit(Vec{normal(), normal(), normal()});
    }
    // A unit vector at this angle to `axis`.
    Vec at_angle(Vec axis, double angle)
    {
        return std::cos(angle) * unit(axis) + std::sin(angle) * unit(cross(axis, direction()));
    }
    // A position that is often so close to a face that a molecule there gets split.
    Vec site(const tern_triangular &box)
    {
        Vec p = in_cube(0, 1) * tern_triangular{box.xx, 0, 0, box.yy, 0, box.zz};
        for (int axis = 0; axis < 3; axis++)
            if (below(3) == 0)
                p[axis] = uniform(-0.05, 0.05);
        return p;
    }
    // Normal vectors that floats hold exactly.
    Vecs vectors(size_t count, double deviation)
    {
        Vecs result(count);
        for (Vec &v : result)
            v = (deviation * Vec{normal(), normal(), normal()}).rounded();
        return result;
    }

private:
    std::mt19937_64 engine_;
};

// The lattice vectors that bring each position into the rectangular unit cell; zeros without a box.
inline Vecs wrapping(const Vecs &x, const tern_triangular *box)
{
    Vecs shifts(x.size());
    for (size_t i = 0; box && i < x.size(); i++) {
        for (int axis = 2; axis >= 0; axis--) {
            Vec edge;
            edge[axis] = 1;
            edge = edge * *box;
            shifts[i] += -std::floor((x[i] + shifts[i])[axis] / edge[axis]) * edge;
        }
    }
    return shifts;
}

// Returns x + shifts in floats, and moves x by the rounding so that both describe the same atoms.
inline Floats shifted(Vecs &x, const Vecs &shifts)
{
    Floats result = narrow(add(x, shifts));
    x = add(widen(result), shifts, -1);
    return result;
}

} // namespace geometry

#endif
