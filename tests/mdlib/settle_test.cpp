#include <tern/settle.h>

#include "mdlib/molecules.h"

namespace
{

class Settle : public ModuleTest
{
protected:
    using Solver = Owned<tern_settle>;
    tern_status create(const Molecules &m, Solver &settle)
    {
        return tern_settle_create(ctx, &options, m.x.size(), m.masses.data(), m.waters.size(),
                                  m.waters.data(), settle.out());
    }
    void solve(const Molecules &m, Trial &t, bool as_graph = false)
    {
        Solver settle(tern_settle_destroy);
        ok(create(m, settle));
        repeat(1, as_graph,
               [&] { return tern_settle_apply(settle, t.pbc, t.reference, t.x, t.v, t.sums); });
    }
    tern_settle_options options = TERN_SETTLE_OPTIONS_INIT;
};

// TIP3P, SPC and heavy water, with free atoms between them.
Molecules waters(int count, const tern_triangular *box)
{
    Molecules m(uint64_t(count), box);
    for (int i = 0; i < count; i++) {
        const int kind = m.random.below(5);
        if (kind == 0)
            m.add_water(0.1f, 0.1633f);
        else if (kind == 1)
            m.add_water(0.09572f, 0.15139f, 9.95f, 4.032f);
        else
            m.add_water();
        if (kind == 2)
            m.add_free(23);
    }
    return m;
}

TEST_P(Settle, MatchesShake)
{
    for (const tern_triangular *box : CELLS) {
        for (int count : {1, 33, 601}) {
            SCOPED_TRACE(count);
            Molecules m = waters(count, box);
            Trial t(ctx, m, count > 100);
            solve(m, t);
            t.expect_shaken(m);
            EXPECT_EQ(t.sums.read()[0].deviation, 0);
        }
    }
}

TEST_P(Settle, RepairsDistortedWaters)
{
    Molecules m = waters(100, &BOXES[2]);
    m.x = add(m.x, m.random.vectors(m.x.size(), 0.002));
    Trial t(ctx, m);
    solve(m, t);
    t.expect_shaken(m);
}

TEST_P(Settle, VelocitiesAndSumsAreOptional)
{
    Molecules m = waters(70, &BOXES[1]), same = m;
    Trial full(ctx, m), bare(ctx, same);
    solve(m, full);
    Solver settle(tern_settle_destroy);
    ok(create(m, settle));
    ok(tern_settle_apply(settle, bare.pbc, bare.reference, bare.x, nullptr, nullptr));
    EXPECT_TRUE(same_bits(bare.x.read(), full.x.read()));
}

TEST_P(Settle, RepeatsItsBitsAlsoInAGraph)
{
    int run = 0;
    expect_reproducible([&] {
        Molecules m = waters(900, &BOXES[2]);
        Trial t(ctx, m);
        solve(m, t, run++ == 1);
        return t.results();
    });
}

TEST_P(Settle, ReportsAWaterThatTurnedTooFar)
{
    Molecules m = waters(1, nullptr);
    Trial t(ctx, m);
    t.moved[1] += 0.5 * unit(cross(m.x[1] - m.x[0], m.x[2] - m.x[0]));
    t.x.write(narrow(t.moved));
    Solver settle(tern_settle_destroy);
    ok(create(m, settle));
    ok(tern_settle_apply(settle, nullptr, t.reference, t.x, t.v, t.sums));
    EXPECT_TRUE(faulted("constraints cannot be satisfied"));
    EXPECT_TRUE(same_bits(t.x.read(), narrow(t.moved)));
}

TEST_P(Settle, RejectsBadArguments)
{
    Solver settle(tern_settle_destroy);
    Molecules good(1, nullptr);
    good.add_water(), good.add_water();
    const auto with = [&](auto change) {
        Molecules m = good;
        change(m);
        return create(m, settle);
    };
    EXPECT_TRUE(rejected(with([](auto &m) { m.waters[1].atoms[2] = 6; }), "water 1 names atom 6"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.waters[1].atoms[2] = 2; }), "in two waters"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.waters[0].hh = 0.2f; }), "no triangle"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.masses[2] = 2; }), "the same for both"));
    ok(create(good, settle));
    Trial t(ctx, good);
    EXPECT_TRUE(rejected(tern_settle_apply(settle, nullptr, nullptr, t.x, t.v, t.sums), "NULL"));
    const tern_context_options defaults = TERN_CONTEXT_OPTIONS_INIT;
    Owned<tern_context> other(tern_context_destroy);
    ASSERT_EQ(tern_context_create(&defaults, other.out()), TERN_OK);
    EXPECT_TRUE(
        rejected(tern_settle_apply(settle, Cell(other, BOXES), t.reference, t.x, t.v, t.sums),
                 "another context"));
    options.time_step = 0;
    EXPECT_TRUE(rejected(create(good, settle), "time step"));
    EXPECT_EQ(settle, nullptr);
}

ON_BOTH_BACKENDS(Settle);

} // namespace
