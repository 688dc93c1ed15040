// The mesh against direct Ewald sums, known lattice energies and its own finite differences.
#include "support/ewald_reference.h"

using namespace pairs;

namespace
{

// Against the same interpolation in double precision. A position is good to 1e-6 nm and the force
// changes over 0.1 nm; the worst atom errs several times more than the mean one.
constexpr double ROUNDING = 5e-5;

System plasma(uint32_t seed, tern_triangular box, int count, double spread = 0.5)
{
    Random random(seed);
    System s(box);
    s.scatter(random, count, spread, 0);
    s.q[0] = 1;
    return s;
}

// The sharpest split that leaves under 1e-6 to the waves that the mesh does not resolve.
tern_pme_options resolved(const tern_triangular &box, std::array<int32_t, 3> mesh, int32_t order)
{
    const double edges[] = {box.xx, length({box.yx, box.yy, 0}), length({box.zx, box.zy, box.zz})};
    double lowest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        lowest = std::min(lowest, std::ceil(mesh[axis] / 2.0) / edges[axis]);
    return mesh_options(PI * lowest / 3.8, mesh, order);
}

double total_energy(const Result &result)
{
    const double *terms = result.energies.terms;
    return terms[TERN_TERM_COULOMB] + terms[TERN_TERM_MESH] + terms[TERN_TERM_LJ];
}

class Pme : public PairTest
{
protected:
    // In the caller's order of atoms, then in that of a pair search.
    void compare(const System &s, const tern_pme_options &o, double tolerance = ROUNDING)
    {
        SCOPED_TRACE(testing::Message() << s.size() << " atoms, order " << o.order << ", mesh "
                                        << o.mesh[0] << " " << o.mesh[1] << " " << o.mesh[2]);
        const WaveSum reference(s, o, WaveSum::INTERPOLATED);
        with_each_simd([&](tern_context *context) {
            Engine engine(context, s, o);
            const Result unsorted = engine.compute();
            reference.expect(unsorted, tolerance);
            EXPECT_TRUE(same_forces(engine.compute(0), unsorted));
            engine.add_list(s, list_options(TERN_COULOMB_CUTOFF, 0.1));
            check(context, tern_pme_compute(engine.pme, TERN_COMPUTE_ENERGY));
            reference.expect(engine.collect(), tolerance);
        });
    }

    // Pairs and mesh together, each converged to 1e-7.
    Result full_ewald(const System &s, double cutoff, int32_t points)
    {
        const tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, cutoff, 0, 0, 1e-7);
        Engine engine(ctx, s, o);
        engine.add_mesh(mesh_options(o.model.split.coefficient, {points, points, points}, 8));
        return engine.compute();
    }
};

TEST_P(Pme, EveryOrderInEveryShapeOfBox)
{
    for (const tern_triangular &box : {brick(2, 2.4f, 1.7f), dodecahedron(2.4f), octahedron(2.2f)})
        for (int32_t order = 3; order <= 8; order++)
            compare(plasma(order, box, 150), resolved(box, {20, 24, 18}, order));
}

TEST_P(Pme, OddPrimeAndLopsidedMeshes)
{
    const std::array<int32_t, 3> meshes[] = {{15, 21, 25}, {17, 19, 23}, {16, 17, 18}, {17, 16, 15},
                                             {18, 15, 16}, {131, 9, 10}, {9, 70, 11},  {8, 8, 97}};
    for (const auto &mesh : meshes) {
        const tern_triangular box = {0.12f * mesh[0], 0.3f, -0.4f,
                                     0.12f * mesh[1], 0.2f, 0.12f * mesh[2]};
        // Positions lose precision in proportion to the longest edge.
        for (int32_t order : {4, 5})
            compare(plasma(1, box, 100), resolved(box, mesh, order),
                    ROUNDING * std::max(1.0, *std::max_element(mesh.begin(), mesh.end()) / 25.0));
    }
}

TEST_P(Pme, MeshesNoLargerThanTheWindow)
{
    const System s = plasma(2, octahedron(2), 40);
    for (int32_t order = 3; order <= 8; order++)
        compare(s, resolved(s.box, {order, order, order}, order));
}

