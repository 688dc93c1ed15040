// Batches of random molecules against a reference in double precision.
#include "conformer/molecule.h"
#include "support/module.h"

namespace
{
using Doubles = std::vector<double>;
using Molecules = std::vector<Molecule>;
using Outcomes = std::vector<tern_outcome>;

Molecules draw(unsigned seed, std::initializer_list<int> sizes, bool with_preferences)
{
    Random random(seed);
    Molecules molecules;
    for (const int size : sizes) {
        molecules.emplace_back(random, size);
        if (with_preferences)
            molecules.back().add_preferences(random);
    }
    return molecules;
}

// Single precision holds them exactly.
Doubles shaken(const Molecules &molecules, int width, double by, unsigned seed)
{
    Random random(seed);
    Doubles x;
    for (const Molecule &m : molecules)
        for (const Vec &p : m.model)
            for (int axis = 0; axis < width; axis++)
                x.push_back(float((axis < 3 ? p[axis] : 0) + random.single(-by, by)));
    return x;
}

template <typename To, typename From>
std::vector<To> as(const std::vector<From> &values)
{
    return {values.begin(), values.end()};
}

class Conformers : public ModuleTest
{
protected:
    struct Batch : Owned<tern_conformers> {
        Batch() : Owned(tern_conformers_destroy) {}
    };

    tern_status create(Batch &batch, const Molecules &molecules, size_t size, int conformers = 1)
    {
        tern_conformers_options options = TERN_CONFORMERS_OPTIONS_INIT;
        options.double_precision = size == sizeof(double);
        std::vector<tern_molecule> views;
        for (const Molecule &m : molecules)
            views.push_back(m.view(conformers));
        return tern_conformers_create(ctx, &options, views.size(), views.data(), batch.out());
    }

    // The gradient is checked along random directions. Every fourth conformer is inactive.
    template <typename Real>
    void compare(tern_stage_kind kind, double tolerance, double slope_tolerance)
    {
        const Molecules molecules = draw(kind, {3, 16, 17, 9, 33, 300, 1, 40, 129, 70}, true);
        const int width = kind == TERN_STAGE_DG ? 4 : 3;
        const Doubles x = shaken(molecules, width, 0.5, 1), start = shaken(molecules, 3, 0.1, 2);
        const Buffer<Real> given(ctx, as<Real>(x)), began(ctx, as<Real>(start));
        const Buffer<Real> gradient(ctx, as<Real>(x)), alone(ctx, std::vector<Real>(10, NAN));
        const Buffer<Real> energies(ctx, std::vector<Real>(10, NAN));
        const Buffer<int32_t> active(ctx, std::vector{1, 1, 1, 0, 1, 1, 1, 0, 1, 1});
        const tern_stage stage = {sizeof stage, kind, 0, 0, 4.5, 0.7, 0.3, began, active};
        Batch batch;
        ok(create(batch, molecules, sizeof(Real)));
        ok(tern_conformers_evaluate(batch, &stage, given, alone, nullptr));
        ok(tern_conformers_evaluate(batch, &stage, given, energies, gradient));
        const auto slopes = gradient.read();
        Random random(3);
        for (size_t k = 0, atom = 0; k < molecules.size(); atom += molecules[k++].n) {
            const Molecule &m = molecules[k];
            SCOPED_TRACE(m.n);
            const auto energy = [&](const Doubles &way, double step) {
                Doubles y(way.size());
                for (size_t i = 0; i < y.size(); i++)
                    y[i] = x[width * atom + i] + step * way[i];
                return k % 4 == 3   ? 0
                       : width == 4 ? m.dg(stage, y.data())
                                    : m.etk(&start[3 * atom], y.data());
            };
            Doubles way(width * m.n);
            const double expected = energy(way, 0);
            EXPECT_NEAR(alone.read()[k], expected, tolerance * expected);
            EXPECT_NEAR(energies.read()[k], expected, tolerance * expected);
            for (int turn = 0; turn < 3; turn++) {
                double slope = 0, size = 0;
                for (size_t i = 0; i < way.size(); i++) {
                    way[i] = random.single(-1, 1);
                    slope += way[i] * slopes[width * atom + i];
                    size = std::hypot(size, slopes[width * atom + i]);
                }
                EXPECT_NEAR(slope, (energy(way, 1e-6) - energy(way, -1e-6)) / 2e-6,
                            slope_tolerance * size);
            }
        }
    }

