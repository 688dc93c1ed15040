// Forces, energies and the virial against a sum over all pairs.
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

constexpr tern_coulomb_kind FORMS[] = {TERN_COULOMB_CUTOFF, TERN_COULOMB_REACTION_FIELD,
                                       TERN_COULOMB_EWALD};

// Every Coulomb form with every ending of Lennard-Jones, with one cut-off and with two.
// The Taylor series of 1/r in r^2 about the cut-off, to the fifth power.
tern_nbnxm_options polynomial_options(double cutoff)
{
    tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, cutoff);
    o.model.split = {TERN_SPLIT_POLYNOMIAL, 1 / cutoff, {693, -1155, 1386, -990, 385, -63}};
    for (double &term : o.model.split.terms)
        term /= 256;
    return o;
}

std::vector<tern_nbnxm_options> every_model()
{
    std::vector<tern_nbnxm_options> coulomb, all;
    for (tern_coulomb_kind form : FORMS) {
        tern_nbnxm_options o = list_options(form, 0.9, 0.95, 1.0);
        coulomb.push_back(o);
        o.model.coulomb_modifier = TERN_MODIFIER_NONE;
        o.model.epsilon_r = 2.5;
        o.model.epsilon_rf = 60;
        o.model.split = tern_split_gaussian(0.9, 1e-8); // takes the longer polynomial
        coulomb.push_back(o);
    }
    coulomb.push_back(list_options(TERN_COULOMB_EWALD, 0.9, 0, 0, 1e-2));
    coulomb.push_back(polynomial_options(0.9));
    for (tern_nbnxm_options o : coulomb) {
        for (tern_modifier modifier :
             {TERN_MODIFIER_NONE, TERN_MODIFIER_SHIFT, TERN_MODIFIER_FORCE_SWITCH,
              TERN_MODIFIER_POTENTIAL_SWITCH}) {
            for (double lj_cutoff : {0.9, 0.6}) {
                o.model.lj_modifier = modifier;
                o.model.lj_cutoff = lj_cutoff;
                o.model.lj_switch = 0.45;
                all.push_back(o);
            }
        }
        o.model.lj_modifier = TERN_MODIFIER_NONE;
        o.model.lj_mesh = TERN_LJ_MESH_LORENTZ_BERTHELOT;
        o.model.lj_mesh_tolerance = 1e-2;
        all.push_back(o);
        o.model.lj_modifier = TERN_MODIFIER_SHIFT;
        o.model.lj_mesh = TERN_LJ_MESH_GEOMETRIC;
        o.model.lj_mesh_tolerance = 1e-3;
        o.model.lj_cutoff = 0.9;
        all.push_back(o);
    }
    return all;
}

class PairForces : public PairTest
{
protected:
    void compare(const System &s, const tern_nbnxm_options &options)
    {
        const tern_pair_model &m = options.model;
        SCOPED_TRACE(testing::Message() << s.size() << " atoms, Coulomb " << m.coulomb << "/"
                                        << m.coulomb_modifier << ", Lennard-Jones " << m.lj_modifier
                                        << " to " << m.lj_cutoff << ", mesh " << m.lj_mesh);
        const Reference reference(s, m);
        with_each_simd([&](tern_context *context) {
            Engine engine(context, s, options);
            const Result full = engine.compute();
            reference.expect(full);
            expect_same_with_fewer_outputs(engine, full);
        });
    }

    static void expect_same_with_fewer_outputs(Engine &engine, const Result &full)
    {
        EXPECT_TRUE(same_forces(engine.compute(0), full));
        const Result brief = engine.compute(TERN_COMPUTE_ENERGY | TERN_COMPUTE_VIRIAL_ONLY);
        EXPECT_TRUE(same_forces(brief, full));
        EXPECT_TRUE(std::equal(full.energies.virial, std::end(full.energies.virial),
                               brief.energies.virial));
    }