TEST_P(Pme, AnyNumberOfAtoms)
{
    for (int count : {2, 15, 63, 64, 65, 200})
        compare(plasma(count, cube(2), count), resolved(cube(2), {16, 16, 16}, 4));
}

// A sorted cell of these fits the GPU's tile in shared memory.
TEST_P(Pme, DenseSystems)
{
    for (const tern_triangular &box : {cube(3), dodecahedron(3.3f)})
        for (int32_t order = 3; order <= 8; order++)
            compare(plasma(3, box, 2500), mesh_options(1.5, {24, 25, 27}, order));
}

TEST_P(Pme, ADropAcrossTheCornerOfTheBox)
{
    compare(plasma(4, octahedron(4), 300, 0.08), resolved(octahedron(4), {32, 30, 28}, 4));
}

TEST_P(Pme, AtomsOnMeshPointsAndFaces)
{
    System s = plasma(5, cube(2), 125);
    const float places[] = {-1e-9f, 0.5f, std::nextafter(2.0f, 0.0f), 2, -2};
    for (int k = 0; k < 125; k++)
        s.x[k] = {places[k % 5], places[k / 5 % 5], places[k / 25]};
    for (int32_t order : {3, 4, 6})
        compare(s, resolved(s.box, {16, 16, 16}, order));
}

TEST_P(Pme, AtomsFarOutsideTheBox)
{
    Random random(6);
    for (int boxes : {2, 100}) {
        System s = plasma(7, dodecahedron(2.4f), 200);
        s.unwrap(random, boxes);
        // Positions lose precision in proportion to their size.
        compare(s, resolved(s.box, {20, 20, 20}, 4), ROUNDING * boxes);
    }
}

TEST_P(Pme, NetChargeAndPermittivity)
{
    System s = plasma(8, octahedron(2.2f), 100);
    for (float &q : s.q)
        q = 3 * std::fabs(q);
    tern_pme_options o = resolved(s.box, {20, 20, 20}, 5);
    for (double epsilon_r : {1.0, 7.0, 0.0}) {
        o.epsilon_r = epsilon_r;
        compare(s, o);
    }
}

TEST_P(Pme, NoChargesGiveNothing)
{
    System s = plasma(9, cube(2), 100);
    s.q.assign(100, 0.0f);
    const Result got = Engine(ctx, s, resolved(s.box, {16, 16, 16}, 4)).compute();
    const Result nothing = {Positions(100), {}};
    EXPECT_TRUE(same_forces(got, nothing) && same_energies(got, nothing));
}

TEST_P(Pme, ConvergesToTheDirectSum)
{
    const System s = plasma(10, octahedron(2.2f), 150);
    const WaveSum exact(s, mesh_options(2.5, {27, 27, 27}, 4), WaveSum::EXACT);
    // The strongest waves have a tenth of the mesh's frequency, and their aliases fall by that
    // ratio with each order; the shorter waves that dominate later fall by a quarter.
    double limit = 0.05;
    for (int32_t order = 3; order <= 8; order++, limit /= 4) {
        const Result got = Engine(ctx, s, mesh_options(2.5, {27, 28, 30}, order)).compute();
        SCOPED_TRACE(order);
        exact.expect(got, limit);
    }
}

TEST_P(Pme, MadelungConstantOfRockSalt)
{
    System s(cube(2.4f));
    for (int k = 0; k < 512; k++) {
        const int x = k % 8, y = k / 8 % 8, z = k / 64;
        s.add(narrow({0.3 * x + 0.11, 0.3 * y - 0.7, 0.3 * z}), (x + y + z) % 2 ? -1 : 1);
    }
    const Result got = full_ewald(s, 1.1, 40);
    const double expected = -1.747564594633 * 256 * COULOMB / 0.3;
    // All pairs at one distance round alike, and their terms are ten times the sum.
    EXPECT_NEAR(total_energy(got) / expected, 1, 1e-5);
    // The energy goes as one over the length.
    for (int k = 0; k < TERN_COMPONENTS; k++)
        EXPECT_NEAR(got.energies.virial[k] / expected, k <= TERN_ZZ ? -1.0 / 6 : 0, 1e-5);
    for (tern_vec3 f : got.f)
        ASSERT_LT(length(widen(f)), 5e-5 * COULOMB / 0.09); // of one neighbour's force
}

