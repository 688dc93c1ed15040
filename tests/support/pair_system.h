// Random systems of point particles, and the modules that compute their non-bonded forces.
#ifndef TERN_TESTS_SUPPORT_PAIR_SYSTEM_H
#define TERN_TESTS_SUPPORT_PAIR_SYSTEM_H

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include <tern/ewald.h>
#include <tern/nbnxm.h>

#include "support/backend.h"

namespace pairs
{

constexpr double PI = 3.14159265358979323846;
constexpr double COULOMB = 138.935457644; // kJ nm/(mol e^2)

using Vector = std::array<double, 3>;
using Tensor = std::array<double, TERN_COMPONENTS>;
using Positions = std::vector<tern_vec3>;
using Pair = std::pair<int32_t, int32_t>;

// The two axes of each tensor component.
constexpr int ROW[] = {0, 1, 2, 0, 0, 1}, COLUMN[] = {0, 1, 2, 1, 2, 2};

inline Vector widen(tern_vec3 v)
{
    return {v.x, v.y, v.z};
}

inline tern_vec3 narrow(Vector v)
{
    return {float(v[0]), float(v[1]), float(v[2])};
}

inline Vector between(tern_vec3 a, tern_vec3 b)
{
    return {double(a.x) - b.x, double(a.y) - b.y, double(a.z) - b.z};
}

inline double length(Vector v)
{
    return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

inline tern_vec3 moved(tern_vec3 x, Vector by)
{
    return narrow({x.x + by[0], x.y + by[1], x.z + by[2]});
}

inline Vector times(Vector v, const tern_triangular &m)
{
    return {v[0] * m.xx + v[1] * m.yx + v[2] * m.zx, v[1] * m.yy + v[2] * m.zy, v[2] * m.zz};
}

inline double volume(const tern_triangular &box)
{
    return double(box.xx) * box.yy * box.zz;
}

inline tern_triangular brick(float x, float y, float z)
{
    return {x, 0, 0, y, 0, z};
}

inline tern_triangular cube(float edge)
{
    return brick(edge, edge, edge);
}

inline tern_triangular dodecahedron(float d)
{
    return {d, 0, d / 2, d, d / 2, d * 0.70710678f};
}

inline tern_triangular octahedron(float d)
{
    return {d, d / 3, -d / 3, d * 0.94280904f, d * 0.47140452f, d * 0.81649658f};
}

// Calls visit(image, its length) for every image of d that is shorter than the radius.
template <typename Visit>
void for_images(const tern_triangular &box, Vector d, double radius, Visit visit)
{
    const auto first = [&](double at, double period) {
        const double turns = (-radius - at) / period;
        return double(int(turns) + (turns > int(turns)));
    };
    for (double k = first(d[2], box.zz), z; (z = d[2] + k * box.zz) < radius; k++) {
        const double y0 = d[1] + k * box.zy;
        for (double j = first(y0, box.yy), y; (y = y0 + j * box.yy) < radius; j++) {
            const double x0 = d[0] + k * box.zx + j * box.yx;
            for (double i = first(x0, box.xx), x; (x = x0 + i * box.xx) < radius; i++)
                if (x * x + y * y + z * z < radius * radius)
                    visit(Vector{x, y, z}, length({x, y, z}));
        }
    }
}

inline Vector shortest_image(const tern_triangular &box, Vector d)
{
    Vector best = d;
    for_images(box, d, 0.501 * length({box.xx, box.yy, box.zz}), [&](Vector image, double r) {
        if (r < length(best))
            best = image;
    });
    return best;
}

// Its numbers are the same with every standard library.
class Random
{
public:
    explicit Random(uint32_t seed) : engine_(seed) {}
    double uniform(double low = 0, double high = 1)
    {
        return low + (high - low) * (double(engine_()) + 0.5) / 4294967296.0;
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
    Vector vector(double low, double high)
    {
        return {uniform(low, high), uniform(low, high), uniform(low, high)};
    }

private:
    std::mt19937 engine_;
};

struct System {
    tern_triangular box;
    Positions x;
    std::vector<float> q;
    std::vector<int32_t> types;
    int32_t type_count = 1;
    std::vector<float> c6{0}, c12{0};
    std::vector<int32_t> exclusions;

    explicit System(tern_triangular cell) : box(cell) {}
    int32_t size() const
    {
        return int32_t(x.size());
    }
    tern_pair_topology topology() const
    {
        return {types.data(),          type_count,       c6.data(), c12.data(),
                exclusions.size() / 2, exclusions.data()};
    }
    void add(tern_vec3 position, double charge, int32_t type = 0)
    {
        x.push_back(position);
        q.push_back(float(charge));
        types.push_back(type);
    }
    void exclude(int32_t a, int32_t b)
    {
        exclusions.insert(exclusions.end(), {a, b});
    }
    // Each excluded pair once, the lower atom first, in order.
    std::vector<Pair> excluded_pairs() const
    {
        std::vector<Pair> all;
        for (size_t e = 0; e < exclusions.size(); e += 2)
            all.push_back(std::minmax(exclusions[e], exclusions[e + 1]));
        std::sort(all.begin(), all.end());
        all.erase(std::unique(all.begin(), all.end()), all.end());
        return all;
    }
    // Adds atoms at least `gap` apart, at fractions of the box within `spread` of its corner.
    void scatter(Random &random, int count, double spread = 0.5, double gap = 0.2)
    {
        while (count > 0) {
            const tern_vec3 p = narrow(times(random.vector(-spread, spread), box));
            bool clear = true;
            for (size_t i = 0; i < x.size() && clear && gap > 0; i++)
                for_images(box, between(p, x[i]), gap, [&](Vector, double) { clear = false; });
            if (clear) {
                add(p, random.below(8) == 0 ? 0.0 : random.uniform(-1, 1));
                count--;
            }
        }
    }
    // Deals out new types, of which the first `without_lj` have no Lennard-Jones.
    void draw_types(Random &random, int32_t count, int32_t without_lj,
                    tern_combination rule = TERN_COMBINE_LORENTZ_BERTHELOT)
    {
        std::vector<float> sigma, epsilon;
        for (int32_t t = 0; t < count; t++) {
            sigma.push_back(float(random.uniform(0.18, 0.26)));
            epsilon.push_back(t < without_lj ? 0.0f : float(random.uniform(0.5, 3)));
        }
        type_count = count;
        c6.resize(count * count);
        c12.resize(count * count);
        tern_lj_combine(rule, count, sigma.data(), epsilon.data(), c6.data(), c12.data());
        for (int32_t &type : types)
            type = random.below(count);
    }
    void exclude_within(double radius)
    {
        for (int32_t a = 0; a < size(); a++)
            for (int32_t b = 0; b < a; b++)
                for_images(box, between(x[a], x[b]), radius,
                           [&](Vector, double) { exclude(a, b); });
    }
    void shake(Random &random, double most)
    {
        for (tern_vec3 &p : x)
            p = moved(p, random.vector(-most, most));
    }
    // Moves each atom by up to `most` of each box vector.
    void unwrap(Random &random, int most)
    {
        const auto turns = [&] { return double(random.below(2 * most + 1) - most); };
        for (tern_vec3 &p : x)
            p = moved(p, times({turns(), turns(), turns()}, box));
    }
    // Multiplies the box and the positions by a matrix.
    void deform(const tern_triangular &m)
    {
        const tern_vec3 a = narrow(times({box.xx, 0, 0}, m)),
                        b = narrow(times({box.yx, box.yy, 0}, m)),
                        c = narrow(times({box.zx, box.zy, box.zz}, m));
        box = {a.x, b.x, c.x, b.y, c.y, c.z};
        for (tern_vec3 &p : x)
            p = narrow(times(widen(p), m));
    }
    // A bound on the error of a distance: wrapping two atoms, shifting one and subtracting each
    // round by half a unit in the last place.
    double distance_error() const
    {
        double largest = std::max({box.xx, box.yy, box.zz});
        for (tern_vec3 p : x)
            largest = std::max(largest, length(widen(p)));
        return 4 * 6e-8 * largest;
    }
};

// A dense mixture in which close atoms exclude each other.
inline System liquid(uint32_t seed, tern_triangular box, int count, double spread = 0.5)
{
    Random random(seed);
    System s(box);
    s.scatter(random, count, spread);
    s.draw_types(random, 5, 2);
    s.exclude_within(0.24);
    return s;
}

inline tern_nbnxm_options list_options(tern_coulomb_kind coulomb, double cutoff, double inner = 0,
                                       double outer = 0, double ewald_tolerance = 1e-5)
{
    tern_nbnxm_options o = TERN_NBNXM_OPTIONS_INIT;
    o.model.coulomb = coulomb;
    o.model.coulomb_cutoff = o.model.lj_cutoff = cutoff;
    o.model.split = tern_split_gaussian(cutoff, ewald_tolerance);
    o.inner_radius = inner;
    o.outer_radius = outer;
    return o;
}

struct Result {
    Positions f;
    tern_energies energies;
};

inline bool same_forces(const Result &a, const Result &b)
{
    return a.f.size() == b.f.size() &&
           std::memcmp(a.f.data(), b.f.data(), a.f.size() * sizeof(tern_vec3)) == 0;
}

inline bool same_energies(const Result &a, const Result &b)
{
    const tern_energies &p = a.energies, &q = b.energies;
    return std::equal(p.terms, std::end(p.terms), q.terms) &&
           std::equal(p.virial, std::end(p.virial), q.virial);
}

// A workspace with a pair list, a mesh or both.
struct Engine {
    tern_context *ctx;
    Owned<tern_pbc> pbc{tern_pbc_destroy};
    Owned<tern_workspace> workspace{tern_workspace_destroy};
    Owned<tern_nbnxm> nbnxm{tern_nbnxm_destroy};
    Owned<tern_pme> pme{tern_pme_destroy};
    Buffer<tern_vec3> x, f;

    Engine(tern_context *context, const System &s) : ctx(context), x(ctx, s.x), f(ctx, s.x.size())
    {
        check(ctx, tern_pbc_create(ctx, &s.box, pbc.out()));
        check(ctx, tern_workspace_create(pbc, s.x.size(), s.q.data(), workspace.out()));
    }
    Engine(tern_context *context, const System &s, const tern_nbnxm_options &o) : Engine(context, s)
    {
        add_list(s, o);
    }
    Engine(tern_context *context, const System &s, const tern_pme_options &o) : Engine(context, s)
    {
        add_mesh(o);
        load(s);
    }
    void add_list(const System &s, const tern_nbnxm_options &o)
    {
        const tern_pair_topology topology = s.topology();
        check(ctx, tern_nbnxm_create(workspace, &o, &topology, nbnxm.out()));
        search(s);
    }
    void add_mesh(const tern_pme_options &o)
    {
        check(ctx, tern_pme_create(workspace, &o, pme.out()));
    }
    void upload(const System &s)
    {
        check(ctx, tern_pbc_set_box(pbc, &s.box));
        x.write(s.x);
    }
    void load(const System &s)
    {
        upload(s);
        check(ctx, tern_workspace_set_positions(workspace, x));
    }
    void search(const System &s)
    {
        upload(s);
        check(ctx, tern_nbnxm_search(nbnxm, x));
    }
    Result collect()
    {
        Result result;
        check(ctx, tern_workspace_take_forces(workspace, f));
        result.f = f.read();
        check(ctx, tern_workspace_take_energies(workspace, &result.energies));
        return result;
    }
    Result compute(uint32_t flags = TERN_COMPUTE_ENERGY)
    {
        if (nbnxm)
            check(ctx, tern_nbnxm_compute(nbnxm, flags));
        if (pme)
            check(ctx, tern_pme_compute(pme, flags));
        return collect();
    }
    // The inner list's pairs, the lower atom first, in order.
    std::vector<Pair> listed_pairs() const
    {
        std::vector<Pair> all;
        const auto visit = [](void *data, int32_t a, int32_t b) {
            static_cast<std::vector<Pair> *>(data)->push_back(std::minmax(a, b));
        };
        check(ctx, tern_nbnxm_visit_pairs(nbnxm, visit, &all));
        std::sort(all.begin(), all.end());
        return all;
    }
};

class PairTest : public BackendTest
{
protected:
    // Runs body(context) for each instruction set that the processor has, or once on a GPU.
    template <typename Body>
    void with_each_simd(Body body)
    {
        if (GetParam() == TERN_BACKEND_CUDA)
            return body(ctx);
        for (tern_simd simd : {TERN_SIMD_PORTABLE, TERN_SIMD_AVX2, TERN_SIMD_AVX512})
            with_context(simd, 2, body);
    }

    template <typename Body>
    void with_context(tern_simd simd, int threads, Body body)
    {
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.backend = GetParam();
        options.simd = simd;
        options.thread_count = threads;
        Owned<tern_context> other(tern_context_destroy);
        const tern_status status = tern_context_create(&options, other.out());
        if (status == TERN_ERR_UNSUPPORTED && simd > TERN_SIMD_PORTABLE)
            return;
        ASSERT_EQ(status, TERN_OK);
        SCOPED_TRACE(tern_context_device(other)->name);
        body(other);
    }

    testing::AssertionResult fails(tern_status status, tern_status expected,
                                   const char *words) const
    {
        if (status == expected && says(words))
            return testing::AssertionSuccess();
        return testing::AssertionFailure()
               << tern_status_string(status) << ": " << tern_context_message(ctx);
    }
};

} // namespace pairs

#endif
