// What the lists hold, and how they are renewed.
#include "nbnxm/brute_force.h"
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

class PairList : public PairTest
{
};

// The box is so wide that no cluster meets two images of an atom.
TEST_P(PairList, HoldsEachPairWithinTheRadiusOnce)
{
    for (const tern_triangular &box : {cube(4), octahedron(4.4f)}) {
        const System s = liquid(1, box, 2500);
        with_each_simd([&](tern_context *context) {
            const Engine engine(context, s, list_options(TERN_COULOMB_CUTOFF, 0.5, 0.6, 0.7));
            expect_complete(engine, s, 0.6);
            const std::vector<Pair> listed = engine.listed_pairs();
            EXPECT_TRUE(std::adjacent_find(listed.begin(), listed.end()) == listed.end());
        });
    }
}

TEST_P(PairList, HoldsEachImageUpToTheLongestRadius)
{
    const std::pair<tern_triangular, double> cases[] = {{cube(1.5f), 1.499},
                                                        {dodecahedron(2), 0.999},
                                                        {{1.3f, 0.65f, -0.65f, 3, 0.2f, 3}, 1.299},
                                                        {{3, -1.5f, -1.5f, 3, 1.5f, 1.6f}, 1.499}};
    for (const auto &[box, radius] : cases) {
        for (int count : {5, 60, int(40 * volume(box))}) {
            const System s = liquid(count, box, count);
            const Engine engine(ctx, s, list_options(TERN_COULOMB_CUTOFF, 0.6, radius));
            expect_complete(engine, s, radius);
        }
    }
}

// Wrapping rounds, and can leave an atom just outside the cell that the grid covers.
TEST_P(PairList, HoldsAtomsThatWrapToJustOutsideTheBox)
{
    int outside = 0;
    for (int k = 0; k < 3000 && outside < 5; k++) {
        const float edge = 4.11f + 1.37e-4f * float(k), z = edge * 500;
        if (z - std::floor(z / edge) * edge < edge + 3e-5f)
            continue;
        outside++;
        System s(cube(edge));
        s.add({1, 1, z}, 1);
        s.add({1.5f, 1, z}, 1);
        expect_complete(Engine(ctx, s, list_options(TERN_COULOMB_CUTOFF, 1)), s, 1);
    }
    EXPECT_GT(outside, 0);
}

TEST_P(PairList, PruningFollowsAtomsAndBox)
{
    const tern_nbnxm_options options = list_options(TERN_COULOMB_EWALD, 0.8, 0.85, 1.05);
    System start = liquid(2, octahedron(2.6f), 500);
    Random random(3);
    start.unwrap(random, 1);
    with_each_simd([&](tern_context *context) {
        Engine engine(context, start, options);
        const size_t pruned = engine.listed_pairs().size();
        // Two atoms close in by at most 0.14 nm, and scaling takes 0.04 nm more.
        for (const tern_triangular &matrix :
             {cube(1), cube(0.965f), tern_triangular{1.02f, 0.01f, 0, 0.99f, -0.01f, 1.01f}}) {
            System s = start;
            s.shake(random, 0.04);
            s.deform(matrix);
            engine.load(s);
            check(context, tern_nbnxm_prune(engine.nbnxm));
            expect_complete(engine, s, 0.85);
            Reference(s, options.model).expect(engine.compute());
        }
        const Engine wide(context, start, list_options(TERN_COULOMB_EWALD, 0.8, 1.05));
        EXPECT_LT(pruned, 0.8 * wide.listed_pairs().size()); // the volumes differ by half
    });
}

TEST_P(PairList, TheBufferCoversSmallMovesWithoutPruning)
{
    const tern_nbnxm_options options = list_options(TERN_COULOMB_REACTION_FIELD, 0.8, 0.95);
    System s = liquid(4, dodecahedron(2.4f), 400);
    Engine engine(ctx, s, options);
    Random random(5);
    s.shake(random, 0.04);
    engine.load(s);
    Reference(s, options.model).expect(engine.compute());
}

