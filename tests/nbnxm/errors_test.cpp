// Rejected arguments, and faults in queued work.
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

class PairErrors : public PairTest
{
protected:
    // Whether creation fails with these words once change(system, options) has been made.
    template <typename Change>
    testing::AssertionResult rejects(const char *words, Change change,
                                     tern_status expected = TERN_ERR_ARGUMENT)
    {
        System s = liquid(1, cube(2.2f), 20);
        tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, 1);
        change(s, o);
        Engine e(ctx, s);
        const tern_pair_topology topology = s.topology();
        const tern_status status = tern_nbnxm_create(e.workspace, &o, &topology, e.nbnxm.out());
        EXPECT_FALSE(e.nbnxm);
        return fails(status, expected, words);
    }
};

#define CHANGE(...)                                                                                \
    []([[maybe_unused]] System &s, [[maybe_unused]] tern_nbnxm_options &o) { __VA_ARGS__; }

TEST_P(PairErrors, BadRadii)
{
    EXPECT_TRUE(rejects("inner (0.9)", CHANGE(o.inner_radius = 0.9)));
    EXPECT_TRUE(rejects("outer (1.05)", CHANGE(o.inner_radius = 1.1, o.outer_radius = 1.05)));
    EXPECT_TRUE(rejects("nan", CHANGE(o.outer_radius = NAN)));
    EXPECT_TRUE(rejects("2.2 nm that this box allows", CHANGE(o.outer_radius = 2.3)));
    EXPECT_TRUE(rejects("larger box", CHANGE(s.box.zz = 1.99f)));
    EXPECT_TRUE(rejects("larger box", CHANGE(s.box = {2.2f, 0, 0, 2.2f, 1.1f, 1.5f})));
    EXPECT_TRUE(rejects("density (-1)", CHANGE(o.density = -1)));
    EXPECT_TRUE(rejects("margin (11)", CHANGE(o.list_margin = 11)));
    EXPECT_TRUE(rejects("struct_size", CHANGE(o.struct_size = 0)));
}

TEST_P(PairErrors, BadModels)
{
    EXPECT_TRUE(rejects("unknown", CHANGE(o.model.coulomb = tern_coulomb_kind(3))));
    EXPECT_TRUE(rejects("unknown", CHANGE(o.model.coulomb_modifier = TERN_MODIFIER_FORCE_SWITCH)));
    EXPECT_TRUE(rejects("unknown", CHANGE(o.model.dispersion = 16)));
    EXPECT_TRUE(rejects("Lennard-Jones (1.05)", CHANGE(o.model.lj_cutoff = 1.05)));
    EXPECT_TRUE(rejects("nan", CHANGE(o.model.coulomb_cutoff = NAN)));
    EXPECT_TRUE(rejects("switch at 1 nm", CHANGE(o.model.lj_modifier = TERN_MODIFIER_FORCE_SWITCH,
                                                 o.model.lj_switch = 1)));
    EXPECT_TRUE(rejects("rvdw-switch", CHANGE(o.model.lj_modifier = TERN_MODIFIER_POTENTIAL_SWITCH,
                                              o.model.dispersion = TERN_DISPERSION_ENERGY)));
    EXPECT_TRUE(rejects("vdw-modifier",
                        CHANGE(o.model.lj_mesh = TERN_LJ_MESH_GEOMETRIC,
                               o.model.lj_modifier = TERN_MODIFIER_FORCE_SWITCH),
                        TERN_ERR_UNSUPPORTED));
    EXPECT_TRUE(
        rejects("ewald-rtol-lj",
                CHANGE(o.model.lj_mesh = TERN_LJ_MESH_GEOMETRIC, o.model.lj_mesh_tolerance = 0),
                TERN_ERR_UNSUPPORTED));
    EXPECT_TRUE(rejects("permittivities", CHANGE(o.model.epsilon_rf = -1)));
    EXPECT_TRUE(rejects("coefficient 0", CHANGE(o.model.split.coefficient = 0)));
    EXPECT_TRUE(rejects("ewald-rtol", CHANGE(o.model.split.coefficient = 9), TERN_ERR_UNSUPPORTED));
}

// The fit's coefficients would leave the range of a float.
TEST_P(PairErrors, EwaldAtAnExtremeScale)
{
    EXPECT_TRUE(rejects("0.2 to 10 nm", CHANGE(o = list_options(TERN_COULOMB_EWALD, 0.05)),
                        TERN_ERR_UNSUPPORTED));
    EXPECT_TRUE(rejects("0.2 to 10 nm",
                        CHANGE(s.box = cube(50), o = list_options(TERN_COULOMB_EWALD, 20)),
                        TERN_ERR_UNSUPPORTED));
}

