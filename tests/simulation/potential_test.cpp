#include <tern/potential.h>

#include "simulation/fixture.h"

namespace
{

class Potential : public SimulationTest
{
protected:
    Floats compute(tern_potential *with, const Floats &x, const tern_triangular *box = nullptr)
    {
        const Buffer<tern_vec3> positions(ctx, x), f(ctx, x.size());
        ok(tern_potential_compute(with, positions, box, f, &sums));
        return f.read();
    }
    tern_potential_options chosen = TERN_POTENTIAL_OPTIONS_INIT;
    tern_energies sums = {};
};

// The second input has virtual sites and most kinds of terms.
TEST_P(Potential, EqualsTheSimulationsForces)
{
    for (const char *path : {"examples/peptide/peptide.tpr", "tests/bonded/data/rare.tpr"}) {
        ok(tern_tpr_read(ctx, path, tpr.out()));
        input = *tern_tpr_input(tpr);
        ok(create());
        Owned<tern_potential> potential(tern_potential_destroy);
        ok(tern_potential_create(ctx, &input, &chosen, potential.out()));
        for (const int steps : {1, 2, 30}) {
            const State s = after(steps);
            const tern_observables o = observe();
            const double largest = distance(forces, Vecs(forces.size()));
            EXPECT_LT(distance(compute(potential, s.x, &s.box), widen(forces)), 1e-4 * largest);
            for (int term = 0; term < TERN_TERM_COUNT; term++)
                EXPECT_NEAR(sums.terms[term], o.terms[term], 0.01 + 1e-5 * std::abs(o.terms[term]));
        }
        sim.out();
    }
}

TEST_P(Potential, MissesNoPairAsAtomsAndTheBoxMove)
{
    settings.pair_model.coulomb = TERN_COULOMB_CUTOFF; // a missed pair then shows
    input.system.pairs = {nullptr,
                          0,
                          nullptr,
                          nullptr,
                          input.system.pairs.exclusion_count,
                          input.system.pairs.exclusions};
    input.system.bonded_count = 0;
    Owned<tern_potential> lazy(tern_potential_destroy), eager(tern_potential_destroy);
    ok(tern_potential_create(ctx, &input, &chosen, lazy.out()));
    chosen.skin = 0.0;
    ok(tern_potential_create(ctx, &input, &chosen, eager.out()));
    Floats x(input.x, input.x + input.system.atom_count);
    tern_triangular box = input.box;
    for (int round = 0; round < 12; round++) {
        const float s = round < 6 ? 1.0f : 0.99f;
        for (tern_vec3 &p : x)
            p = {s * (p.x + 0.03f * std::sin(p.y * 6.2831853f / box.yy)), s * p.y, s * p.z};
        box = {s * box.xx, s * box.yx, s * box.zx, s * box.yy, s * box.zy, s * box.zz};
        const Vecs expected = widen(compute(eager, x, &box));
        const Vecs found = widen(compute(lazy, x, &box));
        int wrong = 0;
        for (size_t i = 0; i < x.size(); i++)
            wrong += norm(found[i] - expected[i]) > 2.0 + 1e-3 * norm(expected[i]);
        // Rounding may put a pair or two on the other side of the cut-off.
        EXPECT_LE(wrong, 6) << round;
    }
    x[3].z = NAN;
    EXPECT_THROW(compute(lazy, x), std::runtime_error);
    EXPECT_TRUE(says("not finite"));
}

TEST_P(Potential, RefusesAField)
{
    Owned<tern_potential> potential(tern_potential_destroy);
    settings.field[2].amplitude = 1.0;
    EXPECT_EQ(tern_potential_create(ctx, &input, &chosen, potential.out()), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("electric-field"));
}

ON_BOTH_BACKENDS(Potential);

} // namespace
