// Coordination numbers against a sum over all pairs and images in double precision.
#include <numeric>

#include <tern/coordination.h>

#include "support/backend.h"
#include "support/geometry.h"

namespace
{
using namespace geometry;
using Atoms = std::vector<int32_t>;
using Cell = std::vector<Vec>; // empty for none

long double unstretched(const tern_switch &f, long double r)
{
    const long double y = (r - f.d0) / (f.kind == TERN_SWITCH_CUBIC ? f.cutoff - f.d0 : f.r0);
    const long double forms[] = {
        f.kind == TERN_SWITCH_RATIONAL ? (1 - std::pow(y, f.n)) / (1 - std::pow(y, f.m)) : 0,
        f.kind == TERN_SWITCH_EXP ? std::exp(-y) : 0,
        f.kind == TERN_SWITCH_GAUSSIAN ? std::exp(-y * y / 2) : 0,
        f.kind == TERN_SWITCH_TANH ? 1 - std::tanh(y) : 0,
        f.kind == TERN_SWITCH_SMAP
            ? std::pow(1 + (std::exp2(1.0L * f.n / f.m) - 1) * std::pow(y, f.n), -1.0L * f.m / f.n)
            : 0,
        (y - 1) * (y - 1) * (1 + 2 * y),
        f.kind == TERN_SWITCH_COSINE && y < 1 ? (1 + std::cos(PI * y)) / 2 : 0,
        f.kind == TERN_SWITCH_Q ? 1 / (1 + std::exp(f.beta * (r - f.r0))) : 0};
    return y <= 0 ? 1 : forms[f.kind];
}

const tern_switch FUNCTIONS[] = {{TERN_SWITCH_RATIONAL, 6, 12, false, 0.3, 0, 0, 0},
                                 {TERN_SWITCH_RATIONAL, 6, 12, false, 0.3, 0, 0.6, 0},
                                 {TERN_SWITCH_RATIONAL, 3, 6, false, 0.3, 0.1, 0, 0},
                                 {TERN_SWITCH_RATIONAL, 7, 10, true, 0.5, 0.1, 1.5, 0},
                                 {TERN_SWITCH_RATIONAL, 40, 90, false, 0.6, 0, 0, 0},
                                 {TERN_SWITCH_EXP, 0, 0, false, 0.2, 0.1, 0.9, 0},
                                 {TERN_SWITCH_GAUSSIAN, 0, 0, false, 0.3, 0, 0, 0},
                                 {TERN_SWITCH_TANH, 0, 0, false, 0.3, 0.2, 0, 0},
                                 {TERN_SWITCH_SMAP, 4, 3, false, 0.4, 0.1, 1.1, 0},
                                 {TERN_SWITCH_SMAP, 60, 3, false, 0.3, 0, 0, 0},
                                 {TERN_SWITCH_CUBIC, 0, 0, false, 0, 0.2, 0.8, 0},
                                 {TERN_SWITCH_COSINE, 0, 0, false, 0.6, 0.2, 0, 0},
                                 {TERN_SWITCH_Q, 0, 0, false, 0.7, 0, 0, 50}};

struct Outcome {
    std::vector<double> value{0.0}, gradient, box = std::vector<double>(9);
};

double relative_error(const std::vector<double> &a, const std::vector<double> &b)
{
    double off = 0, size = 1e-300;
    for (size_t k = 0; k < a.size(); k++)
        off += (a[k] - b.at(k)) * (a[k] - b[k]), size += b[k] * b[k];
    return std::sqrt(off / size);
}

struct Case {
    tern_switch function;
    Floats x;
    Cell cell;
    Atoms first, second;
    bool one_to_one = false;
    int images = 2; // to try along each vector, beyond the rounded one

    Vec shortest(Vec d) const
    {
        const Vec given = d;
        for (size_t k = 0; k < cell.size(); k++) {
            const Vec normal = cross(cell[(k + 1) % 3], cell[(k + 2) % 3]);
            d = d - std::round(dot(given, normal) / dot(cell[k], normal)) * cell[k];
        }
        Vec best = d;
        const int side = cell.empty() ? 0 : 2 * images + 1;
        for (int n = 0; n < side * side * side; n++) {
            const int steps[3] = {n % side - images, n / side % side - images,
                                  n / side / side - images};
            const Vec other = d + steps[0] * cell[0] + steps[1] * cell[1] + steps[2] * cell[2];
            best = dot(other, other) < dot(best, best) ? other : best;
        }
        return best;
    }