TEST_P(PairErrors, BadTopologies)
{
    EXPECT_TRUE(rejects("atom 3 has type 5", CHANGE(s.types[3] = 5)));
    EXPECT_TRUE(rejects("type -1", CHANGE(s.types[3] = -1)));
    EXPECT_TRUE(rejects("1 to 4096", CHANGE(s.type_count = 0)));
    EXPECT_TRUE(rejects("types 0 and 1", CHANGE(s.c6[1] = 1)));
    EXPECT_TRUE(rejects("types 0 and 0", CHANGE(s.c12[0] = INFINITY)));
    EXPECT_TRUE(rejects("atom 20", CHANGE(s.exclude(0, 20))));
    EXPECT_TRUE(rejects("atom 4 twice", CHANGE(s.exclude(4, 4))));
}

TEST_P(PairErrors, CallsOutOfOrder)
{
    const System s = liquid(2, cube(2.2f), 50);
    const tern_nbnxm_options o = TERN_NBNXM_OPTIONS_INIT;
    const tern_pair_topology topology = s.topology();
    Engine e(ctx, s);
    const auto refused = [&](tern_status status, const char *words) {
        return fails(status, TERN_ERR_ARGUMENT, words);
    };
    EXPECT_EQ(tern_nbnxm_create(nullptr, &o, &topology, e.nbnxm.out()), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(refused(tern_nbnxm_create(e.workspace, &o, nullptr, e.nbnxm.out()), "NULL"));
    ok(tern_nbnxm_create(e.workspace, &o, &topology, e.nbnxm.out()));
    for (int attempt = 0; attempt < 2; attempt++) {
        Owned<tern_nbnxm> second(tern_nbnxm_destroy);
        EXPECT_TRUE(
            refused(tern_nbnxm_create(e.workspace, &o, &topology, second.out()), "already"));
    }
    EXPECT_TRUE(refused(tern_nbnxm_compute(e.nbnxm, 0), "tern_nbnxm_search()"));
    EXPECT_TRUE(refused(tern_nbnxm_prune(e.nbnxm), "tern_nbnxm_search()"));
    EXPECT_TRUE(refused(tern_nbnxm_search_async(e.nbnxm, e.x), "tern_nbnxm_search()"));
    EXPECT_TRUE(refused(tern_nbnxm_search(e.nbnxm, nullptr), "NULL"));
    e.search(s);
    EXPECT_TRUE(refused(tern_nbnxm_visit_pairs(e.nbnxm, nullptr, nullptr), "visitor"));
    Reference(s, o.model).expect(e.compute());
}

TEST_P(PairErrors, LostAtomsAndAShrunkenBox)
{
    const System s = liquid(3, cube(2.2f), 150);
    const tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, 1);
    Engine e(ctx, s, o);
    const Result expected = e.compute();
    for (float bad : {NAN, -INFINITY, 1e30f, 1200.0f}) {
        System lost = s;
        lost.x[7].y = bad;
        e.upload(lost);
        EXPECT_TRUE(fails(tern_nbnxm_search(e.nbnxm, e.x), TERN_ERR_UNSTABLE, "position")) << bad;
    }
    System shrunk = s;
    shrunk.deform(brick(1, 0.9f, 1));
    e.upload(shrunk);
    EXPECT_TRUE(fails(tern_nbnxm_search(e.nbnxm, e.x), TERN_ERR_UNSTABLE, "box is too small"));
    e.search(s);
    EXPECT_TRUE(same_forces(e.compute(), expected));
}

TEST_P(PairErrors, OverlappingAtoms)
{
    const tern_nbnxm_options o = list_options(TERN_COULOMB_REACTION_FIELD, 1);
    System s = liquid(4, cube(2.2f), 150);
    s.add({0.5f, 0.5f, 0.5f}, 0, 4);
    s.add({1.5f, 0.5f, 0.5f}, 0, 4);
    s.exclude_within(0.24);
    with_each_simd([&](tern_context *context) {
        Engine e(context, s, o);
        const Result expected = e.compute();
        for (double distance : {0.0, 1e-4, 0.02}) {
            System overlapping = s;
            overlapping.x[151] = moved(s.x[150], {distance, 0, 0});
            e.search(overlapping);
            check(context, tern_nbnxm_compute(e.nbnxm, 0));
            EXPECT_EQ(tern_context_wait(context), TERN_ERR_UNSTABLE) << distance;
            EXPECT_NE(std::strstr(tern_context_message(context), "overlap"), nullptr);
        }
        e.search(s);
        EXPECT_TRUE(same_forces(e.compute(), expected));
    });
}

// Each call adds 6e8 kJ/mol to the virial, which fits, as its forces do.
TEST_P(PairErrors, ASumFaultsBeforeItWraps)
{
    System s(cube(3));
    s.add({1, 1, 1}, 0);
    s.add({2, 1, 1}, 0);
    s.c12 = {1e8f};
    Engine e(ctx, s, list_options(TERN_COULOMB_CUTOFF, 1.4));
    for (int k = 0; k < 6000; k++)
        ok(tern_nbnxm_compute(e.nbnxm, TERN_COMPUTE_ENERGY));
    EXPECT_EQ(tern_context_wait(ctx), TERN_ERR_UNSTABLE);
}

ON_BOTH_BACKENDS(PairErrors);

} // namespace
