// The dispersion correction against integrals over what the pairs leave out.
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

// The midpoint rule over all space, within the cut-off by r and beyond it by 1/r.
template <typename Function>
double over_space(Function function, double cutoff)
{
    constexpr int STEPS = 4000;
    double sum = 0;
    for (int k = 0; k < STEPS; k++) {
        const double t = (k + 0.5) / STEPS, near = cutoff * t, far = cutoff / t;
        sum += near * near * function(near) * cutoff + far * far * function(far) * far / t;
    }
    return 4 * PI * sum / STEPS;
}

struct Correction {
    double energy, virial;
};

// For a uniform fluid of the mean pair that is not excluded.
Correction integrate(const System &s, const tern_pair_model &m)
{
    const std::vector<Pair> excluded = s.excluded_pairs();
    double c6 = 0, c12 = 0, count = 0;
    for (int32_t a = 0; a < s.size(); a++) {
        for (int32_t b = a + 1; b < s.size(); b++) {
            if (std::binary_search(excluded.begin(), excluded.end(), Pair(a, b)))
                continue;
            c6 += s.c6[s.types[a] * s.type_count + s.types[b]] - mesh_c6(s, m.lj_mesh, a, b);
            if (m.dispersion & TERN_DISPERSION_REPULSION)
                c12 += s.c12[s.types[a] * s.type_count + s.types[b]];
            count++;
        }
    }
    // Constant below the switch, where the two powers would cancel badly.
    const auto lacking = [&](double r) {
        r = std::max(r, m.lj_switch);
        const double kept = c12 * modified_power(m, 12, r) - c6 * modified_power(m, 6, r);
        return (c12 * std::pow(r, -12) - c6 * std::pow(r, -6) - (r < m.lj_cutoff ? kept : 0)) /
               count;
    };
    const double n = s.size(), density = n / volume(s.box);
    const auto moment = [&](double r) { return r * slope(lacking, r); };
    return {n / 2 * (density * over_space(lacking, m.lj_cutoff) - lacking(0)),
            n / 2 * density * over_space(moment, m.lj_cutoff) / 6};
}

class Dispersion : public PairTest
{
protected:
    static void expect_correction(const Result &with, const Result &without, const System &s,
                                  const tern_pair_model &m)
    {
        const Correction all = integrate(s, m);
        const double energy = m.dispersion & TERN_DISPERSION_ENERGY ? all.energy : 0;
        const double virial = m.dispersion & TERN_DISPERSION_PRESSURE ? all.virial : 0;
        // The quadrature is good to 1e-6, and so is a fixed-point sum.
        EXPECT_NEAR(with.energies.terms[TERN_TERM_DISPERSION], energy,
                    2e-6 * (1 + std::fabs(energy)));
        for (int k = 0; k < TERN_COMPONENTS; k++)
            EXPECT_NEAR(with.energies.virial[k] - without.energies.virial[k],
                        k <= TERN_ZZ ? virial : 0, 2e-6 * (1 + std::fabs(virial)));
        EXPECT_TRUE(same_forces(with, without));
    }
};

TEST_P(Dispersion, EveryModifierAndFlag)
{
    System s = liquid(1, octahedron(2), 200);
    s.exclude_within(0.4);
    tern_nbnxm_options o = list_options(TERN_COULOMB_REACTION_FIELD, 0.8);
    o.model.lj_cutoff = 0.5; // short, so that repulsion counts
    o.model.lj_switch = 0.35;
    for (tern_modifier modifier : {TERN_MODIFIER_NONE, TERN_MODIFIER_SHIFT,
                                   TERN_MODIFIER_FORCE_SWITCH, TERN_MODIFIER_POTENTIAL_SWITCH}) {
        o.model.lj_modifier = modifier;
        o.model.dispersion = 0;
        const Result without = Engine(ctx, s, o).compute();
        for (o.model.dispersion = 0; o.model.dispersion < 8; o.model.dispersion++) {
            SCOPED_TRACE(testing::Message() << modifier << ", flags " << o.model.dispersion);
            expect_correction(Engine(ctx, s, o).compute(), without, s, o.model);
        }
    }
}

// The potential that a switch leaves out is continuous, so its virial follows by parts.
TEST_P(Dispersion, ANarrowSwitchHasThePressureOfItsEnergy)
{
    const System s = liquid(5, cube(2), 200);
    tern_nbnxm_options o = list_options(TERN_COULOMB_CUTOFF, 0.9);
    o.model.lj_modifier = TERN_MODIFIER_POTENTIAL_SWITCH;
    o.model.lj_switch = 0.88;
    const Result without = Engine(ctx, s, o).compute();
    o.model.dispersion = TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE;
    const Result with = Engine(ctx, s, o).compute();
    const double energy = with.energies.terms[TERN_TERM_DISPERSION];
    EXPECT_LT(energy, -0.1);
    EXPECT_NEAR(with.energies.virial[TERN_XX] - without.energies.virial[TERN_XX], -0.5 * energy,
                -1e-5 * energy);
}

TEST_P(Dispersion, ASwitchThatATableCannotResolveStaysExact)
{
    const System s = liquid(5, cube(2), 200);
    tern_nbnxm_options o = list_options(TERN_COULOMB_CUTOFF, 0.9);
    o.model.lj_modifier = TERN_MODIFIER_POTENTIAL_SWITCH;
    for (const double width : {0.02, 0.009, 0.002}) {
        o.model.lj_switch = 0.9 - width;
        o.model.dispersion = TERN_DISPERSION_PRESSURE;
        const double exact = Engine(ctx, s, o).compute().energies.virial[TERN_XX];
        o.model.dispersion |= TERN_DISPERSION_TABULATED;
        EXPECT_EQ(Engine(ctx, s, o).compute().energies.virial[TERN_XX] == exact, width < 0.01);
    }
}

TEST_P(Dispersion, TakesWhatAMeshLeaves)
{
    const System s = liquid(4, cube(2), 200);
    tern_nbnxm_options o = list_options(TERN_COULOMB_CUTOFF, 0.5);
    o.model.lj_switch = 0.35;
    o.model.lj_mesh = TERN_LJ_MESH_GEOMETRIC;
    const Result without = Engine(ctx, s, o).compute();
    o.model.dispersion = TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE;
    expect_correction(Engine(ctx, s, o).compute(), without, s, o.model);
}

TEST_P(Dispersion, FollowsTheVolume)
{
    System s = liquid(2, cube(2), 200);
    tern_nbnxm_options o = list_options(TERN_COULOMB_CUTOFF, 0.8);
    o.model.lj_switch = 0.5;
    Engine plain(ctx, s, o);
    o.model.dispersion = TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE;
    Engine corrected(ctx, s, o);
    s.deform(brick(1.1f, 1, 1.2f));
    plain.load(s);
    corrected.load(s);
    expect_correction(corrected.compute(), plain.compute(), s, o.model);
}

TEST_P(Dispersion, IsZeroWithoutPairs)
{
    tern_nbnxm_options o = TERN_NBNXM_OPTIONS_INIT;
    o.model.dispersion = TERN_DISPERSION_ENERGY;
    for (int count : {1, 5}) {
        System s = liquid(3, cube(2), count);
        s.exclude_within(2);
        EXPECT_EQ(Engine(ctx, s, o).compute().energies.terms[TERN_TERM_DISPERSION], 0);
    }
}

ON_BOTH_BACKENDS(Dispersion);

} // namespace