    void add_pair(int32_t i, int32_t j, Outcome &o) const
    {
        const tern_switch &f = function;
        const Vec d = shortest(Vec(x[j]) - x[i]);
        const double r = norm(d), h = 1e-7;
        if (i == j || (f.cutoff > 0 && r > f.cutoff))
            return;
        const long double last = f.cutoff > 0 && !f.unstretched ? unstretched(f, f.cutoff) : 0;
        const auto slope =
            double((unstretched(f, r + h) - unstretched(f, r - h)) / (2 * h * (1 - last)));
        o.value[0] += double((unstretched(f, r) - last) / (1 - last));
        for (int a = 0; a < 3 && r > 0; a++) {
            o.gradient[3 * j + a] += slope * d[a] / r, o.gradient[3 * i + a] -= slope * d[a] / r;
            for (int b = 0; b < 3; b++)
                o.box[3 * a + b] -= slope * d[a] * d[b] / r;
        }
    }

    Outcome expected() const
    {
        Outcome o;
        o.gradient.resize(3 * x.size());
        const Atoms &others = second.empty() ? first : second;
        for (size_t a = 0; a < first.size(); a++)
            for (size_t b = one_to_one ? a : 0; b < (one_to_one       ? a + 1
                                                     : second.empty() ? a
                                                                      : others.size());
                 b++)
                add_pair(first[a], others[b], o);
        return o;
    }

    tern_contacts contacts() const
    {
        return {function,      first.size(), first.data(), second.size(),
                second.data(), one_to_one,   false};
    }

