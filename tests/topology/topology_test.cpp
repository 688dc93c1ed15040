#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <string>

#include <tern/topology.h>

namespace
{

TEST(Terms, HaveTheShapesThatTheHeaderGives)
{
    const int shapes[TERN_TERM_COUNT][2] = {
        {2, 2}, {2, 2},  {2, 3}, {2, 3}, {2, 0}, {2, 2}, {2, 2}, {2, 4}, // bonds
        {3, 2}, {3, 2},  {3, 2}, {3, 2}, {3, 3}, {3, 4}, {3, 4}, {3, 6}, // angles
        {4, 3}, {4, 6},  {4, 2}, {4, 6}, {4, 4}, {4, 2}, {4, 3}, {5, 1}, // dihedrals
        {2, 3}, {0, 0},  {2, 3}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, // pairs
        {1, 9}, {1, 11}, {4, 3}, {2, 3}, {4, 3}};                        // restraints
    std::set<std::string> names;
    for (int term = 0; term < TERN_TERM_COUNT; term++) {
        const tern_term_info *info = tern_term_describe(tern_term(term));
        ASSERT_TRUE(info && info->name) << term;
        EXPECT_TRUE(names.insert(info->name).second) << info->name;
        EXPECT_EQ(info->atom_count, shapes[term][0]) << info->name;
        EXPECT_EQ(info->parameter_count, shapes[term][1]) << info->name;
    }
    EXPECT_EQ(tern_term_describe(TERN_TERM_COUNT), nullptr);
    static_assert(TERN_TERM_COUNT <= TERN_TERM_CAPACITY);
}

TEST(Terms, JoinMoleculesOnlyByBondsAndAngles)
{
    for (int term = 0; term < TERN_TERM_COUNT; term++) {
        const bool reaches_far = term == TERN_TERM_SPRING || term == TERN_TERM_BOND_RESTRAINT;
        EXPECT_EQ(tern_term_describe(tern_term(term))->joins,
                  term < TERN_TERM_PROPER && !reaches_far)
            << term;
    }
}

TEST(Split, LeavesTheToleranceToThePairsAtTheCutoff)
{
    for (double cutoff : {0.5, 1.0, 2.5}) {
        for (double tolerance : {0.1, 1e-5, 1e-12}) {
            const tern_split split = tern_split_gaussian(cutoff, tolerance);
            EXPECT_EQ(split.kind, TERN_SPLIT_GAUSSIAN);
            // erfc magnifies the rounding of its argument up to 50 times here.
            EXPECT_NEAR(std::erfc(split.coefficient * cutoff) / tolerance, 1, 1e-13);
        }
    }
}

} // namespace
