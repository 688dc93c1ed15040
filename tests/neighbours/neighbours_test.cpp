#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include <tern/neighbours.h>

#include "support/backend.h"

namespace
{

using Pair = std::array<int32_t, 5>; // i, j and the shifts
using Pairs = std::vector<Pair>;
using Positions = std::vector<double>;

double squared(const Positions &x, const tern_domain &domain, const Pair &p)
{
    double sum = 0.0;
    for (int k = 0; k < 3; k++) {
        double shift = 0.0;
        for (int axis = 0; axis < 3; axis++)
            shift += p[2 + axis] ? p[2 + axis] * domain.cell[axis][k] : 0.0;
        sum += std::pow(x[3 * p[1] + k] - x[3 * p[0] + k] + shift, 2);
    }
    return sum;
}

// Tries every shift up to `most`, and demands that the last ones are not needed.
Pairs brute_force(const Positions &x, const tern_domain &domain, double radius, int most)
{
    const int n = static_cast<int>(x.size() / 3);
    const int reach[3] = {most * domain.periodic[0], most * domain.periodic[1],
                          most * domain.periodic[2]};
    Pairs all;
    for (int ij = 0; ij < n * n; ij++)
        for (int a = -reach[0]; a <= reach[0]; a++)
            for (int b = -reach[1]; b <= reach[1]; b++)
                for (int c = -reach[2]; c <= reach[2]; c++) {
                    const Pair p = {ij / n, ij % n, a, b, c};
                    if ((p[0] != p[1] || a || b || c) && squared(x, domain, p) < radius * radius)
                        all.push_back(p);
                }
    for (const Pair &p : all)
        if (std::max({std::abs(p[2]), std::abs(p[3]), std::abs(p[4])}) >= most)
            throw std::logic_error("the reference needs more shifts");
    return all;
}

Pairs sorted(Pairs pairs)
{
    std::sort(pairs.begin(), pairs.end());
    return pairs;
}

Pairs both_ways(Pairs pairs)
{
    for (const Pair &p : Pairs(pairs))
        pairs.push_back({p[1], p[0], -p[2], -p[3], -p[4]});
    return sorted(pairs);
}

tern_domain cube(double edge, bool periodic = true)
{
    return {{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}, {periodic, periodic, periodic}};
}

class Neighbours : public BackendTest
{
protected:
    tern_status create(double cutoff, bool full, double skin = 0.0, bool in_double = true)
    {
        const tern_neighbours_options options = {sizeof options, cutoff, skin, full, in_double};
        return tern_neighbours_create(ctx, &options, search.out());
    }

    template <typename T>
    tern_status find(const std::vector<T> &x, const tern_domain &domain)
    {
        const Buffer<T> device(ctx, x);
        return tern_neighbours_find(search, x.size() / 3, device, &domain, &found);
    }

    template <typename T>
    Pairs list(const std::vector<T> &x, const tern_domain &domain)
    {
        ok(find(x, domain));
        const size_t count = found.pair_count;
        const Buffer<int32_t> pairs(ctx, 2 * count), shifts(ctx, 3 * count);
        const Buffer<int64_t> offsets(ctx, x.size() / 3 + 1);
        const Buffer<T> device(ctx, x), distances(ctx, count);
        ok(tern_neighbours_write(search, pairs, shifts, offsets));
        ok(tern_neighbours_measure(search, device, &domain, pairs, shifts, nullptr, distances));
        const std::vector<int32_t> ij = pairs.read(), s = shifts.read();
        const std::vector<int64_t> starts = offsets.read();
        const std::vector<T> r = distances.read();
        const Positions exact(x.begin(), x.end());
        EXPECT_EQ(starts.back(), static_cast<int64_t>(count));
        Pairs all;
        size_t wrong = 0;
        for (int64_t p = 0; p < starts.back(); p++) {
            all.push_back({ij[2 * p], ij[2 * p + 1], s[3 * p], s[3 * p + 1], s[3 * p + 2]});
            wrong += p < starts[ij[2 * p]] || p >= starts[ij[2 * p] + 1] ||
                     r[p] != static_cast<T>(std::sqrt(squared(exact, domain, all.back())));
        }
        EXPECT_EQ(wrong, 0u);
        return all;
    }

    double uniform(double low, double high)
    {
        return std::uniform_real_distribution<double>(low, high)(random);
    }

    Positions scatter(size_t count, double low, double high)
    {
        Positions x(3 * count);
        std::generate(x.begin(), x.end(), [&] { return uniform(low, high); });
        return x;
    }

