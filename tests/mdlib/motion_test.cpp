#include <tern/motion.h>

#include "support/module.h"

namespace
{

using namespace geometry;

constexpr int GROUPS = 4;

// Drifting atoms. Group 2 is empty, group 3 has no mass, and some atoms are in none.
struct Gas {
    std::vector<float> masses;
    std::vector<uint8_t> group;
    Vecs speeds;
    Buffer<tern_vec3> v;
    Buffer<tern_sum> kinetic;
    Owned<tern_motion> motion{tern_motion_destroy};

    Gas(tern_context *ctx, size_t n, bool grouped)
        : v(ctx, n), kinetic(ctx, GROUPS * TERN_COMPONENTS)
    {
        Random random(n);
        for (size_t i = 0; i < n; i++) {
            const uint8_t choices[] = {0, 0, 1, 3, GROUPS, 255};
            group.push_back(grouped ? choices[random.below(6)] : 0);
            masses.push_back(group[i] == 3 ? 0 : random.single(1, 40));
            speeds.push_back((random.in_cube(-1, 1) + Vec(0.5, group[i] == 1, -0.2)).rounded());
        }
        v.write(narrow(speeds));
        const tern_groups groups = {GROUPS, nullptr, group.data()};
        check(ctx,
              tern_motion_create(ctx, n, masses.data(), grouped ? &groups : nullptr, motion.out()));
    }
};

class Motion : public ModuleTest
{
};

TEST_P(Motion, WritesEachGroupsKineticTensor)
{
    for (size_t n : {1, 65, 300, 2001}) {
        Gas gas(ctx, n, n % 2);
        std::vector<Tensor> expected(256);
        for (size_t i = 0; i < n; i++)
            add_outer(expected[gas.group[i]], gas.speeds[i], gas.speeds[i], 0.5 * gas.masses[i]);
        repeat(2, false,
               [&] { return tern_motion_kinetic_energy(gas.motion, gas.v, gas.kinetic); });
        const std::vector<tern_sum> got = gas.kinetic.read();
        // Terms near 10 kJ/mol are rounded a few times, in a random walk.
        for (int g = 0; g < GROUPS; g++)
            EXPECT_LT(distance(&got[g * TERN_COMPONENTS], expected[g], TERN_SUM_SCALE),
                      5e-6 * std::sqrt(n));
    }
}

TEST_P(Motion, RemovesEachGroupsDrift)
{
    for (size_t n : {1, 65, 300, 2001}) {
        Gas gas(ctx, n, n % 2);
        Vecs momentum(256), expected = gas.speeds;
        std::vector<double> mass(256);
        for (size_t i = 0; i < n; i++) {
            momentum[gas.group[i]] += gas.masses[i] * gas.speeds[i];
            mass[gas.group[i]] += gas.masses[i];
        }
        for (size_t i = 0; i < n; i++)
            if (gas.group[i] < 2)
                expected[i] += -1 / mass[gas.group[i]] * momentum[gas.group[i]];
        for (int pass = 0; pass < 2; pass++) { // the second finds nothing to remove
            ok(tern_motion_remove_drift(gas.motion, gas.v));
            EXPECT_LT(distance(gas.v.read(), expected), 2 * ULP);
        }
    }
}

TEST_P(Motion, RemovesARigidRotationAndSparesFrozenAxes)
{
    Random random(3);
    const Vec spin(1, -2, 3), drift(0.5, 0, -1);
    const Vecs x = add(random.vectors(500, 1), Vecs(500, Vec(5, 6, 7)), 1);
    std::vector<float> masses;
    Vecs rigid;
    for (const Vec &at : x) {
        masses.push_back(random.single(1, 16));
        rigid.push_back(cross(spin, at) + drift);
    }
    Owned<tern_motion> motion(tern_motion_destroy);
    ok(tern_motion_create(ctx, x.size(), masses.data(), nullptr, motion.out()));
    const Buffer<tern_vec3> positions(ctx, narrow(x));
    Buffer<tern_vec3> v(ctx, narrow(rigid));
    const auto remove = [&] {
        ok(tern_motion_remove_drift(motion, v));
        ok(tern_motion_remove_rotation(motion, positions, v));
    };
    remove();
    EXPECT_LT(distance(v.read(), Vecs(x.size(), Vec(0, 0, 0))), 1e-4); // of 40 nm/ps
    v.write(narrow(rigid));
    ok(tern_motion_freeze(motion, std::vector<uint8_t>(x.size(), 2).data()));
    remove();
    EXPECT_EQ(v.read()[7].y, narrow(rigid)[7].y);
}

TEST_P(Motion, RepeatsItsBitsAlsoInAGraph)
{
    int run = 0;
    expect_reproducible([&] {
        Gas gas(ctx, 5000, true);
        repeat(2, run++ == 1, [&] {
            ok(tern_motion_remove_drift(gas.motion, gas.v));
            return tern_motion_kinetic_energy(gas.motion, gas.v, gas.kinetic);
        });
        return gas.kinetic.read();
    });
}

TEST_P(Motion, ReportsAVelocityThatIsNotFinite)
{
    Gas gas(ctx, 100, false);
    gas.speeds[77].z = NAN;
    gas.v.write(narrow(gas.speeds));
    ok(tern_motion_kinetic_energy(gas.motion, gas.v, gas.kinetic));
    EXPECT_TRUE(faulted("not finite"));
}

TEST_P(Motion, RejectsBadArguments)
{
    Gas gas(ctx, 1, false);
    EXPECT_TRUE(rejected(tern_motion_kinetic_energy(gas.motion, gas.v, nullptr), "NULL"));
    EXPECT_TRUE(rejected(tern_motion_remove_drift(gas.motion, nullptr), "NULL"));
    for (int count : {0, TERN_MAX_GROUPS + 1}) {
        const tern_groups groups = {count, nullptr, nullptr};
        EXPECT_TRUE(
            rejected(tern_motion_create(ctx, 1, gas.masses.data(), &groups, gas.motion.out()),
                     "not in 1 to 256"));
    }
}

ON_BOTH_BACKENDS(Motion);

} // namespace
