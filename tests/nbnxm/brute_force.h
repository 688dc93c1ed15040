// The pairs that a list must hold, from a search of all pairs and images.
#ifndef TERN_TESTS_NBNXM_BRUTE_FORCE_H
#define TERN_TESTS_NBNXM_BRUTE_FORCE_H

#include "support/pair_system.h"

namespace pairs
{

// Once per image.
inline std::vector<Pair> pairs_within(const System &s, double radius)
{
    const std::vector<Pair> excluded = s.excluded_pairs();
    std::vector<Pair> all;
    for (int32_t a = 0; a < s.size(); a++)
        for (int32_t b = a + 1; b < s.size(); b++)
            for_images(s.box, between(s.x[a], s.x[b]), radius, [&](Vector, double) {
                if (!std::binary_search(excluded.begin(), excluded.end(), Pair(a, b)))
                    all.emplace_back(a, b);
            });
    return all;
}

inline void expect_complete(const Engine &engine, const System &s, double radius)
{
    const std::vector<Pair> listed = engine.listed_pairs();
    const std::vector<Pair> wanted = pairs_within(s, radius - s.distance_error());
    EXPECT_TRUE(std::includes(listed.begin(), listed.end(), wanted.begin(), wanted.end()));
    for (const Pair &pair : s.excluded_pairs())
        ASSERT_FALSE(std::binary_search(listed.begin(), listed.end(), pair));
}

} // namespace pairs

#endif