    void compare_each_form(const System &s, double cutoff = 0.9)
    {
        for (tern_coulomb_kind form : FORMS)
            compare(s, list_options(form, cutoff));
    }
};

TEST_P(PairForces, EveryModelInALiquid)
{
    const System s = liquid(1, brick(2.0f, 2.2f, 1.9f), 300);
    for (const tern_nbnxm_options &options : every_model())
        compare(s, options);
}

// Pairs far from each other, so that no strong force hides the error of a weak one.
TEST_P(PairForces, EveryModelAlongTheDistance)
{
    Random random(2);
    System s(cube(12));
    for (int k = 0; k < 64; k++) {
        const tern_vec3 at = {3.0f * float(k % 4), 3.0f * float(k / 4 % 4), 3.0f * float(k >> 4)};
        const double r = 0.2 + 0.75 * k / 63;
        s.add(at, k % 2);
        s.add(moved(at, {0.48 * r, -0.6 * r, 0.64 * r}), -0.7);
    }
    s.draw_types(random, 1, 0);
    for (const tern_nbnxm_options &options : every_model())
        compare(s, options);
}

TEST_P(PairForces, TheLennardJonesMeshIsTakenOffExcludedPairsAtAnyDistance)
{
    Random random(11);
    System s(octahedron(3));
    s.scatter(random, 30);
    s.add(s.x[0], 0);
    s.draw_types(random, 3, 0);
    s.exclude_within(1.4);
    tern_nbnxm_options o = list_options(TERN_COULOMB_REACTION_FIELD, 0.7);
    o.model.lj_cutoff = 0.5;
    o.model.lj_mesh = TERN_LJ_MESH_GEOMETRIC;
    compare(s, o);
}

TEST_P(PairForces, EnergyGroups)
{
    System s = liquid(12, dodecahedron(2.2f), 200);
    s.exclude(0, 1), s.exclude(2, 3), s.exclude(4, 5);
    constexpr int GROUPS = 4; // the last is empty
    std::vector<uint8_t> of_atom(s.x.size());
    for (size_t i = 0; i < of_atom.size(); i++)
        of_atom[i] = uint8_t(i % 5 % 3);
    const tern_groups groups = {GROUPS, nullptr, of_atom.data()};
    const std::vector<tern_nbnxm_options> models = every_model();
    // A stride that visits each ending and each Coulomb form.
    for (size_t k = 0; k < models.size(); k += 3) {
        SCOPED_TRACE(k);
        Engine engine(ctx, s);
        ok(tern_workspace_set_groups(engine.workspace, &groups));
        engine.add_list(s, models[k]);
        engine.compute(0);
        engine.compute(TERN_COMPUTE_ENERGY | TERN_COMPUTE_VIRIAL_ONLY);
        const Result grouped = engine.compute(), plain = Engine(ctx, s, models[k]).compute();
        EXPECT_TRUE(same_forces(grouped, plain) && same_energies(grouped, plain));
        double energies[GROUPS * (GROUPS + 1) / 2][TERN_GROUP_TERMS];
        ok(tern_workspace_take_group_energies(engine.workspace, energies[0]));
        for (int low = 0, pair = 0; low < GROUPS; low++) {
            for (int high = low; high < GROUPS; high++, pair++) {
                const auto counts = [&](int32_t a, int32_t b) {
                    return std::min(of_atom[a], of_atom[b]) == low &&
                           std::max(of_atom[a], of_atom[b]) == high;
                };
                Reference(s, models[k].model, counts)
                    .expect_energies(energies[pair][TERN_GROUP_COULOMB],
                                     energies[pair][TERN_GROUP_LJ]);
            }
        }
    }
}