TEST_P(PairList, ASearchForgetsThePast)
{
    const tern_nbnxm_options options = list_options(TERN_COULOMB_EWALD, 0.8, 0.85, 0.9);
    System s = liquid(6, cube(3), 400);
    Engine engine(ctx, s, options);
    for (uint32_t seed = 7; seed < 11; seed++) {
        ok(tern_nbnxm_compute(engine.nbnxm, 0)); // forces that the search must drop
        s.box = cube(seed % 2 ? 2.95f : 3.05f);
        s.x = liquid(seed, s.box, 400, seed % 2 ? 0.33 : 0.5).x;
        engine.search(s);
        const Result got = engine.compute();
        Reference(s, options.model).expect(got);
        EXPECT_TRUE(same_forces(got, Engine(ctx, s, options).compute()));
    }
}

TEST_P(PairList, ASecondListTakesOverTheWorkspace)
{
    const System s = liquid(11, cube(3), 600);
    tern_nbnxm_options options = list_options(TERN_COULOMB_REACTION_FIELD, 0.8);
    const Reference reference(s, options.model);
    Engine engine(ctx, s);
    for (double density : {1000.0, 1.0, 100.0}) {
        options.density = density;
        engine.add_list(s, options);
        reference.expect(engine.compute());
    }
}

TEST_P(PairList, RecoversFromOverflow)
{
    tern_nbnxm_options options = list_options(TERN_COULOMB_EWALD, 0.8, 0.85, 0.9);
    options.list_margin = 0;
    const System dense = liquid(12, cube(12), 900, 0.11);
    System sparse = dense;
    sparse.x = liquid(13, cube(12), 900).x;
    options.density = 10;
    Engine engine(ctx, sparse, options);
    const Result before = engine.compute();
    ok(tern_nbnxm_search_async(engine.nbnxm, engine.x)); // an exact fit
    EXPECT_TRUE(same_forces(engine.compute(), before));

    engine.upload(dense);
    ok(tern_nbnxm_search_async(engine.nbnxm, engine.x));
    ok(tern_nbnxm_prune(engine.nbnxm));
    ok(tern_nbnxm_compute(engine.nbnxm, TERN_COMPUTE_ENERGY));
    ASSERT_TRUE(fails(tern_context_wait(ctx), TERN_ERR_OVERFLOW, "tern_nbnxm_search()"));
    ok(tern_workspace_clear_energies(engine.workspace));
    engine.search(dense);
    const Result recovered = engine.compute();
    Reference(dense, options.model).expect(recovered);

    options.list_margin = 10;
    Engine roomy(ctx, sparse, options);
    roomy.upload(dense);
    ok(tern_nbnxm_search_async(roomy.nbnxm, roomy.x));
    const Result direct = roomy.compute();
    EXPECT_TRUE(same_forces(direct, recovered) && same_energies(direct, recovered));
}

TEST_P(PairList, RepeatsChangeNoBitsAndForcesAddUp)
{
    const System s = liquid(14, dodecahedron(3), 700);
    Engine engine(ctx, s, list_options(TERN_COULOMB_EWALD, 0.9, 0.95, 1.0));
    const Result first = engine.compute();
    for (int repeat = 0; repeat < 3; repeat++) {
        ok(tern_nbnxm_prune(engine.nbnxm));
        const Result again = engine.compute();
        EXPECT_TRUE(same_forces(again, first) && same_energies(again, first));
    }
    ok(tern_nbnxm_compute(engine.nbnxm, 0));
    Result doubled = first;
    for (tern_vec3 &f : doubled.f)
        f = moved(f, widen(f));
    const Result both = engine.compute();
    EXPECT_TRUE(same_forces(both, doubled) && same_energies(both, first));
}

