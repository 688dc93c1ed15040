// A model's density against a sum over images in double precision.
#include <tern/density.h>

#include "support/module.h"

namespace
{
using namespace geometry;
using Values = std::vector<float>;
using Matrix = std::array<Vec, 3>;

struct Scene {
    tern_density_options options = TERN_DENSITY_OPTIONS_INIT;
    std::vector<tern_symmetry> operators;
    Floats x;
    std::vector<int32_t> forms;
    Values b, occupancy, u;

    // Every third atom is anisotropic.
    Scene(unsigned seed, size_t atoms, tern_unit_cell cell, std::array<int32_t, 3> size)
    {
        Random random(seed);
        const auto draw = [&](double low, double high) { return random.single(low, high); };
        options.atom_count = atoms, options.cell = cell;
        std::copy(size.begin(), size.end(), options.size);
        options.forms = tern_form_factors(tern_radiation(seed % 2));
        options.form_count = 27, options.blur = seed % 3 * 4.0;
        for (size_t i = 0; i < atoms; i++) {
            x.push_back({draw(-40, 40), draw(-40, 40), draw(-40, 40)});
            forms.push_back(std::array{1, 6, 7, 8, 16, 26}[size_t(random.below(6))]);
            b.push_back(draw(8, 60)), occupancy.push_back(draw(0.2f, 1));
            for (int k = 0; k < 6; k++)
                u.push_back(i % 3 ? 0 : k < 3 ? draw(0.3f, 0.6f) : draw(-0.08f, 0.08f));
        }
    }
    size_t points() const
    {
        return size_t(options.size[0]) * size_t(options.size[1]) * size_t(options.size[2]);
    }
    Matrix edges() const
    {
        const double *lengths = options.cell.lengths, c = lengths[2];
        const double *angles = options.cell.angles, gamma = angles[2] * PI / 180;
        const double cx = c * std::cos(angles[1] * PI / 180);
        const double cy = (c * std::cos(angles[0] * PI / 180) - cx * std::cos(gamma)) / sin(gamma);
        return {Vec{lengths[0], 0, 0}, lengths[1] * Vec{std::cos(gamma), std::sin(gamma), 0},
                Vec{cx, cy, std::sqrt(c * c - cx * cx - cy * cy)}};
    }
    static Matrix reciprocal(const Matrix &m)
    {
        const double scale = 1 / dot(m[0], cross(m[1], m[2]));
        return {scale * cross(m[1], m[2]), scale * cross(m[2], m[0]), scale * cross(m[0], m[1])};
    }
    double density(size_t atom, Vec d) const
    {
        const float *t = &u[6 * atom];
        const tern_form_factor &form = options.forms[forms[atom]];
        double sum = 0;
        for (int k = 0; k < TERN_GAUSSIANS && dot(d, d) < 64; k++) {
            const double s = 8 * PI * PI, w = options.blur + form.b[k] + (t[0] != 0 ? 0 : b[atom]);
            const Matrix m = {Vec{s * t[0] + w, s * t[3], s * t[4]},
                              Vec{s * t[3], s * t[1] + w, s * t[5]},
                              Vec{s * t[4], s * t[5], s * t[2] + w}};
            const Matrix r = reciprocal(m);
            sum += form.a[k] * std::sqrt(std::pow(4 * PI, 3) / dot(m[0], cross(m[1], m[2]))) *
                   std::exp(-4 * PI * PI * dot(d, Vec{dot(r[0], d), dot(r[1], d), dot(r[2], d)}));
        }
        return occupancy[atom] * sum;
    }
    double density_at(size_t atom, size_t point) const
    {
        const size_t nu = size_t(options.size[0]), nv = size_t(options.size[1]);
        const size_t row = point / nu, plane = row / nv;
        const double f[3] = {double(point % nu) / double(nu), double(row % nv) / double(nv),
                             double(plane) / options.size[2]};
        const Matrix e = edges(), r = reciprocal(e);
        const tern_symmetry identity = {{0, 0, 0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        double sum = 0;
        for (const tern_symmetry &o : operators.empty() ? std::vector{identity} : operators) {
            Vec d = {0, 0, 0};
            for (size_t k = 0; k < 3; k++) {
                const int32_t *turn = o.rotation[k];
                const double gap = turn[0] * f[0] + turn[1] * f[1] + turn[2] * f[2] +
                                   o.translation[k] -
                                   dot(r[k], Vec{x[atom].x, x[atom].y, x[atom].z});
                d = d + (gap - std::round(gap)) * e[k];
            }
            for (int n = 0; n < 27; n++) {
                const int steps[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
                sum += density(atom, d + steps[0] * e[0] + steps[1] * e[1] + steps[2] * e[2]);
            }
        }
        return sum;
    }
};

// A scene on a back end.
struct Staged {
    Staged(tern_context *own, Scene s)
        : ctx(own), x(own, s.x), forms(own, s.forms), b(own, s.b), occupancy(own, s.occupancy),
          u(own, s.u), map(own, Values(s.points(), NAN))
    {
        s.options.operator_count = s.operators.size(), s.options.operators = s.operators.data();
        check(ctx, tern_density_create(ctx, &s.options, density.out()));
    }
    tern_status queue()
    {
        return tern_density_compute(density, &model, map);
    }
    Values compute()
    {
        check(ctx, queue());
        return map.read();
    }

    tern_context *ctx;
    Buffer<tern_vec3> x;
    Buffer<int32_t> forms;
    Buffer<float> b, occupancy, u, map;
    tern_model model = {x, forms, b, occupancy, u};
    Owned<tern_density> density{tern_density_destroy};
};

const tern_unit_cell TRICLINIC = {{9, 11, 13}, {80, 100, 112}};

Scene screwed(unsigned seed, size_t atoms) // P 31
{
    Scene s(seed, atoms, {{11, 11, 12}, {90, 90, 120}}, {12, 12, 15});
    s.operators = {{{0, 0, 0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                   {{0, 0, 1.0 / 3}, {{0, -1, 0}, {1, -1, 0}, {0, 0, 1}}},
                   {{0, 0, 2.0 / 3}, {{-1, 1, 0}, {-1, 0, 0}, {0, 0, 1}}}};
    return s;
}

struct Context : Owned<tern_context> {
    Context(tern_backend backend, int threads, tern_simd simd = TERN_SIMD_AUTO)
        : Owned(tern_context_destroy)
    {
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.backend = backend, options.thread_count = threads, options.simd = simd;
        check(nullptr, tern_context_create(&options, out()));
    }
};

class Density : public ModuleTest
{
};

TEST_P(Density, IsTheSumOverAtomsAndImages)
{
    for (Scene s : {Scene(1, 6, TRICLINIC, {11, 13, 17}), screwed(2, 3),
                    Scene(6, 4, {{8, 20, 7.5}, {90, 90, 90}}, {16, 8, 9})}) {
        s.options.cutoff = 1e-7;
        const Values map = Staged(ctx, s).compute();
        const double peak = *std::max_element(map.begin(), map.end());
        for (size_t point = 0; point < map.size(); point++) {
            double expected = 0;
            for (size_t atom = 0; atom < s.x.size(); atom++)
                expected += s.density_at(atom, point);
            ASSERT_NEAR(map[point], expected, 4e-6 * peak) << point;
        }
    }
}

// The sizes leave partial bricks, and in the small cells an atom meets its own images.
TEST_P(Density, HasTheBitsOfOneCoreWithoutSimd)
{
    std::mt19937 random(5);
    const Context plain(TERN_BACKEND_CPU, 1, TERN_SIMD_PORTABLE);
    for (unsigned seed = 0; seed < 24; seed++) {
        tern_unit_cell cell;
        std::array<int32_t, 3> size;
        for (size_t k = 0; k < 3; k++) {
            cell.lengths[k] = double(2 + random() % (seed % 2 ? 8 : 40));
            cell.angles[k] = double(70 + random() % 40), size[k] = int32_t(1 + random() % 37);
        }
        // An atom costs as much as there are points per volume.
        const double *edge = cell.lengths;
        const double points = size[0] * size[1] * size[2] / (edge[0] * edge[1] * edge[2]);
        const size_t atoms = 1 + std::min<size_t>(random() % 60, size_t(60 / points));
        const Scene s = seed ? Scene(seed, atoms, cell, size) : screwed(3, 300);
        ASSERT_TRUE(same_bits(Staged(ctx, s).compute(), Staged(plain, s).compute())) << seed;
    }
}

TEST_P(Density, DoesNotDependOnWhatRunsBesideIt)
{
    const Scene first(1, 300, TRICLINIC, {20, 24, 30}), second = screwed(2, 200);
    const Context other(GetParam(), 3);
    Staged a(ctx, first), b(other, second);
    const Values alone[2] = {a.compute(), b.compute()};
    repeat(3, true, [&] { return a.queue(); });
    for (int turn = 0; turn < 3; turn++)
        ok(a.queue()), check(other, b.queue());
    EXPECT_TRUE(same_bits(a.map.read(), alone[0]));
    EXPECT_TRUE(same_bits(b.map.read(), alone[1]));
}

TEST_P(Density, GradientsAreFiniteDifferences)
{
    for (Scene s : {Scene(1, 3, TRICLINIC, {11, 13, 12}), screwed(2, 2)}) {
        s.options.cutoff = 1e-7;
        const size_t n = s.x.size();
        Values slopes(s.points());
        Random random(1);
        for (float &slope : slopes)
            slope = float(random.normal());
        const Staged staged(ctx, s);
        const Buffer<float> given(ctx, slopes), x(ctx, 3 * n), b(ctx, n), occupancy(ctx, n);
        const Buffer<float> u(ctx, 6 * n);
        const tern_model_gradient out = {reinterpret_cast<tern_vec3 *>(x.get()), b, occupancy, u};
        ok(tern_density_gradient(staged.density, &staged.model, given, &out));
        const auto compare = [&](const Values &found, float *values, float step) {
            for (size_t k = 0; k < found.size(); k++) {
                const float kept = values[k], ends[2] = {kept + step, kept - step};
                double change = 0;
                for (int side = 0; side < 2 && kept != 0; side++) {
                    values[k] = ends[side];
                    for (size_t point = 0; point < slopes.size(); point++)
                        change += (side ? -1.0 : 1.0) * slopes[point] *
                                  s.density_at(k / (found.size() / n), point);
                }
                values[k] = kept;
                const double expected = change / (double(ends[0]) - ends[1]);
                EXPECT_NEAR(found[k], expected, 2e-5 + 1e-4 * std::abs(expected))
                    << step << " " << k;
            }
        };
        compare(x.read(), &s.x[0].x, 5e-4f), compare(b.read(), s.b.data(), 1e-2f);
        compare(occupancy.read(), s.occupancy.data(), 0.1f), compare(u.read(), s.u.data(), 2e-4f);
    }
}

TEST_P(Density, SaysWhenTheAtomsOutgrowItsMemory)
{
    Scene s(1, 50, {{40, 40, 40}, {90, 90, 90}}, {80, 80, 80});
    std::fill(s.b.begin(), s.b.end(), 2000.0f);
    Staged tight(ctx, s);
    ok(tight.queue());
    EXPECT_TRUE(failed(tern_context_wait(ctx), TERN_ERR_OVERFLOW, "reserved_b"));
    size_t before = 0, after = 0;
    ok(tern_density_memory(ctx, &s.options, &before));
    s.options.reserved_b = 2000;
    ok(tern_density_memory(ctx, &s.options, &after));
    EXPECT_EQ(after > before, GetParam() == TERN_BACKEND_CUDA);
    EXPECT_GT(Staged(ctx, s).compute()[0], 0);
}

TEST_P(Density, ReportsABadAtom)
{
    const std::function<void(Scene &)> faults[] = {
        [](Scene &s) { s.x[1].y = NAN; },    [](Scene &s) { s.forms[2] = 27; },
        [](Scene &s) { s.forms[2] = -1; },   [](Scene &s) { s.b[1] = 0; },
        [](Scene &s) { s.b[1] = INFINITY; }, [](Scene &s) { s.occupancy[0] = NAN; },
        [](Scene &s) { s.u[3] = 5; },        [](Scene &s) { s.u[1] = NAN; }};
    for (const auto &spoil : faults) {
        Scene s(6, 3, TRICLINIC, {10, 10, 10});
        spoil(s);
        Staged staged(ctx, s);
        ok(staged.queue());
        EXPECT_TRUE(faulted("an atom of the model")) << &spoil - faults;
    }
}

TEST_P(Density, RefusesBadOptions)
{
    const std::pair<const char *, std::function<void(Scene &)>> faults[] = {
        {"make no cell", [](Scene &s) { s.options.cell.angles[0] = 10; }},
        {"0 points", [](Scene &s) { s.options.size[2] = 0; }},
        {"cut-off", [](Scene &s) { s.options.cutoff = 0; }},
        {"no form factors", [](Scene &s) { s.options.forms = nullptr; }},
        {"no multiple of 1/16", [](Scene &s) { s.options.size[2] = 16; }},
        {"relates axes of 12 and 10", [](Scene &s) { s.options.size[1] = 10; }},
        {"no group", [](Scene &s) { s.operators.pop_back(); }}};
    for (const auto &[words, spoil] : faults) {
        Scene s = screwed(1, 1);
        spoil(s);
        s.options.operator_count = s.operators.size(), s.options.operators = s.operators.data();
        size_t bytes = 0;
        EXPECT_TRUE(rejected(tern_density_memory(ctx, &s.options, &bytes), words));
    }
}

ON_BOTH_BACKENDS(Density);

} // namespace