// Softened by 0.2 nm, atoms 0.15 nm apart act as at 0.25 nm, with 0.15 / 0.25 of the force.
TEST_P(PairForces, Softening)
{
    Random random(13);
    System close(cube(2)), apart(cube(2));
    close.add({0, 0, 0}, 1);
    close.add({0.15f, 0, 0}, 0.5);
    close.draw_types(random, 1, 0);
    apart = close;
    apart.x[1].x = 0.25f;
    with_each_simd([&](tern_context *context) {
        const tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, 0.9);
        Engine engine(context, close, o);
        const Result hard = engine.compute(), expected = Engine(context, apart, o).compute();
        check(context, tern_workspace_soften(engine.workspace, 0.2));
        const Result soft = engine.compute();
        for (tern_term term : {TERN_TERM_COULOMB, TERN_TERM_LJ})
            EXPECT_NEAR(soft.energies.terms[term], expected.energies.terms[term], 2e-4);
        EXPECT_NEAR(soft.f[1].x, 0.6 * expected.f[1].x, 2e-3); // of about 600
        check(context, tern_workspace_soften(engine.workspace, 0));
        EXPECT_TRUE(same_forces(engine.compute(), hard));
    });
}

TEST_P(PairForces, TwoChargesByCoulombsLaw)
{
    System s(cube(3));
    s.add({0.1f, 1, 1}, 1);
    s.add({2.6f, 1, 1}, -1);
    tern_nbnxm_options options = TERN_NBNXM_OPTIONS_INIT;
    options.model.coulomb_modifier = TERN_MODIFIER_NONE;
    const Result got = Engine(ctx, s, options).compute();
    // The distance of 0.5 nm is good to 1e-6 of itself.
    EXPECT_NEAR(got.energies.terms[TERN_TERM_COULOMB], -277.8709, 1e-3);
    EXPECT_NEAR(got.f[0].x, -555.7418, 2e-3);
    EXPECT_NEAR(got.f[1].x, 555.7418, 2e-3);
    EXPECT_NEAR(got.energies.virial[TERN_XX], 138.9355, 1e-3);
}

TEST_P(PairForces, InfinitePermittivityLeavesLennardJones)
{
    for (tern_coulomb_kind form : FORMS) {
        tern_nbnxm_options options = list_options(form, 0.9);
        options.model.epsilon_r = 0;
        compare(liquid(3, cube(2), 200), options);
    }
}

TEST_P(PairForces, AnyNumberOfAtoms)
{
    for (int count : {1, 2, 7, 8, 9, 31, 33, 63, 64, 65, 129})
        compare(liquid(count, cube(1.9f), count), list_options(TERN_COULOMB_REACTION_FIELD, 0.9));
    compare(liquid(4, dodecahedron(4.4f), 3000), list_options(TERN_COULOMB_EWALD, 0.8, 0.85, 1.0));
}

// Each cluster lists more atoms than a CPU kernel gathers at once.
// A GPU has a kernel of its own for the forces of so many atoms.
TEST_P(PairForces, CopiesOfACellFeelTheSame)
{
    constexpr int COPIES = 6;
    constexpr float EDGE = 2;
    const System cell = liquid(7, cube(EDGE), 300);
    System s(cube(COPIES * EDGE));
    for (int copy = 0; copy < COPIES * COPIES * COPIES; copy++) {
        const int x = copy % COPIES, y = copy / COPIES % COPIES, z = copy / COPIES / COPIES;
        for (size_t i = 0; i < cell.x.size(); i++)
            s.add({cell.x[i].x + EDGE * float(x), cell.x[i].y + EDGE * float(y),
                   cell.x[i].z + EDGE * float(z)},
                  cell.q[i]);
    }
    System alone = cell;
    alone.exclusions.clear();
    s.type_count = cell.type_count, s.c6 = cell.c6, s.c12 = cell.c12;
    for (size_t i = 0; i < s.x.size(); i++)
        s.types[i] = cell.types[i % cell.x.size()];
    Engine engine(ctx, s, polynomial_options(0.9));
    const Result full = engine.compute(),
                 one = Engine(ctx, alone, polynomial_options(0.9)).compute();
    expect_same_with_fewer_outputs(engine, full);
    for (tern_term term : {TERN_TERM_COULOMB, TERN_TERM_LJ})
        EXPECT_NEAR(full.energies.terms[term] / (COPIES * COPIES * COPIES),
                    one.energies.terms[term], 1e-4 * std::fabs(one.energies.terms[term]));
}