// Each CPU thread sums its forces in floats, so only their rounding may differ.
TEST_P(PairList, ThreadsChangeNeitherListNorEnergies)
{
    const System s = liquid(15, octahedron(2.8f), 600);
    const tern_nbnxm_options options = list_options(TERN_COULOMB_EWALD, 0.9, 0.95, 1.0);
    const Reference reference(s, options.model);
    Engine base(ctx, s, options);
    const Result expected = base.compute();
    for (int threads : {1, 3, 7, 100}) {
        with_context(TERN_SIMD_AUTO, threads, [&](tern_context *context) {
            Engine engine(context, s, options);
            const Result got = engine.compute();
            EXPECT_TRUE(engine.listed_pairs() == base.listed_pairs());
            EXPECT_TRUE(same_energies(got, expected));
            EXPECT_TRUE(same_forces(got, Engine(context, s, options).compute()));
            EXPECT_TRUE(GetParam() == TERN_BACKEND_CPU || same_forces(got, expected));
            reference.expect_forces(got);
        });
    }
}

// A CPU cuts a system of this size into more tasks per thread.
TEST_P(PairList, ALargeSystemIsSharedOutWhole)
{
    const System unit = liquid(20, cube(2), 250);
    System s = unit;
    s.box = brick(8, 8, 6);
    for (int copy = 1; copy < 48; copy++) {
        const int x = copy % 4, y = copy / 4 % 4, z = copy / 16;
        for (int32_t i = 0; i < unit.size(); i++)
            s.add(moved(unit.x[i], {2.0 * x, 2.0 * y, 2.0 * z}), unit.q[i], unit.types[i]);
        for (int32_t atom : unit.exclusions)
            s.exclusions.push_back(atom + copy * unit.size());
    }
    const tern_nbnxm_options options = list_options(TERN_COULOMB_EWALD, 0.9, 0.95, 1.0);
    Engine engine(ctx, s, options);
    const Result got = engine.compute();
    EXPECT_TRUE(same_forces(engine.compute(), got));
    with_context(TERN_SIMD_AUTO, 1, [&](tern_context *context) {
        const Result alone = Engine(context, s, options).compute();
        EXPECT_TRUE(same_energies(got, alone));
        double largest = 0;
        for (tern_vec3 f : alone.f)
            largest = std::max(largest, length(widen(f)));
        for (int32_t i = 0; i < s.size(); i++) // some twenty roundings of sums in another order
            ASSERT_LT(length(between(got.f[i], alone.f[i])), 20 * 6e-8 * largest) << i;
    });
}

tern_status search_prune_and_compute(void *data)
{
    Engine &e = *static_cast<Engine *>(data);
    check(e.ctx, tern_nbnxm_search_async(e.nbnxm, e.x));
    check(e.ctx, tern_nbnxm_prune(e.nbnxm));
    return tern_nbnxm_compute(e.nbnxm, TERN_COMPUTE_ENERGY);
}

TEST_P(PairList, AGraphReplaysTheSearch)
{
    tern_nbnxm_options options = list_options(TERN_COULOMB_EWALD, 0.8, 0.85, 0.9);
    options.model.dispersion = TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE;
    options.density = 30;
    System s = liquid(16, octahedron(3), 600);
    Engine engine(ctx, s, options);
    Owned<tern_graph> graph(tern_graph_destroy);
    ok(tern_graph_create(ctx, search_prune_and_compute, &engine, graph.out()));
    for (uint32_t seed = 17; seed < 20; seed++) {
        s.deform(cube(1.003f));
        s.x = liquid(seed, s.box, 600).x;
        engine.upload(s);
        ok(tern_graph_launch(graph));
        const Result replayed = engine.collect(), direct = Engine(ctx, s, options).compute();
        EXPECT_TRUE(same_forces(replayed, direct) && same_energies(replayed, direct));
    }
}

ON_BOTH_BACKENDS(PairList);

} // namespace