TEST_P(Pme, LoneIonInItsBackground)
{
    System s(cube(2));
    s.add({0.3f, 1.234f, -0.5f}, 2);
    const double wigner = -2.837297479 * 4 * COULOMB / (2 * 2);
    for (double cutoff : {0.8, 1.0}) {
        const Result got = full_ewald(s, cutoff, 48);
        EXPECT_NEAR(total_energy(got) / wigner, 1, 1e-5); // the self energy is four times this
        EXPECT_NEAR(got.energies.virial[TERN_YY] / wigner, -1.0 / 6, 1e-5);
    }
}

// Only if pairs, exclusions, self terms and the mesh all agree on the split.
TEST_P(Pme, TheSumDoesNotDependOnTheSplit)
{
    System s = liquid(11, dodecahedron(2.2f), 200);
    s.c6 = s.c12 = std::vector<float>(s.c6.size());
    for (int32_t atom = 0; atom < 50; atom++)
        s.exclude(atom, atom + 100);
    const Result a = full_ewald(s, 0.8, 54), b = full_ewald(s, 1.09, 40);
    // Parts of 2e4 kJ/mol in single precision; the fit errs by 1e-3 kJ/(mol nm) per pair.
    EXPECT_NEAR(total_energy(a), total_energy(b), 0.05);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        EXPECT_NEAR(a.energies.virial[k], b.energies.virial[k], 0.05);
    for (int32_t i = 0; i < s.size(); i++)
        ASSERT_LT(length(between(a.f[i], b.f[i])), 0.05) << i;
}

// On a mesh so coarse that its highest waves count. Over steps of 0.004, the energy's rounding
// of 1e-6 leaves 2e-4 of the energy, and its third derivative about as much.
TEST_P(Pme, ForcesAndVirialAreDerivativesOfTheEnergy)
{
    const System s = plasma(12, {2, 0.5f, -0.6f, 2.1f, 0.7f, 1.9f}, 12);
    for (int32_t order : {4, 5}) {
        Engine engine(ctx, s, mesh_options(3, {10, 12, 8}, order));
        const Result at = engine.compute();
        expect_derivatives(s, at, 5e-4 * total_energy(at), [&](const System &other) {
            engine.load(other);
            return total_energy(engine.compute());
        });
    }
}

TEST_P(Pme, FollowsEachPartOfTheBox)
{
    using T = tern_triangular;
    System s = plasma(13, {2, 0.5f, -0.6f, 2.1f, 0.7f, 1.9f}, 100);
    const tern_pme_options o = mesh_options(2.5, {16, 18, 20}, 4);
    Engine engine(ctx, s, o);
    Result before = engine.compute();
    for (float T::*part : {&T::xx, &T::yy, &T::zz, &T::yx, &T::zx, &T::zy}) {
        s.box.*part += 0.01f;
        engine.load(s);
        const Result after = engine.compute(0), fresh = Engine(ctx, s, o).compute();
        EXPECT_FALSE(same_forces(after, before));
        EXPECT_TRUE(same_forces(after, fresh));
        EXPECT_TRUE(same_energies(before = engine.compute(), fresh));
    }
}

TEST_P(Pme, ThreadsChangeNoBits)
{
    const System s = plasma(14, dodecahedron(3), 700);
    for (const auto &o : {mesh_options(3, {70, 15, 21}, 4), mesh_options(3, {6, 20, 18}, 6)}) {
        const Result expected = Engine(ctx, s, o).compute();
        for (int threads : {1, 3, 7}) {
            with_context(TERN_SIMD_AUTO, threads, [&](tern_context *context) {
                const Result got = Engine(context, s, o).compute();
                EXPECT_TRUE(same_forces(got, expected) && same_energies(got, expected)) << threads;
            });
        }
    }
}

tern_status step_with_the_mesh_aside(void *data)
{
    Engine &e = *static_cast<Engine *>(data);
    check(e.ctx, tern_workspace_set_positions(e.workspace, e.x));
    check(e.ctx, tern_branch_open(e.ctx, 0));
    check(e.ctx, tern_pme_compute(e.pme, TERN_COMPUTE_ENERGY));
    check(e.ctx, tern_branch_close(e.ctx));
    check(e.ctx, tern_nbnxm_compute(e.nbnxm, TERN_COMPUTE_ENERGY));
    return tern_branch_join(e.ctx);
}

