#include <tern/leapfrog.h>

#include "mdlib/molecules.h"

namespace
{

class Leapfrog : public ModuleTest
{
protected:
    using Integrator = Owned<tern_leapfrog>;
    tern_status create(Integrator &leapfrog, const std::vector<float> &masses,
                       const uint8_t *groups = nullptr)
    {
        return tern_leapfrog_create(ctx, &options, masses.size(), masses.data(), groups,
                                    leapfrog.out());
    }
    tern_leapfrog_options options = TERN_LEAPFROG_OPTIONS_INIT;
};

TEST_P(Leapfrog, FollowsItsFormulaWithEveryKindOfScaling)
{
    const std::vector<float> factors = {0.9f, 1.0f, 1.2f};
    const tern_triangular drag = {0.01f, 0.02f, -0.03f, 0.04f, 0.05f, -0.06f};
    const Buffer<float> scales(ctx, factors);
    const Buffer<tern_triangular> resident(ctx, std::vector{drag});
    for (int variant = 0; variant < 8; variant++) {
        const bool grouped = variant & 1, scaled = variant & 2, dragged = variant & 4;
        Random random(variant);
        const size_t n = 1 + 111 * variant;
        Vecs x0 = random.vectors(n, 0.5), v0 = random.vectors(n, 0.5), f0 = random.vectors(n, 100);
        const Buffer<tern_vec3> x(ctx, narrow(x0)), v(ctx, narrow(v0)), f(ctx, narrow(f0));
        std::vector<float> masses;
        std::vector<uint8_t> groups;
        for (size_t i = 0; i < n; i++) {
            masses.push_back(i % 10 == 9 ? 0 : random.single(1, 40));
            groups.push_back(uint8_t(grouped ? random.below(3) : 0));
            if (masses[i] == 0)
                continue;
            v0[i] = (scaled ? factors[groups[i]] : 1) * v0[i] -
                    dragged * column_product(drag, v0[i]) + DT / masses[i] * f0[i];
            x0[i] += DT * v0[i];
        }
        Integrator leapfrog(tern_leapfrog_destroy);
        ok(create(leapfrog, masses, grouped ? groups.data() : nullptr));
        const tern_velocity_scaling scaling = {scaled ? scales.get() : nullptr,
                                               dragged ? resident.get() : nullptr, nullptr};
        ok(tern_leapfrog_step(leapfrog, f, v, x, variant ? &scaling : nullptr));
        // Values below 4: one rounding for x and three for v.
        EXPECT_LT(distance(x.read(), x0), ULP) << variant;
        EXPECT_LT(distance(v.read(), v0), 3 * ULP) << variant;
    }
}

TEST_P(Leapfrog, FallsOnAParabolaAlsoInAGraph)
{
    options.time_step = 0x1p-8; // with these numbers all arithmetic is exact
    Integrator leapfrog(tern_leapfrog_destroy);
    ok(create(leapfrog, {4}));
    for (bool as_graph : {false, true}) {
        const Buffer<tern_vec3> x(ctx, 1), v(ctx, Floats{{1, 0, 0x1p-8f}}),
            f(ctx, Floats{{0, 0, -8}});
        repeat(256, as_graph, [&] { return tern_leapfrog_step(leapfrog, f, v, x, nullptr); });
        EXPECT_EQ(distance(x.read(), {{1, 0, -1}}), 0);
    }
}

TEST_P(Leapfrog, HoldsBackAnAtomThatWouldFlyAway)
{
    Integrator leapfrog(tern_leapfrog_destroy);
    ok(create(leapfrog, {1, 1}));
    for (float force : {2.6e5f, INFINITY, NAN}) {
        const Buffer<tern_vec3> x(ctx, 2), v(ctx, 2), f(ctx, Floats{{force, 0, 0}, {2.4e5f, 0, 0}});
        ok(tern_leapfrog_step(leapfrog, f, v, x, nullptr));
        EXPECT_TRUE(faulted("over 1 nm"));
        EXPECT_LT(distance(x.read(), {{0, 0, 0}, {0.96, 0, 0}}), ULP);
    }
}

TEST_P(Leapfrog, RejectsBadArguments)
{
    Integrator leapfrog(tern_leapfrog_destroy);
    EXPECT_TRUE(rejected(create(leapfrog, {}), "0 atoms"));
    EXPECT_TRUE(rejected(create(leapfrog, {1, -2}), "atom 1 has the mass -2"));
    EXPECT_TRUE(rejected(create(leapfrog, {NAN}), "not finite"));
    EXPECT_TRUE(rejected(tern_leapfrog_create(ctx, &options, 1, nullptr, nullptr, leapfrog.out()),
                         "masses"));
    options.time_step = -1;
    EXPECT_TRUE(rejected(create(leapfrog, {1}), "time step of -1"));
    options.struct_size = sizeof options + 8;
    EXPECT_TRUE(rejected(create(leapfrog, {1}), "struct_size"));
    options.struct_size = sizeof(size_t); // the time step then takes its default
    ok(create(leapfrog, {1}));
    EXPECT_TRUE(rejected(tern_leapfrog_step(leapfrog, nullptr, nullptr, nullptr, nullptr), "NULL"));
}

ON_BOTH_BACKENDS(Leapfrog);

} // namespace
