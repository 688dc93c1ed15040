// The quick form of fuzzing: seeded changes to sound files.
#include "fileio/files.h"
#include "fuzz/readers.h"

namespace
{

class Mutation : public testing::TestWithParam<const char *>
{
};

std::string spliced(const std::string &bytes, std::mt19937 &random)
{
    const size_t cut = random() % bytes.size(), resume = random() % bytes.size();
    return bytes.substr(0, cut) + (random() % 4 ? bytes.substr(resume) : "");
}

TEST_P(Mutation, AReaderAcceptsOrNamesTheFile)
{
    Readers readers;
    std::mt19937 random(1);
    const std::vector<std::string> files = sound_files(GetParam());
    ASSERT_FALSE(files.empty());
    if (!readers.read(GetParam(), files[0]) && contains(readers.message(), "TERN_XML"))
        GTEST_SKIP() << readers.message();
    const int rounds = 1000;
    int accepted = 0;
    for (int round = 0; round < rounds; round++) {
        const std::string &sound = files[random() % files.size()];
        accepted +=
            readers.read(GetParam(), round % 4 ? corrupted(sound, random) : spliced(sound, random));
    }
    EXPECT_GT(accepted, 0) << "no change got past the first checks";
    EXPECT_LT(accepted, rounds);
}

INSTANTIATE_TEST_SUITE_P(, Mutation,
                         testing::Values("tpr", "cpt", "xtc", "trr", "gro", "edr", "dat", "ndx",
                                         "hills", "top", "mdp", "pdb", "g96", "system", "state",
                                         "integrator", "mrc"),
                         [](const auto &p) { return p.param; });

} // namespace
