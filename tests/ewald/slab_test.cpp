// With the slab correction, nothing may depend on the vacuum between the images.
#include "support/ewald_reference.h"

using namespace pairs;

namespace
{

class Slab : public PairTest
{
protected:
    // Pairs, mesh and correction in a box of some height, converged to 1e-7.
    Result converged(System s, int32_t height, uint32_t flags = TERN_COMPUTE_ENERGY)
    {
        s.box.zz = float(height);
        tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, 0.99, 0, 0, 1e-7);
        o.model.epsilon_r = 2;
        tern_pme_options mesh = mesh_options(o.model.split.coefficient, {32, 32, 16 * height}, 8);
        mesh.epsilon_r = 2;
        Engine engine(ctx, s, o);
        engine.add_mesh(mesh);
        Owned<tern_slab> slab(tern_slab_destroy);
        ok(tern_slab_create(engine.workspace, 2, s.exclusions.size() / 2, s.exclusions.data(),
                            slab.out()));
        // A step leaves nothing behind for the next.
        ok(tern_slab_compute(slab, 0));
        engine.collect();
        ok(tern_slab_compute(slab, flags));
        return engine.compute(flags);
    }

    // Forces of some 100 kJ/(mol nm) and energies of some 1000 kJ/mol, each to 1e-5 or 1e-4.
    static void expect_same(const Result &a, const Result &b)
    {
        const auto energy = [](const Result &r) {
            return r.energies.terms[TERN_TERM_COULOMB] + r.energies.terms[TERN_TERM_MESH];
        };
        EXPECT_NEAR(energy(a), energy(b), 0.01);
        for (int k = 0; k < TERN_COMPONENTS; k++)
            EXPECT_NEAR(a.energies.virial[k], b.energies.virial[k], 0.01) << k;
        for (size_t i = 0; i < a.f.size(); i++)
            ASSERT_LT(length(between(a.f[i], b.f[i])), 0.02) << i;
    }
};

// A layer of neutral pairs, from 0.5 to 1.7 nm above the cell's face.
System dipoles(uint32_t seed)
{
    Random random(seed);
    System s(brick(2, 2, 6));
    for (int k = 0; k < 16; k++) {
        const tern_vec3 at = narrow({0.5 * (k % 4), 0.5 * int(k / 4), random.uniform(0.5, 1.5)});
        s.add(at, -0.8);
        s.add(moved(at, {random.uniform(-0.1, 0.1), 0, 0.2}), 0.8);
        s.exclude(2 * k + 1, 2 * k);
    }
    return s;
}

TEST_P(Slab, TheVacuumDoesNotMatterWhateverTheNetCharge)
{
    System s = dipoles(1);
    for (int ions = 0; ions < 2; ions++) {
        const Result thin = converged(s, 6);
        expect_same(thin, converged(s, 9));
        EXPECT_TRUE(same_forces(converged(s, 6, 0), thin));
        s.add({0.25f, 0.25f, 1.2f}, 2);
    }
}

// The central difference of E / (1 + h) errs by h^2 E, and the energy is about 1000 kJ/mol.
TEST_P(Slab, ForcesAndVirialAreDerivativesOfTheEnergy)
{
    System s = dipoles(2);
    s.add({0.25f, 0.25f, 1.2f}, 2);
    const auto correction = [&](const System &system) {
        Engine engine(ctx, system);
        Owned<tern_slab> slab(tern_slab_destroy);
        ok(tern_slab_create(engine.workspace, 1, 0, nullptr, slab.out()));
        engine.load(system);
        ok(tern_slab_compute(slab, TERN_COMPUTE_ENERGY));
        return engine.collect();
    };
    expect_derivatives(s, correction(s), 0.05, [&](const System &other) {
        return correction(other).energies.terms[TERN_TERM_MESH];
    });
}

// Far apart, two lattices of charges attract each other as uniform sheets do.
TEST_P(Slab, SheetsHaveTheForceOfACapacitor)
{
    System s(brick(2, 2, 12));
    s.add({1, 1, 1}, 1);
    s.add({1, 1, 6}, -1);
    const Result got = converged(s, 12);
    const double force = 2 * PI * (COULOMB / 2) / 4;
    EXPECT_NEAR(got.f[0].z, force, 2e-5 * force);
    EXPECT_NEAR(got.f[1].z, -force, 2e-5 * force);
}

TEST_P(Slab, SmallMoleculesMayCrossTheFace)
{
    System s = dipoles(2);
    const Result inside = converged(s, 6);
    for (tern_vec3 &x : s.x)
        x.z -= 1.1f;
    expect_same(converged(s, 6), inside);
}

TEST_P(Slab, RejectsBadInput)
{
    Engine e(ctx, dipoles(3));
    Owned<tern_slab> slab(tern_slab_destroy);
    const int32_t pair[] = {0, 32};
    EXPECT_TRUE(fails(tern_slab_create(e.workspace, -1, 0, nullptr, slab.out()), TERN_ERR_ARGUMENT,
                      "permittivity"));
    EXPECT_TRUE(
        fails(tern_slab_create(e.workspace, 1, 1, pair, slab.out()), TERN_ERR_ARGUMENT, "atom 32"));
}

ON_BOTH_BACKENDS(Slab);

} // namespace
