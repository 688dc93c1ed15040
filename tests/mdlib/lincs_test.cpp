#include <tern/lincs.h>

#include "mdlib/molecules.h"

namespace
{

class Lincs : public ModuleTest
{
protected:
    using Solver = Owned<tern_lincs>;
    tern_status create(const Molecules &m, Solver &lincs)
    {
        return tern_lincs_create(ctx, &options, m.x.size(), m.masses.data(), m.constraints.size(),
                                 m.constraints.data(), lincs.out());
    }
    void solve(const Molecules &m, Trial &t, bool as_graph = false)
    {
        Solver lincs(tern_lincs_destroy);
        ok(create(m, lincs));
        repeat(1, as_graph,
               [&] { return tern_lincs_apply(lincs, t.pbc, t.reference, t.x, t.v, t.sums); });
    }
    // Its argument is a copy, so that every call sees the same velocities.
    double error_after(Molecules m, int order, int iterations)
    {
        options.order = order, options.iterations = iterations;
        Trial t(ctx, m);
        solve(m, t);
        return m.worst_error(t.whole());
    }
    tern_lincs_options options = TERN_LINCS_OPTIONS_INIT;
};

Molecules mixture(int count, const tern_triangular *box)
{
    Molecules m(uint64_t(count), box);
    for (int i = 0; i < count; i++) {
        m.add_star(1 + m.random.below(4));
        m.add_chain(2 + m.random.below(12));
        m.add_free(i % 2 ? 0.0f : 35.0f);
        m.add_ring(3 + m.random.below(5));
    }
    m.shuffle_constraints();
    return m;
}

TEST_P(Lincs, ConvergesToShake)
{
    options.order = 12, options.iterations = 4;
    for (const tern_triangular *box : CELLS) {
        for (int count : {1, 7, 60}) {
            SCOPED_TRACE(count);
            Molecules m = mixture(count, box);
            Trial t(ctx, m, count > 10);
            solve(m, t);
            t.expect_shaken(m);
        }
    }
}

TEST_P(Lincs, SolvesSetsLargerThanABlock)
{
    options.order = 11, options.iterations = 4;
    Molecules m(5, &BOXES[2]);
    for (int length : {3, 1500, 193, 4, 400})
        m.add_chain(length);
    m.shuffle_constraints();
    Trial t(ctx, m);
    solve(m, t);
    t.expect_shaken(m);
}

// An atom with six constraints fits into no tile, so with one the sets are swept whole.
TEST_P(Lincs, GivesLargeSetsTheSameResultInPiecesAsWhole)
{
    for (const auto &[order, iterations] : {std::pair{0, 0}, {1, 0}, {1, 1}, {2, 2}, {6, 1}}) {
        SCOPED_TRACE(order);
        options.order = order, options.iterations = iterations;
        Molecules m(uint64_t(order), &BOXES[1]);
        for (int length : {2000, 7, 700})
            m.add_chain(length);
        m.shuffle_constraints();
        const size_t count = m.x.size();
        const int centre = m.add_free(200);
        Molecules whole = m;
        for (const Vec &arm : {Vec{0.2, 0, 0}, Vec{0, 0.2, 0}, Vec{0, 0, 0.2}}) {
            for (double side : {-1.0, 1.0}) {
                whole.attach(centre, side * arm, 19);
                m.add_atom(whole.x.back(), 19);
            }
        }
        whole.random = m.random;
        Trial a(ctx, m), b(ctx, whole);
        solve(m, a), solve(whole, b);
        Floats pieces = a.v.read(), expected = b.v.read();
        pieces.resize(count), expected.resize(count);
        EXPECT_LT(distance(pieces, widen(expected)), 5e-5);
    }
}

TEST_P(Lincs, SolvesWaterAsATriangle)
{
    options.order = 20, options.iterations = 4;
    Molecules m(6, &BOXES[1]);
    for (int i = 0; i < 100; i++)
        m.add_water();
    m.constraints = m.all_constraints();
    m.waters.clear();
    Trial t(ctx, m);
    solve(m, t);
    t.expect_shaken(m);
}

TEST_P(Lincs, ImprovesWithOrderAndIterations)
{
    const Molecules m = mixture(30, &BOXES[0]);
    EXPECT_LT(error_after(m, 4, 1), 1e-4); // the accuracy that Hess et al. ask for
    EXPECT_LT(error_after(m, 4, 1), 0.1 * error_after(m, 4, 0));
    EXPECT_LT(error_after(m, 4, 0), 0.2 * error_after(m, 0, 0));
}

TEST_P(Lincs, DoublesTheOrderForTriangles)
{
    Molecules m(7, nullptr);
    m.add_ring(3);
    m.masses.assign(3, 1.0f);
    m.x = {{0.1, 0, 0}, {0, 0.1, 0}, {0, 0, 0.1}};
    for (tern_constraint &c : m.constraints)
        c.length = float(0.1 * std::sqrt(2));
    // Swelling is an eigenvector of the matrix, for -1/2. Five terms leave 1/32 of it.
    options.order = 2, options.iterations = 0;
    Trial t(ctx, m);
    t.x.write(narrow(add(m.x, m.x, 0.032)));
    solve(m, t);
    EXPECT_NEAR(m.worst_error(t.whole()), 0.001, 2 * ULP);
}

TEST_P(Lincs, ReportsTrianglesOnWhichItDoesNotConverge)
{
    // Methyl groups with two fixed angles diverge, and tetrahedra of equal masses stall.
    for (bool tetrahedra : {false, true}) {
        Molecules m(1, nullptr);
        for (int first = 0; first < 120; first += 4) {
            m.add_star(3);
            for (int k = 0; k < 4; k++)
                m.masses[first + k] = tetrahedra || k == 0 ? 12 : 1;
            for (int k = 0; k < 2 + tetrahedra; k++)
                m.join(first + 1 + k, first + 1 + (k + 1) % 3);
        }
        Solver lincs(tern_lincs_destroy);
        ok(create(m, lincs));
        Trial t(ctx, m);
        ok(tern_lincs_apply(lincs, nullptr, t.reference, t.x, nullptr, nullptr));
        EXPECT_TRUE(faulted("does not converge")) << tetrahedra;
    }
}

TEST_P(Lincs, ReportsItsDeviation)
{
    options.order = 1, options.iterations = 0;
    Molecules m = mixture(40, &BOXES[2]);
    Trial t(ctx, m);
    solve(m, t);
    double expected = 0;
    for (double error : m.errors(t.whole()))
        expected += 1e8 * error * error;
    // Errors near 1e-3 are known to a few 1e-6 from rounded positions.
    EXPECT_NEAR(double(t.sums.read()[0].deviation) / TERN_SUM_SCALE, expected, 2e-3 * expected);
}

TEST_P(Lincs, RepeatsItsBitsAlsoInAGraph)
{
    int run = 0;
    expect_reproducible([&] {
        Molecules m = mixture(100, &BOXES[1]);
        m.add_chain(700);
        Trial t(ctx, m);
        solve(m, t, run++ == 1);
        return t.results();
    });
}

TEST_P(Lincs, DoesNothingWithoutConstraints)
{
    Molecules m(1, nullptr);
    m.add_free(1);
    Trial t(ctx, m);
    const auto before = t.results();
    solve(m, t);
    EXPECT_EQ(t.results(), before);
}

TEST_P(Lincs, ReportsABondThatTurnedTooFarOrIsNotFinite)
{
    Molecules m(1, nullptr);
    m.attach(m.add_atom({}, 12), {0.1, 0, 0}, 1);
    Solver lincs(tern_lincs_destroy);
    ok(create(m, lincs));
    Trial t(ctx, m);
    for (float y : {0.2f, NAN}) {
        t.x.write({{0, 0, 0}, {0.1f, y, 0}});
        ok(tern_lincs_apply(lincs, nullptr, t.reference, t.x, nullptr, nullptr));
        EXPECT_TRUE(faulted("constraints cannot be satisfied"));
    }
}

TEST_P(Lincs, RejectsBadArguments)
{
    Solver lincs(tern_lincs_destroy);
    Molecules good(1, nullptr);
    good.add_star(2);
    const auto with = [&](auto change) {
        Molecules m = good;
        change(m);
        return create(m, lincs);
    };
    EXPECT_TRUE(rejected(with([](auto &m) { m.constraints[1].atoms[0] = -1; }), "names atom -1"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.constraints[0] = {{1, 1}, 1}; }), "atom 1 twice"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.constraints[0].length = NAN; }), "length"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.masses[0] = 0; }), "without mass"));
    EXPECT_TRUE(rejected(with([](auto &m) { m.join(0, 2); }), "0 and 2 are constrained twice"));
    ok(create(good, lincs));
    EXPECT_TRUE(
        rejected(tern_lincs_apply(lincs, nullptr, nullptr, nullptr, nullptr, nullptr), "NULL"));
    options.order = 101;
    EXPECT_TRUE(rejected(create(good, lincs), "order (101)"));
}

ON_BOTH_BACKENDS(Lincs);

} // namespace