TEST_P(Pme, AGraphWithABranchFollowsAtomsAndBox)
{
    Random random(15);
    System s = liquid(16, octahedron(2.5f), 400);
    const tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, 0.9, 1.0);
    Engine engine(ctx, s, o);
    engine.add_mesh(mesh_options(o.model.split.coefficient, {20, 21, 23}, 4));
    Owned<tern_graph> graph(tern_graph_destroy);
    ok(tern_graph_create(ctx, step_with_the_mesh_aside, &engine, graph.out()));
    for (int step = 0; step < 3; step++) {
        s.shake(random, 0.005);
        s.deform(cube(1.002f));
        engine.upload(s);
        ok(tern_graph_launch(graph));
        const Result replayed = engine.collect(), direct = engine.compute();
        EXPECT_TRUE(same_forces(replayed, direct) && same_energies(replayed, direct));
        Engine fresh(ctx, s, o);
        fresh.add_mesh(mesh_options(o.model.split.coefficient, {20, 21, 23}, 4));
        EXPECT_NEAR(replayed.energies.terms[TERN_TERM_MESH] /
                        fresh.compute().energies.terms[TERN_TERM_MESH],
                    1, ROUNDING);
    }
}

TEST_P(Pme, FastSizesAreCloseAndSmooth)
{
    for (int32_t size = 3; size <= 4096; size++) {
        const int32_t fast = tern_pme_fast_size(ctx, size);
        ASSERT_TRUE(fast >= size && fast <= std::min(4096, size + size / 7 + 1)) << size;
        int32_t rest = fast;
        for (int32_t factor = 2; factor <= 7; factor++)
            while (rest % factor == 0)
                rest /= factor;
        ASSERT_EQ(rest, 1) << size;
    }
}

TEST_P(Pme, RejectsBadOptions)
{
    Engine e(ctx, plasma(17, cube(2), 10));
    const auto create = [&](const tern_pme_options &o) {
        return tern_pme_create(e.workspace, &o, e.pme.out());
    };
    for (double beta : {0.0, -1.0, double(NAN), 1e4})
        EXPECT_TRUE(
            fails(create(mesh_options(beta, {8, 8, 8}, 4)), TERN_ERR_ARGUMENT, "coefficient"));
    for (int32_t order : {2, 9})
        EXPECT_TRUE(
            fails(create(mesh_options(3, {9, 9, 9}, order)), TERN_ERR_UNSUPPORTED, "3 to 8"));
    for (int32_t size : {-1, 3, 4097})
        EXPECT_TRUE(
            fails(create(mesh_options(3, {8, 8, size}, 4)), TERN_ERR_ARGUMENT, "4 to 4096"));
    EXPECT_TRUE(fails(create(mesh_options(3, {1024, 1024, 1024}, 4)), TERN_ERR_ARGUMENT, "2^30"));
    tern_pme_options o = mesh_options(3, {8, 8, 8}, 4);
    o.epsilon_r = -1;
    EXPECT_TRUE(fails(create(o), TERN_ERR_ARGUMENT, "permittivity"));
    o.struct_size += 8;
    EXPECT_TRUE(fails(create(o), TERN_ERR_ARGUMENT, "struct_size"));
    EXPECT_TRUE(
        fails(tern_pme_create(e.workspace, nullptr, e.pme.out()), TERN_ERR_ARGUMENT, "NULL"));
    EXPECT_EQ(tern_pme_create(nullptr, &o, e.pme.out()), TERN_ERR_ARGUMENT);
    EXPECT_FALSE(e.pme);
}

TEST_P(Pme, ForcesOutOfRangeAreAFault)
{
    System s = plasma(18, cube(2), 10);
    s.q[0] = s.q[1] = 1e6f;
    Engine engine(ctx, s, mesh_options(3, {16, 16, 16}, 4));
    ok(tern_pme_compute(engine.pme, 0));
    EXPECT_TRUE(fails(tern_context_wait(ctx), TERN_ERR_UNSTABLE, "force"));
}

ON_BOTH_BACKENDS(Pme);

} // namespace