    // Twice, since the second time finds what the first left.
    Outcome found(tern_context *ctx) const
    {
        Owned<tern_coordination> coordination(tern_coordination_destroy);
        const tern_contacts given = contacts();
        check(ctx, tern_coordination_create(ctx, x.size(), &given, coordination.out()));
        const Buffer<tern_vec3> positions(ctx, x), gradient(ctx, Floats(x.size(), {NAN, NAN, NAN}));
        const Buffer<double> value(ctx, 1), box(ctx, 9);
        const double *rows = cell.empty() ? nullptr : &cell[0].x;
        check(ctx,
              tern_coordination_compute(coordination, positions, rows, value, nullptr, nullptr));
        const std::vector<double> alone = value.read();
        check(ctx, tern_coordination_compute(coordination, positions, rows, value, gradient, box));
        Outcome o{value.read(), {}, box.read()};
        EXPECT_EQ(alone, o.value);
        for (const tern_vec3 &g : gradient.read())
            o.gradient.insert(o.gradient.end(), {g.x, g.y, g.z});
        return o;
    }
};

Atoms range(int32_t first, int32_t end)
{
    Atoms atoms(end - first);
    std::iota(atoms.begin(), atoms.end(), first);
    return atoms;
}

Floats scattered(Random &random, size_t count, double side)
{
    Floats x(count);
    for (tern_vec3 &p : x)
        p = random.in_cube(-side, side).rounded();
    return x;
}

class Coordination : public BackendTest
{
protected:
    // On the CPU, with each instruction set; and the bits do not depend on the threads.
    void expect_agreement(const Case &c) const
    {
        const Outcome expected = c.expected(), usual = c.found(ctx);
        std::vector<Outcome> outcomes = {usual};
        for (const tern_simd simd : {TERN_SIMD_AUTO, TERN_SIMD_AVX2, TERN_SIMD_PORTABLE}) {
            tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
            options.thread_count = 1, options.simd = simd;
            Owned<tern_context> other(tern_context_destroy);
            if (GetParam() == TERN_BACKEND_CPU &&
                tern_context_create(&options, other.out()) == TERN_OK)
                outcomes.push_back(c.found(other));
        }
        const Outcome again = outcomes.size() > 1 ? outcomes[1] : c.found(ctx);
        EXPECT_TRUE(again.value == usual.value && again.gradient == usual.gradient &&
                    again.box == usual.box);
        for (const Outcome &o : outcomes) {
            EXPECT_LT(relative_error(o.value, expected.value), 1e-5);
            EXPECT_LT(relative_error(o.gradient, expected.gradient), 1e-5);
            EXPECT_LT(relative_error(o.box, expected.box), 1e-5);
        }
    }
};

TEST_P(Coordination, AgreesForEveryFunctionAndModeInRandomCells)
{
    Random random(1);
    for (int round = 0; round < 5 * int(std::size(FUNCTIONS)); round++) {
        SCOPED_TRACE(round);
        Case c{FUNCTIONS[round / 5], scattered(random, 50, 3), {}, range(0, 37), {}};
        c.x[1] = c.x[0];
        const int shape = random.below(4);
        if (shape == 0)
            c.x = scattered(random, 50, 0.8);
        else
            c.cell = {{1.5, 0, 0}, {0, 1.75, 0}, {0, 0, 2}};
        for (Vec &row : c.cell)
            row += (shape > 1 ? 1.0 : 0.0) * random.in_cube(-0.55, 0.55);
        const Atoms seconds[] = {{}, c.first, range(37, 50), {3, 3, 45, 9, 20}, range(13, 50)};
        c.second = seconds[round % 5], c.one_to_one = round % 5 == 4;
        expect_agreement(c);
    }
}

// Enough atoms to be sorted into bins on either back end, or to have their walks cut into parts.
TEST_P(Coordination, AgreesForManyAtoms)
{
    Random random(2);
    const bool gpu = GetParam() == TERN_BACKEND_CUDA;
    const int32_t n = gpu ? 5000 : 1100;
    const Cell cells[] = {
        {{6, 0, 0}, {0, 5, 0}, {0, 0, 7}},       {{6, 0, 0}, {2, 5, 0}, {-3, 2, 5}},
        {{1.5, 0, 0}, {0, 1.4, 0}, {0, 0, 40}},  {{1.3, 0, 0}, {0, 1.4, 0}, {0, 0, 1.5}},
        {{900, 0, 0}, {0, 900, 0}, {0, 0, 900}}, {}};
    for (size_t k = 0; k < std::size(cells); k++) {
        SCOPED_TRACE(k);
        Case c{FUNCTIONS[k == 1 ? 10 : 1], scattered(random, n, 3), cells[k], range(0, n), {}};
        c.images = 0;
        if (k % 2)
            c.first = range(0, 7 * n / 10), c.second = range(n / 3, n);
        expect_agreement(c);
    }
    Case few{FUNCTIONS[0], scattered(random, 4000, 3), cells[0], range(5, 25), range(0, 4000)};
    few.images = 0;
    expect_agreement(few);
    few.function = FUNCTIONS[5], few.first = range(0, 3001), few.second = range(5, 106);
    expect_agreement(few);
}

TEST_P(Coordination, KeepsItsPrecisionAtThePoleOfTheRationalForm)
{
    for (const float r : {0.5f, 0.500001f, 0.49999f}) {
        const Case c{{TERN_SWITCH_RATIONAL, 4, 10, false, 0.5, 0, 0, 0},
                     {{0, 0, 0}, {r, 0, 0}},
                     {},
                     {0, 1},
                     {}};
        const Outcome o = c.found(ctx);
        const double slope = 4.0 * (4 - 10) / (2 * 10) / 0.5;
        EXPECT_NEAR(o.value[0], 0.4 + slope * (r - 0.5), 1e-6);
        EXPECT_NEAR(o.gradient[3], slope, 3e-4);
    }
}

TEST_P(Coordination, NamesWhatIsWrong)
{
    const auto fails = [&](const Case &c, const std::string &words) {
        try {
            c.found(ctx);
        } catch (const std::runtime_error &error) {
            return std::string(error.what()).find(words) != std::string::npos;
        }
        return false;
    };
    const Floats x = {{0, 0, 0}, {1, 0, 0}};
    EXPECT_TRUE(fails({FUNCTIONS[0], x, {}, {0, 2}, {}}, "atom 2"));
    EXPECT_TRUE(fails({FUNCTIONS[0], x, {}, {}, {0}}, "needs atoms"));
    EXPECT_TRUE(
        fails({FUNCTIONS[0], x, {{1, 0, 0}, {0, 1, 0}, {1, 1, 0}}, {0, 1}, {}}, "one plane"));
    EXPECT_TRUE(fails({FUNCTIONS[0], {{0, 0, 0}, {NAN, 0, 0}}, {}, {0, 1}, {}}, "not finite"));
    EXPECT_TRUE(
        fails({{TERN_SWITCH_CUBIC, 0, 0, false, 1, 0, 0, 0}, x, {}, {0, 1}, {}}, "cut-off"));
}

ON_BOTH_BACKENDS(Coordination);

} // namespace