    Owned<tern_neighbours> search{tern_neighbours_destroy};
    tern_found_pairs found = {};
    std::mt19937_64 random{6};
};

TEST_P(Neighbours, RandomCellsEqualBruteForce)
{
    size_t total = 0;
    for (int trial = 0; trial < 48; trial++) {
        SCOPED_TRACE(trial);
        tern_domain domain = {};
        for (int axis = 0; axis < 3; axis++) {
            for (double &value : domain.cell[axis])
                value = uniform(-0.4, 0.4);
            domain.cell[axis][(axis + trial / 8) % 3] = uniform(1.5, 3.0) * (trial % 5 ? 1 : -1);
            domain.periodic[axis] = trial >> axis & 1;
        }
        const bool long_reach = trial % 3 == 0;
        const double cutoff = long_reach ? uniform(2.0, 4.0) : uniform(0.2, 1.0);
        const Positions x = scatter(long_reach ? 1 + trial / 4 : 45, -2.0, 2.0);
        const Pairs expected = brute_force(x, domain, cutoff, long_reach ? 8 : 5);
        ok(create(cutoff, true));
        ASSERT_EQ(sorted(list(x, domain)), expected);
        ok(create(cutoff, false));
        ASSERT_EQ(both_ways(list(x, domain)), expected);
        total += expected.size();
    }
    EXPECT_GT(total, 5000u);
}

TEST_P(Neighbours, DropletsInEmptySpaceShareBins)
{
    Positions x = scatter(300, -2.0, 2.0);
    for (size_t k = 600; k < x.size(); k++)
        x[k] += 480.0;
    ok(create(0.5, true));
    for (const tern_domain &domain : {cube(1000.0), cube(47.3), cube(0.0, false)}) {
        if (domain.cell[0][0] < 100 && domain.periodic[0])
            x.resize(600);
        EXPECT_EQ(sorted(list(x, domain)), brute_force(x, domain, 0.5, 2));
        EXPECT_GT(found.pair_count, 100u);
    }
}

TEST_P(Neighbours, DoublesDecideAtTheRadius)
{
    ok(create(1.0, false));
    for (const double origin : {0.0, 3.5, 4096.0, -1e6}) {
        const double step = 1e-9;
        const Positions x = {origin, 0, 0,      origin + 1 - step, 0, 0, origin - 1,
                             0,      0, origin, 1 + step,          0};
        EXPECT_EQ(list(x, cube(4.0)), (Pairs{{0, 1, 0, 0, 0}})) << origin;
        EXPECT_EQ(list(x, cube(4.0, false)), (Pairs{{0, 1, 0, 0, 0}})) << origin;
    }
}

TEST_P(Neighbours, ALatticeOfFloatsHasItsShells)
{
    std::vector<float> x;
    for (int site = 0; site < 4096; site++)
        for (const int k : {site % 16, site / 16 % 16, site / 256})
            x.push_back(0.5f * static_cast<float>(k));
    for (const auto &[cutoff, each] : {std::pair{0.5, 0}, {0.51, 6}, {1.0, 26}, {1.01, 32}}) {
        ok(create(cutoff, true, 0.0, false));
        EXPECT_EQ(list(x, cube(8.0)).size(), 4096u * each);
    }
}

TEST_P(Neighbours, NoneIsDroppedFromACrowd)
{
    ok(create(1.0, true));
    EXPECT_TRUE(list(Positions{}, cube(3.0)).empty());
    EXPECT_EQ(list(Positions(3 * 2, 0.0), cube(3.0)).size(), 2u);
    EXPECT_EQ(list(scatter(500, -0.1, 0.1), cube(3.0)).size(), 500u * 499u);
}

TEST_P(Neighbours, TheOrderIsThatOfOnePortableThread)
{
    const Positions x = scatter(3000, 0.0, 6.0);
    ok(create(0.8, true));
    const Pairs first = list(x, cube(6.0));
    search.out();
    tern_context_options plain = TERN_CONTEXT_OPTIONS_INIT;
    plain.thread_count = 1, plain.simd = TERN_SIMD_PORTABLE;
    ASSERT_EQ(tern_context_create(&plain, ctx.out()), TERN_OK);
    ok(create(0.8, true));
    EXPECT_EQ(list(x, cube(6.0)), first);
}

TEST_P(Neighbours, ASkinKeepsTheListAndLosesNoPair)
{
    Positions x = scatter(60, 0.0, 2.0);
    tern_domain domain = cube(2.0);
    ok(create(0.6, true, 0.2));
    int renewals = 0;
    for (int step = 0; step < 60; step++) {
        const double strain = step < 30 ? 1.0 : 0.985;
        for (double &value : x)
            value = strain * value + uniform(-0.01, 0.01);
        domain = cube(strain * domain.cell[0][0]);
        const Pairs have = sorted(list(x, domain)), need = brute_force(x, domain, 0.6, 3);
        ASSERT_TRUE(std::includes(have.begin(), have.end(), need.begin(), need.end())) << step;
        renewals += found.renewed;
    }
    EXPECT_GT(renewals, 3);
    EXPECT_LT(renewals, 15);
    domain.periodic[1] = false;
    ok(find(x, domain));
    EXPECT_TRUE(found.renewed);
}

TEST_P(Neighbours, RefusesWhatItCannotSearch)
{
    EXPECT_EQ(create(0.0, true), TERN_ERR_ARGUMENT);
    EXPECT_EQ(create(1.0, true, -1.0), TERN_ERR_ARGUMENT);
    ok(create(1.0, true, 0.1));
    const Positions x = scatter(5, 0.0, 1.0);
    const tern_domain flat = {{{1, 0, 0}, {0, 1, 0}, {1, 1, 0}}, {true, true, true}};
    const tern_domain line = {{{1, 0, 0}, {2, 0, 0}, {0, 0, 0}}, {true, true, false}};
    for (const auto &[domain, words] : {std::pair{flat, "plane"},
                                        {line, "line"},
                                        {cube(0.0), "length 0"},
                                        {cube(NAN), "length"},
                                        {cube(1e-3), "million"}}) {
        EXPECT_EQ(find(x, domain), TERN_ERR_ARGUMENT);
        EXPECT_TRUE(says(words)) << tern_context_message(ctx);
    }
    for (const double stray : {double{NAN}, double{INFINITY}, 1e30}) {
        ok(find(x, cube(3.0)));
        Positions bad = x;
        bad[4] = stray;
        EXPECT_EQ(find(bad, cube(3.0)), TERN_ERR_ARGUMENT);
        EXPECT_TRUE(says("1 of the positions"));
        EXPECT_EQ(tern_neighbours_write(search, nullptr, nullptr, nullptr), TERN_ERR_ARGUMENT);
    }
}

ON_BOTH_BACKENDS(Neighbours);

} // namespace
