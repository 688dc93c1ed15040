#include <tern/thermostat.h>

#include "mdlib/statistics.h"
#include "support/module.h"

namespace
{

using Values = std::vector<double>;

// A thermostat on groups that have nothing but a kinetic energy.
struct Baths {
    tern_context *ctx;
    Owned<tern_thermostat> thermostat{tern_thermostat_destroy};
    Buffer<tern_sum> sums;
    Buffer<tern_thermostat_state> state;

    Baths(tern_context *context, tern_thermostat_kind kind, const std::vector<tern_bath> &baths,
          uint64_t seed = 1, int chain_length = 0)
        : ctx(context), sums(ctx, baths.size() * TERN_COMPONENTS), state(ctx, 1)
    {
        const tern_thermostat_options options = {sizeof options,        0.1,         seed, kind,
                                                 int32_t(baths.size()), chain_length};
        check(ctx, tern_thermostat_create(ctx, &options, baths.data(), thermostat.out()));
    }
    // Returns the kinetic energies after scaling.
    Values apply(Values kinetic, tern_step step)
    {
        std::vector<tern_sum> tensors;
        for (double energy : kinetic)
            for (double share : {0.5, 0.3, 0.2, 0.1, 0.1, 0.1})
                tensors.push_back(std::llround(share * energy * TERN_SUM_SCALE));
        sums.write(tensors);
        check(ctx, tern_thermostat_apply(thermostat, step, sums, state));
        const tern_thermostat_state s = state.read()[0];
        for (size_t g = 0; g < kinetic.size(); g++)
            kinetic[g] *= double(s.scales[g]) * s.scales[g];
        return kinetic;
    }
};

double mean_energy(const tern_bath &bath)
{
    return 0.5 * bath.degrees_of_freedom * BOLTZMANN * bath.temperature;
}

class Thermostat : public ModuleTest
{
};

TEST_P(Thermostat, BerendsenRelaxesWithinItsLimits)
{
    const tern_bath bath = {3000, 300, 0.5};
    Baths baths(ctx, TERN_THERMOSTAT_BERENDSEN, {bath, bath, {3000, 0, 0.1}});
    const Values after = baths.apply({3000, 10, 3000}, {});
    // The factor is a float, which is 1.2e-7 in the energy.
    EXPECT_NEAR(after[0], 3000 + 0.1 / 0.5 * (mean_energy(bath) - 3000), 3000 * 2e-7);
    EXPECT_NEAR(after[1], 10 * 1.25 * 1.25, 10 * 2e-7);
    EXPECT_NEAR(after[2], 3000 * 0.8 * 0.8, 3000 * 2e-7);
}

TEST_P(Thermostat, LeavesUncoupledGroupsAlone)
{
    for (tern_thermostat_kind kind :
         {TERN_THERMOSTAT_NONE, TERN_THERMOSTAT_BERENDSEN, TERN_THERMOSTAT_V_RESCALE}) {
        const double idle = kind == TERN_THERMOSTAT_NONE        ? 1
                            : kind == TERN_THERMOSTAT_BERENDSEN ? 0
                                                                : -1;
        Baths baths(ctx, kind, {{30, 300, -1}, {0, 300, 1}, {30, 300, 1}, {30, 300, idle}});
        const Values kinetic = {5, 5, 0, 5};
        EXPECT_EQ(baths.apply(kinetic, {}), kinetic);
        EXPECT_EQ(baths.state.read()[0].scales[2], 1);
    }
}

TEST_P(Thermostat, VRescaleSamplesTheCanonicalDistribution)
{
    for (double degrees : {1.0, 2.0, 2.5, 3.0, 30.0, 1e5}) {
        SCOPED_TRACE(degrees);
        const tern_bath bath = {degrees, 3000, degrees == 3 ? 0 : 0.1};
        const double memory = bath.time_constant > 0 ? std::exp(-1.0) : 0;
        Baths baths(ctx, TERN_THERMOSTAT_V_RESCALE, std::vector(TERN_MAX_GROUPS, bath));
        Values kinetic(TERN_MAX_GROUPS, mean_energy(bath)), samples;
        for (int step = -10; step < 150; step++) {
            kinetic = baths.apply(kinetic, {nullptr, step});
            for (double &energy : kinetic) {
                if (step >= 0)
                    samples.push_back(energy / mean_energy(bath));
                energy = std::max(energy, 1e-4); // the sums cannot tell less from zero
            }
        }
        // A gamma distribution: its variance is 2 / degrees and its excess kurtosis 12 / degrees.
        const double variance = 2 / degrees,
                     count = double(samples.size()) * (1 - memory) / (1 + memory);
        const double relative = SIGMAS * std::sqrt((2 + 12 / degrees) / count);
        EXPECT_NEAR(mean(samples), 1, SIGMAS * std::sqrt(variance / count));
        EXPECT_NEAR(covariance(samples) / variance, 1, relative);
        EXPECT_NEAR(covariance(samples, TERN_MAX_GROUPS) / variance, memory, relative);
        EXPECT_NEAR(covariance(samples, 1) / variance, 0,
                    SIGMAS / std::sqrt(count)); // between groups
    }
}

TEST_P(Thermostat, HeatBalancesTheKineticEnergy)
{
    for (tern_thermostat_kind kind : {TERN_THERMOSTAT_BERENDSEN, TERN_THERMOSTAT_V_RESCALE}) {
        Baths baths(ctx, kind, {{300, 300, 1}, {600, 100, 0.3}});
        Values kinetic = {100, 900};
        for (int step = 0; step < 20; step++)
            kinetic = baths.apply(kinetic, {nullptr, step});
        // Each step rounds three sums to 1e-6.
        EXPECT_NEAR(kinetic[0] + baths.state.read()[0].heat[0], 100, 2e-5);
        EXPECT_NEAR(kinetic[1] + baths.state.read()[0].heat[1], 900, 2e-5);
    }
}

TEST_P(Thermostat, NoiseDependsOnSeedAndStepAlone)
{
    const auto draw = [&](uint64_t seed, tern_step step) {
        return Baths(ctx, TERN_THERMOSTAT_V_RESCALE, {{30, 300, 1}}, seed).apply({40}, step);
    };
    const Buffer<int64_t> counter(ctx, std::vector<int64_t>{5});
    const Values first = draw(1, {nullptr, 7});
    EXPECT_EQ(draw(1, {counter, 2}), first);
    for (int64_t change : {int64_t(1), int64_t(1) << 32}) {
        EXPECT_NE(draw(1, {nullptr, 7 + change}), first);
        EXPECT_NE(draw(1 + change, {nullptr, 7}), first);
    }
}

TEST_P(Thermostat, AReplayedGraphSeesTheCounter)
{
    Baths baths(ctx, TERN_THERMOSTAT_V_RESCALE, {{30, 300, 1}});
    baths.apply({40}, {nullptr, 2});
    const float expected = baths.state.read()[0].scales[0];
    const Buffer<int64_t> counter(ctx, 1), next(ctx, std::vector<int64_t>{2});
    repeat(2, true, [&] {
        ok(tern_thermostat_apply(baths.thermostat, {counter, 0}, baths.sums, baths.state));
        return tern_copy(ctx, counter, next, sizeof(int64_t));
    });
    EXPECT_EQ(baths.state.read()[0].scales[0], expected);
}

TEST_P(Thermostat, NoseHooverChainsConserveTheirEnergy)
{
    const tern_bath bath = {300, 300, 1};
    Baths baths(ctx, TERN_THERMOSTAT_NOSE_HOOVER, {bath, {300, 300, -1}}, 1, 4);
    const double start = 1.5 * mean_energy(bath);
    Values kinetic = {start, start}, history;
    for (int step = 0; step < 400; step++) {
        kinetic = baths.apply(kinetic, {nullptr, step});
        history.push_back(kinetic[0]);
    }
    EXPECT_NEAR(kinetic[0] + baths.state.read()[0].heat[0], start, 1e-4 * start);
    EXPECT_NEAR(mean(history) / mean_energy(bath), 1, 0.02);
    EXPECT_EQ(kinetic[1], start);
}

TEST_P(Thermostat, AnnealsOnceOrPeriodically)
{
    const tern_bath bath = {300, 50, 1e-9}; // without memory, the noise is sqrt(kT)
    const double times[] = {0, 2, 3}, temperatures[] = {100, 300, 200};
    const tern_annealing courses[] = {
        {3, false, times, temperatures}, {3, true, times, temperatures}, {}};
    Baths baths(ctx, TERN_THERMOSTAT_NONE, {bath, bath, bath});
    ok(tern_thermostat_anneal(baths.thermostat, courses, 0.5, 0.25));
    const Buffer<tern_friction> friction(ctx, 3);
    const double cases[][4] = {
        {0, 150, 150, 50}, {8, 250, 250, 50}, {10, 200, 100, 50}, {26, 200, 200, 50}};
    for (const auto &expected : cases) {
        ok(tern_thermostat_friction(baths.thermostat, {nullptr, int64_t(expected[0])}, friction));
        for (size_t g = 0; g < 3; g++)
            EXPECT_NEAR(std::pow(friction.read()[g].noise, 2) / BOLTZMANN, expected[g + 1], 1e-3);
    }
    const tern_annealing backwards[] = {{}, {}, {3, false, temperatures, times}};
    EXPECT_TRUE(
        rejected(tern_thermostat_anneal(baths.thermostat, backwards, 0, 1), "annealing-time"));
}

TEST_P(Thermostat, RejectsBadArguments)
{
    Owned<tern_thermostat> thermostat(tern_thermostat_destroy);
    const auto create = [&](double interval, int kind, int groups, tern_bath bath) {
        const tern_thermostat_options options = {
            sizeof options, interval, 0, tern_thermostat_kind(kind), groups, 0};
        return tern_thermostat_create(ctx, &options, &bath, thermostat.out());
    };
    EXPECT_TRUE(rejected(create(0, 2, 1, {3, 300, 1}), "interval"));
    EXPECT_TRUE(rejected(create(1, 4, 1, {3, 300, 1}), "kind 4"));
    EXPECT_TRUE(rejected(create(1, 2, 0, {3, 300, 1}), "1 to 256 baths"));
    EXPECT_TRUE(rejected(create(1, 2, 1, {3, -300, 1}), "-300 K"));
    EXPECT_TRUE(rejected(create(1, 2, 1, {NAN, 300, 1}), "bath 0"));
    ok(create(1, 2, 1, {3, 300, 1}));
    EXPECT_TRUE(rejected(tern_thermostat_apply(thermostat, {}, nullptr, nullptr), "NULL"));
}

ON_BOTH_BACKENDS(Thermostat);

} // namespace