TEST_P(PairForces, LongRuns)
{
    compare(liquid(5, cube(3), 1300), list_options(TERN_COULOMB_REACTION_FIELD, 1.49, 1.6, 1.7));
}

TEST_P(PairForces, AnyShapeOfBox)
{
    const tern_triangular boxes[] = {cube(1.8001f),
                                     dodecahedron(1.801f),
                                     octahedron(1.92f),
                                     {2.4f, -1.2f, 1.2f, 2.2f, -1.1f, 1.5f},
                                     {2.0f, 1.0f, 1.0f, 2.0f, 1.0f, 2.0f},
                                     brick(9, 7, 1.81f),
                                     brick(1.81f, 1.81f, 30),
                                     brick(30, 1.81f, 1.81f)};
    for (const tern_triangular &box : boxes)
        compare_each_form(liquid(6, box, int(std::min(500.0, 40 * volume(box)))));
}

TEST_P(PairForces, VacuumAndUnevenDensity)
{
    System drop = liquid(7, cube(20), 400, 0.055);
    compare_each_form(drop);
    Random random(8);
    drop.scatter(random, 150);
    for (double density : {0.0, 1e-6, 40.0, 1e9}) {
        tern_nbnxm_options options = list_options(TERN_COULOMB_REACTION_FIELD, 0.9);
        options.density = density;
        compare(drop, options);
    }
}

TEST_P(PairForces, AtomsFarOutsideTheBox)
{
    Random random(9);
    for (int boxes : {1, 20, 400}) {
        System s = liquid(10, octahedron(2.3f), 250);
        s.unwrap(random, boxes);
        compare_each_form(s);
    }
}

// Equal coordinates make ties in every sort, and atoms lie on the faces of the box.
TEST_P(PairForces, CrystalsAndSheets)
{
    Random random(11);
    for (int layers : {1, 8}) {
        System s(cube(2));
        for (int k = 0; k < 64 * layers; k++)
            s.add({0.25f * float(k % 8 + 1), 0.25f * float(k / 8 % 8), -0.25f * float(k >> 6)},
                  random.uniform(-1, 1));
        s.draw_types(random, 3, 1);
        compare_each_form(s);
    }
}

TEST_P(PairForces, AnyTableOfTypes)
{
    Random random(12);
    System s = liquid(13, cube(2), 300);
    std::fill(s.q.begin(), s.q.end(), 0.0f);
    const tern_nbnxm_options options = list_options(TERN_COULOMB_CUTOFF, 0.9);
    for (int32_t count : {1, 8, 17, 31, 32, 33, 63, 64, 200}) {
        s.draw_types(random, count, 0, TERN_COMBINE_GEOMETRIC);
        compare(s, options);
        for (int32_t a = 0; a < count; a++) {
            for (int32_t b = 0; b <= a; b++) {
                for (std::vector<float> *table : {&s.c6, &s.c12})
                    (*table)[b * count + a] = (*table)[a * count + b] *= float(random.below(4) - 1);
            }
        }
        compare(s, options);
    }
}

// Kernels skip the Lennard-Jones of a cluster's last atoms, in several steps.
TEST_P(PairForces, AnyShareOfAtomsWithoutLennardJones)
{
    Random random(14);
    System s = liquid(15, cube(2), 300);
    for (int32_t without = 0; without <= 6; without++) {
        s.draw_types(random, 6, without);
        compare(s, list_options(TERN_COULOMB_REACTION_FIELD, 0.9));
    }
}