    template <typename Real>
    std::vector<Real> embed(const Molecules &molecules, int count, Outcomes &outcomes,
                            tern_embedding_options options = TERN_EMBEDDING_OPTIONS_INIT)
    {
        Batch batch;
        ok(create(batch, molecules, sizeof(Real), count));
        const Buffer<Real> x(ctx, count * shaken(molecules, 3, 1, 1).size());
        const Buffer<tern_outcome> ends(ctx, count * molecules.size());
        ok(tern_conformers_embed(batch, &options, x, ends));
        outcomes = ends.read();
        return x.read();
    }

    template <typename Real>
    void expect_embedded(const Molecules &molecules, bool random_starts)
    {
        Outcomes outcomes;
        const tern_embedding_options how = {sizeof how, 5, 0, 0, random_starts};
        const Doubles x = as<double>(embed<Real>(molecules, 2, outcomes, how));
        for (size_t k = 0, atom = 0; k < outcomes.size(); atom += molecules[k++ / 2].n) {
            const Molecule &m = molecules[k / 2];
            ASSERT_EQ(outcomes[k].ending, TERN_ENDING_DONE) << m.n;
            const Vecs p = m.points(&x[3 * atom], 3);
            for (const auto &c : m.centres)
                EXPECT_GT(volume(p, c.atoms) * c.lower, 0);
            double worst = 0;
            for (int i = 0; i < m.n; i++)
                for (int j = 0; j < i; j++)
                    worst =
                        worse(worst, squared_excess(norm(p[i] - p[j]), m.low(i, j), m.high(i, j)) /
                                         std::pow(m.high(i, j), 2));
            EXPECT_LT(std::sqrt(worst), 0.25) << m.n;
        }
    }
};

TEST_P(Conformers, EnergiesAndGradientsAreTheReferences)
{
    for (const tern_stage_kind kind : {TERN_STAGE_DG, TERN_STAGE_ETK}) {
        compare<double>(kind, 1e-10, 1e-6);
        compare<float>(kind, 1e-4, 1e-3);
    }
}

TEST_P(Conformers, TheMinimiserEndsWhereTheGradientVanishes)
{
    const Molecules molecules = draw(7, {3, 40, 12, 20}, false);
    const Doubles first = shaken(molecules, 4, 0.4, 1);
    const Buffer<double> x(ctx, first), energies(ctx, 4), gradient(ctx, first.size());
    const Buffer<tern_outcome> outcomes(ctx, 4);
    const Buffer<int32_t> active(ctx, std::vector{1, 1, 1, 0});
    tern_stage stage = TERN_STAGE_INIT;
    stage.active = active, stage.iterations = 2, stage.tolerance = 1e-4;
    Batch batch;
    ok(create(batch, molecules, sizeof(double)));
    ok(tern_conformers_minimise(batch, &stage, x, energies, outcomes));
    EXPECT_EQ(outcomes.read()[1].ending, TERN_ENDING_ITERATIONS);
    EXPECT_EQ(outcomes.read()[1].count, 2);
    stage.iterations = 5000;
    ok(tern_conformers_minimise(batch, &stage, x, energies, outcomes));
    const Doubles last = x.read(), lowest = energies.read();
    ok(tern_conformers_evaluate(batch, &stage, x, energies, gradient));
    for (size_t k = 0, atom = 0; k < 3; atom += molecules[k++].n) {
        EXPECT_EQ(outcomes.read()[k].ending, TERN_ENDING_DONE);
        EXPECT_NEAR(lowest[k], molecules[k].dg(stage, &last[4 * atom]), 1e-12);
        EXPECT_LT(lowest[k], 1e-3 * molecules[k].dg(stage, &first[4 * atom]));
    }
    for (const double slope : gradient.read())
        EXPECT_LE(std::abs(slope), 1e-4);
    EXPECT_EQ(outcomes.read()[3].ending, TERN_ENDING_INACTIVE);
    EXPECT_TRUE(std::equal(first.end() - 80, first.end(), last.end() - 80));
}

TEST_P(Conformers, APositionThatIsNoNumberIsNoMinimum)
{
    const Molecules molecules = draw(7, {5, 5}, false);
    Batch batch;
    ok(create(batch, molecules, sizeof(double)));
    for (const tern_stage_kind kind : {TERN_STAGE_DG, TERN_STAGE_ETK}) {
        Doubles first = shaken(molecules, kind == TERN_STAGE_DG ? 4 : 3, 0.4, 1);
        first[0] = NAN;
        const Buffer<double> x(ctx, first), energies(ctx, 2);
        const Buffer<tern_outcome> outcomes(ctx, 2);
        tern_stage stage = TERN_STAGE_INIT;
        stage.kind = kind;
        ok(tern_conformers_minimise(batch, &stage, x, energies, outcomes));
        EXPECT_EQ(outcomes.read()[0].ending, TERN_ENDING_STALLED);
        EXPECT_TRUE(std::isnan(energies.read()[0]));
        EXPECT_EQ(outcomes.read()[1].ending, TERN_ENDING_DONE);
    }
}

TEST_P(Conformers, SmallOnesKeepTheirBoundsAndHands)
{
    expect_embedded<float>(draw(1, {1, 2, 3, 18}, false), false);
    expect_embedded<double>(draw(2, {4, 14}, false), true);
}

TEST_P(Conformers, LargeOnesKeepTheirBoundsAndHands)
{
    expect_embedded<float>(draw(3, {300, 50}, false), false);
}

TEST_P(Conformers, AResultDoesNotDependOnTheBatch)
{
    const Molecules molecules = draw(4, {50, 9, 21}, false);
    Outcomes outcomes;
    const auto all = embed<float>(molecules, 3, outcomes);
    const auto one =
        embed<float>({molecules[2]}, 1, outcomes, {sizeof(tern_embedding_options), 1, 2, 0, false});
    EXPECT_TRUE(same_bits(one, {all.end() - 63, all.end()}));
    EXPECT_FALSE(std::equal(one.begin(), one.end(), all.end() - 126));
    const int many = GetParam() == TERN_BACKEND_CUDA ? 2000 : 8;
    expect_reproducible([&] { return embed<float>({molecules[1]}, many, outcomes); });
}

TEST_P(Conformers, AFailureIsNamedAndTheOthersGoOn)
{
    Molecules molecules = draw(5, {6, 6, 6}, false);
    molecules[0].bounds[5 * 6] = 50, molecules[0].bounds[5] = 51;
    molecules[1].stereobonds = {{{0, 1, 2, 3}, 0}, {{0, 1, 2, 3}, 1}};
    Outcomes outcomes;
    const auto x =
        embed<float>(molecules, 1, outcomes, {sizeof(tern_embedding_options), 1, 0, 7, false});
    EXPECT_EQ(outcomes[0].ending, TERN_ENDING_STRAINED);
    EXPECT_EQ(outcomes[1].ending, TERN_ENDING_WRONG_SIDE);
    EXPECT_EQ(outcomes[1].count, 7);
    EXPECT_EQ(outcomes[2].ending, TERN_ENDING_DONE);
    for (size_t k = 0; k < x.size(); k++)
        EXPECT_EQ(std::isnan(x[k]), k < 36);
}

TEST_P(Conformers, BadMoleculesAreRefused)
{
    const std::pair<const char *, void (*)(Molecule &)> faults[] = {
        {"molecule 1: it has 301 atoms", [](Molecule &m) { m.n = 301; }},
        {"atoms 0 and 1 has the bounds", [](Molecule &m) { m.bounds[1] = 0.1; }},
        {"nan", [](Molecule &m) { m.bounds[2] = NAN; }},
        {"bond 0", [](Molecule &m) { m.bonds[0] = 12; }},
        {"twice",
         [](Molecule &m) {
             m.bonds.insert(m.bonds.end(), {0, 1});
         }},
        {"its shape", [](Molecule &m) { m.shapes[11] = TERN_SHAPE_PLANAR; }},
        {"height", [](Molecule &m) { m.torsions[0].heights[5] = INFINITY; }},
        {"differ in sign", [](Molecule &m) {
             m.centres = {{{0, 1, 2, 3}, 3, -1, 1, 0}};
         }}};
    Batch batch;
    for (const auto &[words, spoil] : faults) {
        Molecules molecules = draw(6, {4, 12}, true);
        spoil(molecules[1]);
        EXPECT_TRUE(rejected(create(batch, molecules, sizeof(float)), words));
    }
    EXPECT_TRUE(rejected(create(batch, {}, sizeof(float)), "no molecules"));
}

ON_BOTH_BACKENDS(Conformers);

} // namespace
