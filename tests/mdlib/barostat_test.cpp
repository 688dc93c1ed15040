#include <tern/barostat.h>

#include "mdlib/statistics.h"
#include "support/module.h"

namespace
{

using namespace geometry;

constexpr double BAR = 1e3 / 6.02214076e23 / 1e-27 / 1e5; // per kJ/(mol nm^3)

// A barostat that scales its cell.
struct Vessel {
    tern_context *ctx;
    Cell pbc;
    Owned<tern_barostat> barostat{tern_barostat_destroy};
    Buffer<tern_stress> stress;
    Buffer<tern_barostat_state> state;
    double volume = 0;

    Vessel(tern_context *context, const tern_triangular &box, tern_piston piston, double interval)
        : ctx(context), pbc(ctx, &box), stress(ctx, 1), state(ctx, 1)
    {
        const tern_barostat_options options = {sizeof options, interval, 11, piston};
        check(ctx, tern_barostat_create(pbc, &options, barostat.out()));
        measure();
    }
    void measure()
    {
        tern_triangular box;
        check(ctx, tern_pbc_get_box(pbc, &box));
        volume = double(box.xx) * box.yy * box.zz;
    }
    // Applies the barostat at this pressure and these traces, and leaves a fault raised.
    void apply(int64_t step, double pressure, double kinetic = 0, double virial = 0)
    {
        stress.write({{{kinetic / 2, kinetic / 4, kinetic / 4, 1, 2, 3},
                       {virial / 4, virial / 4, virial / 2, 3, 2, 1},
                       {pressure, pressure, pressure, 0, 0, 0}}});
        check(ctx, tern_barostat_apply(barostat, {nullptr, step}, stress, state));
        check(ctx, tern_pbc_scale(pbc, &state.get()->positions));
        measure();
    }
    tern_barostat_state last() const
    {
        return state.read()[0];
    }
};

bool is_uniform(const tern_triangular &m, float factor)
{
    return m.xx == factor && m.yy == factor && m.zz == factor && !m.yx && !m.zx && !m.zy;
}

class Barostat : public ModuleTest
{
};

TEST_P(Barostat, BerendsenFollowsItsFormula)
{
    Vessel vessel(ctx, BOXES[2],
                  {TERN_BAROSTAT_BERENDSEN, {100}, {4e-5}, 2, 300, TERN_COUPLING_ISOTROPIC}, 0.5);
    vessel.stress.write({{{}, {}, {100, 400, 700, 50, 60, 70}}});
    ok(tern_barostat_apply(vessel.barostat, {}, vessel.stress, vessel.state));
    const tern_barostat_state s = vessel.last();
    EXPECT_TRUE(is_uniform(s.positions, 1.001f));
    EXPECT_TRUE(is_uniform(s.velocities, 1));
    EXPECT_TRUE(is_uniform(s.drag, 0));
}

TEST_P(Barostat, CRescaleSamplesTheVolumesOfAnIdealGas)
{
    // The volume has a gamma distribution of shape N + 1. The samples suffice to tell that from N.
    const double atoms = 49, thermal = BOLTZMANN * 300 * BAR, pressure = 20, rate = 0.08;
    const double unit = thermal / pressure;
    Vessel vessel(
        ctx, {4.7f, 0, 0, 4.7f, 0, 4.7f},
        {TERN_BAROSTAT_C_RESCALE, {pressure}, {1 / pressure}, 1, 300, TERN_COUPLING_ISOTROPIC},
        rate);
    std::vector<double> samples;
    for (int step = 0; step < 30000; step++) {
        vessel.apply(step, atoms * thermal / vessel.volume);
        samples.push_back(vessel.volume / unit);
    }
    ok(tern_context_wait(ctx));
    // Samples decorrelate in 2 / rate steps, which makes 1200 independent ones.
    const double count = double(samples.size()) * rate / 2, shape = atoms + 1;
    EXPECT_NEAR(mean(samples), shape, SIGMAS * std::sqrt(shape / count));
    EXPECT_NEAR(covariance(samples) / shape, 1, SIGMAS * std::sqrt((1 + 6 / shape) / count));
}

TEST_P(Barostat, FirstOrderBathsAccountForTheirWork)
{
    for (tern_barostat_kind kind : {TERN_BAROSTAT_BERENDSEN, TERN_BAROSTAT_C_RESCALE}) {
        Vessel vessel(ctx, BOXES[0], {kind, {1}, {4.5e-5}, 5, 300, TERN_COUPLING_ISOTROPIC}, 0.02);
        // A potential that goes as the length cubed has a virial of 3/2 of itself.
        double kinetic = 3000, potential = -500, change = 0;
        for (int step = 0; step < 10; step++) {
            vessel.apply(step, 2000, kinetic, 1.5 * potential);
            const tern_barostat_state s = vessel.last();
            const double slowing = kind == TERN_BAROSTAT_C_RESCALE ? 1.0 / s.positions.xx : 1;
            EXPECT_TRUE(is_uniform(s.velocities, float(slowing)));
            kinetic *= slowing * slowing, potential *= std::pow(s.positions.xx, 3);
            change = kinetic + potential - 2500;
        }
        // The account is of first order in strains of about 3e-4, three times over.
        EXPECT_NEAR(vessel.last().energy, -change, 10 * 3 * 3500 * 3e-4 * 3e-4);
        EXPECT_GT(std::fabs(change), 1);
    }
}

TEST_P(Barostat, ParrinelloRahmanOscillatesWithItsTimeConstantAndKeepsItsEnergy)
{
    const double compressibility = 4.5e-5, period = 2, interval = 0.002, rest = 27.1;
    Vessel vessel(ctx, {3, 0, 0, 3, 0, 3},
                  {TERN_BAROSTAT_PARRINELLO_RAHMAN,
                   {50},
                   {compressibility},
                   period,
                   0,
                   TERN_COUPLING_ISOTROPIC},
                  interval);
    const auto strain = [&] { return vessel.volume / rest - 1; };
    const auto enthalpy = [&] { return 0.5 * rest * strain() * strain() / compressibility / BAR; };
    const double start = strain(), energy = enthalpy();
    for (int step = 1; step <= 1000; step++) {
        vessel.apply(step, 50 - strain() / compressibility);
        if (step % 125)
            continue;
        // Half a step is a phase of 0.003, and the strain of 0.004 makes the motion anharmonic.
        const tern_barostat_state s = vessel.last();
        EXPECT_NEAR(strain() / start, std::cos(2 * PI * step * interval / period), 0.02);
        EXPECT_NEAR(enthalpy() + s.energy, energy, 0.02 * energy);
        EXPECT_NEAR(s.drag.xx, s.positions.xx - 1, 6e-8); // the rounding of a float near 1
        EXPECT_TRUE(is_uniform(s.velocities, 1));
    }
}

TEST_P(Barostat, ParrinelloRahmanKeepsATriclinicShape)
{
    const tern_triangular &box = BOXES[2];
    Vessel vessel(ctx, box,
                  {TERN_BAROSTAT_PARRINELLO_RAHMAN, {1}, {4.5e-5}, 2, 0, TERN_COUPLING_ISOTROPIC},
                  0.02);
    vessel.apply(0, 1);
    EXPECT_TRUE(is_uniform(vessel.last().positions, 1));
    vessel.apply(1, 500);
    const tern_barostat_state s = vessel.last();
    EXPECT_GT(s.positions.xx, 1);
    EXPECT_TRUE(is_uniform(s.positions, s.positions.xx));
    EXPECT_DOUBLE_EQ(s.box_velocity[1] / box.yy, s.box_velocity[0] / box.xx);
    EXPECT_DOUBLE_EQ(s.box_velocity[2] / box.zz, s.box_velocity[0] / box.xx);
}

TEST_P(Barostat, HoldsWhatIsIncompressible)
{
    for (tern_barostat_kind kind :
         {TERN_BAROSTAT_BERENDSEN, TERN_BAROSTAT_C_RESCALE, TERN_BAROSTAT_PARRINELLO_RAHMAN}) {
        for (tern_coupling coupling :
             {TERN_COUPLING_SEMI_ISOTROPIC, TERN_COUPLING_SURFACE_TENSION}) {
            Vessel vessel(ctx, BOXES[0], {kind, {1, 0, 1}, {0, 0, 4.5e-5}, 1, 300, coupling}, 0.1);
            vessel.apply(0, 3000);
            const tern_triangular m = vessel.last().positions;
            EXPECT_TRUE(m.xx == 1 && m.yy == 1 && m.zz > 1 && m.yx == 0 && m.zx == 0 && m.zy == 0);
        }
    }
}

TEST_P(Barostat, SemiIsotropicNoiseSharesTheVarianceOfTheVolume)
{
    const int count = 2000;
    const tern_piston piston = {TERN_BAROSTAT_C_RESCALE,     {1, 0, 1}, {4.5e-5, 0, 4.5e-5}, 1, 300,
                                TERN_COUPLING_SEMI_ISOTROPIC};
    Vessel vessel(ctx, BOXES[0], piston, 0.01);
    std::vector<double> area, height;
    for (int step = 0; step < count; step++) {
        vessel.apply(step, 1);
        const tern_triangular m = vessel.last().positions;
        area.push_back(std::log(double(m.xx) * m.yy) * std::sqrt(vessel.volume));
        height.push_back(std::log(double(m.zz)) * std::sqrt(vessel.volume));
    }
    const double variance = 2 * BOLTZMANN * 300 * BAR * 4.5e-5 * 0.01;
    EXPECT_NEAR(covariance(area) / (variance * 2 / 3), 1, SIGMAS * std::sqrt(2.0 / count));
    EXPECT_NEAR(covariance(height) / (variance / 3), 1, SIGMAS * std::sqrt(2.0 / count));
}

TEST_P(Barostat, RefusesALargeChangeAndKeepsItsState)
{
    for (tern_barostat_kind kind :
         {TERN_BAROSTAT_BERENDSEN, TERN_BAROSTAT_C_RESCALE, TERN_BAROSTAT_PARRINELLO_RAHMAN}) {
        for (double pressure : {1e7, -1e7, double(NAN)}) {
            Vessel vessel(ctx, BOXES[0], {kind, {1}, {4.5e-5}, 1, 300, TERN_COUPLING_ISOTROPIC},
                          0.1);
            vessel.apply(0, pressure, 1, pressure);
            EXPECT_TRUE(faulted("over 10%"));
            EXPECT_TRUE(is_uniform(vessel.last().positions, 1));
            EXPECT_EQ(vessel.last().box_velocity[0], 0);
            EXPECT_EQ(vessel.last().energy, 0);
        }
    }
}

TEST_P(Barostat, RejectsBadArguments)
{
    const Cell pbc(ctx, BOXES);
    Owned<tern_barostat> barostat(tern_barostat_destroy);
    const auto create = [&](tern_piston piston) {
        const tern_barostat_options options = {sizeof options, 0.1, 0, piston};
        return tern_barostat_create(pbc, &options, barostat.out());
    };
    EXPECT_TRUE(rejected(create({TERN_BAROSTAT_NONE, {1}, {1e-5}, 1, 300, TERN_COUPLING_ISOTROPIC}),
                         "kind 0"));
    EXPECT_TRUE(
        rejected(create({TERN_BAROSTAT_C_RESCALE, {1}, {1e-5}, 0, 300, TERN_COUPLING_ISOTROPIC}),
                 "time constant (0 ps)"));
    EXPECT_TRUE(
        rejected(create({TERN_BAROSTAT_C_RESCALE, {1}, {-1}, 1, 300, TERN_COUPLING_ISOTROPIC}),
                 "compressibility (-1)"));
    EXPECT_TRUE(
        rejected(create({TERN_BAROSTAT_C_RESCALE, {NAN}, {1e-5}, 1, 300, TERN_COUPLING_ISOTROPIC}),
                 "finite"));
    EXPECT_TRUE(
        failed(create({TERN_BAROSTAT_C_RESCALE, {1}, {1e-5}, 1, 300, TERN_COUPLING_ANISOTROPIC}),
               TERN_ERR_UNSUPPORTED, "pcoupltype"));
    ok(create({TERN_BAROSTAT_C_RESCALE, {1}, {1e-5}, 1, 300, TERN_COUPLING_ISOTROPIC}));
    EXPECT_TRUE(rejected(tern_barostat_apply(barostat, {}, nullptr, nullptr), "NULL"));
}

ON_BOTH_BACKENDS(Barostat);

} // namespace