TEST_P(PairForces, TypesThatOnlyFeelEachOther)
{
    Random random(16);
    System s = liquid(17, cube(2), 200);
    s.draw_types(random, 2, 0);
    s.c6[0] = s.c6[3] = s.c12[0] = s.c12[3] = 0;
    compare_each_form(s);
}

TEST_P(PairForces, ExclusionsAtAnyDistanceAndRepeated)
{
    Random random(18);
    for (const tern_triangular &box : {brick(1.9f, 2.5f, 4), dodecahedron(2.4f), octahedron(3)}) {
        System s = liquid(19, box, 300);
        for (int k = 0; k < 600; k++) {
            const int32_t a = random.below(300), b = (a + 1 + random.below(299)) % 300;
            s.exclude(a, b);
            if (k % 3 == 0)
                s.exclude(b, a);
        }
        compare_each_form(s);
    }
}

TEST_P(PairForces, ManyExclusionsPerAtom)
{
    System s = liquid(20, cube(2.6f), 700);
    for (int32_t atom = 1; atom < s.size(); atom++)
        s.exclude(0, atom);
    s.exclude_within(0.75);
    compare_each_form(s);
    System all = liquid(21, cube(1.9f), 70);
    all.exclude_within(2);
    compare_each_form(all);
}

TEST_P(PairForces, AtomsAtZeroDistance)
{
    System s = liquid(22, cube(2), 100);
    for (int32_t atom = 0; atom < 40; atom++) {
        s.add(moved(s.x[atom], {atom % 2 * 1e-5, 0, 0}), 0.5, 4);
        s.exclude(atom, s.size() - 1);
    }
    s.add(s.x[50], 0, 0); // not excluded, but it feels nothing
    compare_each_form(s);
}

TEST_P(PairForces, EwaldAtAnyScale)
{
    for (float cutoff : {0.2f, 0.5f, 3.0f, 10.0f}) {
        System s = liquid(23, cube(2.1f), 100);
        s.c6 = s.c12 = std::vector<float>(s.c6.size());
        s.deform(cube(cutoff));
        for (double tolerance : {1e-3, 1e-5, 1e-10})
            compare(s, list_options(TERN_COULOMB_EWALD, cutoff, 0, 0, tolerance));
    }
}

TEST_P(PairForces, RandomSystems)
{
    const std::vector<tern_nbnxm_options> models = every_model();
    for (uint32_t seed = 100; seed < 130; seed++) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const tern_vec3 edges = narrow(random.vector(2.05, 4));
        const tern_vec3 tilt = narrow(random.vector(-0.5, 0.5));
        const tern_triangular box = {edges.x, tilt.x * edges.x, tilt.y * edges.x,
                                     edges.y, tilt.z * edges.y, edges.z};
        System s = liquid(seed, box, 1 + random.below(350));
        s.unwrap(random, 2);
        compare(s, models[random.below(models.size())]);
    }
}

ON_BOTH_BACKENDS(PairForces);

TEST(LennardJones, CombinationRules)
{
    const float sigma[] = {0.2f, 0.45f}, epsilon[] = {0.25f, 4.0f};
    for (const auto &[rule, size] : {std::pair(TERN_COMBINE_GEOMETRIC, 0.3),
                                     std::pair(TERN_COMBINE_LORENTZ_BERTHELOT, 0.325)}) {
        float c6[4], c12[4];
        tern_lj_combine(rule, 2, sigma, epsilon, c6, c12);
        const double sizes[] = {0.2, size, size, 0.45}, depths[] = {0.25, 1, 1, 4};
        for (int k = 0; k < 4; k++) {
            // The twelfth power of a rounded sigma.
            EXPECT_NEAR(c6[k] / (4 * depths[k] * std::pow(sizes[k], 6)), 1, 1e-6);
            EXPECT_NEAR(c12[k] / (4 * depths[k] * std::pow(sizes[k], 12)), 1, 1e-6);
        }
    }
}

} // namespace
