// Files that are missing, foreign, cut short or altered. These are best run with sanitizers.
#include <random>

#include <sys/stat.h>

#include "fileio/files.h"

namespace
{

std::string big_endian(uint64_t value, int size)
{
    std::string bytes;
    while (size-- > 0)
        bytes += char(value >> 8 * size);
    return bytes;
}

// A string as the body of a file holds it.
std::string packed(const std::string &text)
{
    return big_endian(text.size(), 8) + text;
}

// A good file, taken apart so that its body can change in length.
struct Parts {
    explicit Parts(const char *name = "everything.tpr")
    {
        const std::string bytes = contents(fixture(name));
        // After the tag come ten words, and then the size of the body.
        const size_t size_at = bytes.find("release") + 8 + 40;
        header = bytes.substr(0, size_at);
        body = bytes.substr(size_at + 8, size_t(Xdr(bytes.substr(size_at)).hyper()));
    }
    Parts &replace(const std::string &from, const std::string &to)
    {
        body.replace(body.find(from), from.size(), to);
        return *this;
    }
    Parts &activate(const std::string &module)
    {
        const std::string flag = packed("active") + "b";
        body.at(body.find(flag, body.find(packed(module))) + flag.size()) = 1;
        return *this;
    }
    std::string joined() const
    {
        return header + big_endian(body.size(), 8) + body + std::string(-body.size() % 4, '\0');
    }

    std::string header, body;
};

void expect_atoms(const tern_system &s, const int32_t *atoms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ASSERT_LT(size_t(atoms[i]), s.atom_count);
}

// A file that is accepted must be safe to index with.
void expect_in_bounds(const tern_system &s)
{
    for (size_t i = 0; i < s.atom_count; i++) {
        ASSERT_LT(size_t(s.pairs.types[i]), size_t(s.pairs.type_count));
        ASSERT_LT(std::strlen(s.labels[i].name) + std::strlen(s.labels[i].residue), 10000u);
        for (const tern_groups &g : {s.temperature_groups, s.energy_groups})
            ASSERT_LT(g.of_atom ? g.of_atom[i] : 0, g.count);
    }
    expect_atoms(s, s.pairs.exclusions, 2 * s.pairs.exclusion_count);
    for (const tern_bonded_list *l = s.bonded; l < s.bonded + s.bonded_count; l++)
        expect_atoms(s, l->atoms, l->count * size_t(tern_term_describe(l->term)->atom_count));
    for (size_t i = 0; i < s.constraint_count; i++)
        expect_atoms(s, s.constraints[i].atoms, 2);
    for (size_t i = 0; i < s.water_count; i++)
        expect_atoms(s, s.waters[i].atoms, 3);
    for (size_t i = 0; i < s.vsite_count; i++)
        expect_atoms(s, s.vsites[i].atoms, 4);
}

class TprDamage : public FileTest
{
protected:
    tern_status open(const std::string &name)
    {
        const tern_status status = tern_tpr_read(ctx, name.c_str(), tpr.out());
        if (status == TERN_OK) {
            expect_in_bounds(tern_tpr_input(tpr)->system);
        } else {
            EXPECT_TRUE(says(name));
            EXPECT_EQ(message().find('\n'), std::string::npos);
            EXPECT_EQ(static_cast<tern_tpr *>(tpr), nullptr);
        }
        return status;
    }
    tern_status read(const std::string &bytes)
    {
        store(path("run.tpr"), bytes);
        return open(path("run.tpr"));
    }
    testing::AssertionResult copes_with(const std::string &bytes)
    {
        const tern_status status = read(bytes);
        if (!HasFailure() &&
            (status == TERN_OK || status == TERN_ERR_FORMAT || status == TERN_ERR_UNSUPPORTED))
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << message();
    }

    Owned<tern_tpr> tpr{tern_tpr_destroy};
};

TEST_F(TprDamage, SaysWhatIsThereInstead)
{
    EXPECT_EQ(open(path("missing.tpr")), TERN_ERR_IO);
    EXPECT_TRUE(says("No such file"));
    EXPECT_EQ(open(folder), TERN_ERR_IO);
    EXPECT_TRUE(says("is a directory"));
    ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
    EXPECT_EQ(open(path("pipe")), TERN_ERR_IO);
    EXPECT_TRUE(says("is a pipe"));
    EXPECT_EQ(read(""), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("is empty"));
    EXPECT_EQ(open(fixture("conf.gro")), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("is not a .tpr file"));
    EXPECT_EQ(tern_tpr_read(ctx, nullptr, tpr.out()), TERN_ERR_ARGUMENT);
    EXPECT_EQ(tern_tpr_read(ctx, "run.tpr", nullptr), TERN_ERR_ARGUMENT);
}

TEST_F(TprDamage, RefusesOtherVersionsWithTheRemedy)
{
    for (int version : {111, 139}) {
        Parts parts;
        parts.header.replace(parts.header.find(big_endian(138, 4)), 4, big_endian(version, 4));
        EXPECT_EQ(read(parts.joined()), TERN_ERR_UNSUPPORTED);
        EXPECT_TRUE(says("format " + std::to_string(version)));
        EXPECT_TRUE(says("formats 112 to 138"));
        EXPECT_TRUE(says("gmx grompp"));
    }
}

TEST_F(TprDamage, NoticesAFileOfAnyOtherLength)
{
    // The second has no stated size, and damage must outweigh all that it would be refused for.
    for (const char *name : {"everything.tpr", "versions/2019-many.tpr"}) {
        const std::string bytes = contents(fixture(name));
        for (size_t length = 0; length < bytes.size(); length++)
            ASSERT_EQ(read(bytes.substr(0, length)), TERN_ERR_FORMAT) << name << ", " << length;
        EXPECT_TRUE(says("is truncated"));
        EXPECT_EQ(read(bytes + big_endian(0, 4)), TERN_ERR_FORMAT);
        EXPECT_TRUE(says("4 bytes"));
    }
}

// Format 112 is format 116 with the parameters of implicit solvent.
TEST_F(TprDamage, ReadsTheFormatOfGromacs2018)
{
    const auto word = [](uint32_t value) { return big_endian(value, 4); };
    const auto with_solvent = [&](uint32_t solvent) {
        std::string bytes = contents(fixture("versions/2019.tpr"));
        bytes.replace(bytes.find(word(116)), 4, word(112));
        const std::string elements = word(3) + word(~0u) + word(~0u) + word(~0u);
        bytes.insert(bytes.find(elements) + 4, std::string(3 * 5 * 4, '\1'));
        const std::string permittivities = word(0x40000000) + word(0) + word(0x3f800000);
        return bytes.insert(bytes.rfind(permittivities) + 12,
                            std::string(4 * 4, '\1') + word(solvent) + std::string(7 * 4, '\1'));
    };
    ASSERT_EQ(read(with_solvent(0)), TERN_OK) << message();
    EXPECT_EQ(tern_tpr_input(tpr)->parameters.mesh[2], 48);
    EXPECT_EQ(read(with_solvent(1)), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("implicit-solvent = GBSA"));
}

TEST_F(TprDamage, NoticesABodyOfAnyOtherLengthEvenIfTheHeaderAgrees)
{
    Parts parts;
    ASSERT_EQ(read(parts.joined()), TERN_OK);
    parts.body += '\0';
    EXPECT_EQ(read(parts.joined()), TERN_ERR_FORMAT);
    for (parts.body.pop_back(); !parts.body.empty();) {
        parts.body.pop_back();
        ASSERT_EQ(read(parts.joined()), TERN_ERR_FORMAT) << parts.body.size() << ": " << message();
    }
}

TEST_F(TprDamage, CopesWithAHugeCountAnywhere)
{
    const std::string good = contents(fixture("everything.tpr"));
    for (size_t at = 0; at + 4 <= good.size(); at++)
        ASSERT_TRUE(copes_with(std::string(good).replace(at, 4, big_endian(0x7ffffffe, 4)))) << at;
}

TEST_F(TprDamage, CopesWithRandomBytes)
{
    std::mt19937 random(1);
    for (const char *name : {"everything.tpr", "versions/2022-double.tpr", "versions/2019.tpr",
                             "annealed.tpr", "pulled.tpr", "refused/many.tpr"}) {
        const std::string good = contents(fixture(name));
        for (int trial = 0; trial < 4000; trial++) {
            std::string bytes = good;
            // Small changes get further than large ones.
            for (int change = 0; change <= trial % 3; change++) {
                char &byte = bytes[random() % bytes.size()];
                byte = char(trial % 2 ? random() : byte + random() % 5 - 2);
            }
            ASSERT_TRUE(copes_with(bytes)) << name << ", trial " << trial;
        }
    }
}

TEST_F(TprDamage, RejectsValuesThatAreNotFinite)
{
    const std::string forty = big_endian(0x42200000, 4), nan = big_endian(0x7fc00000, 4);
    const std::string zero(4, '\0');
    EXPECT_EQ(read(Parts().replace(forty + zero + forty, nan + zero + forty).joined()),
              TERN_ERR_FORMAT);
    EXPECT_TRUE(says("a mass that is not finite"));
}

TEST_F(TprDamage, LimitsTheNestingOfModuleSettings)
{
    const auto nested = [](int depth) {
        std::string value;
        for (int level = 0; level < depth; level++)
            value += "A" + big_endian(1, 4);
        return Parts().replace(packed("active") + "b", packed("active") + value + "b").joined();
    };
    EXPECT_EQ(read(nested(20)), TERN_OK);
    EXPECT_EQ(read(nested(100000)), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("nested"));
}

// gmx grompp -e stores it, after the box and its ratios.
TEST_F(TprDamage, KeepsTheVelocityOfABoxThatHasInertia)
{
    for (const std::string name : {"scaled.tpr", "everything.tpr"}) {
        Parts parts(name.c_str());
        parts.body.replace(size_t{4} * (9 + 9 + 7), 4, big_endian(0x3e800000, 4));
        ASSERT_EQ(read(parts.joined()), TERN_OK);
        EXPECT_EQ(tern_tpr_input(tpr)->box_velocity.zy, name == "scaled.tpr" ? 0.25f : 0.0f);
    }
}

// grompp writes these only when it is built with their libraries.
TEST_F(TprDamage, RefusesOptionalModules)
{
    EXPECT_EQ(read(Parts().replace(packed("inactive"), packed("exafmm")).joined()),
              TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("fmm-backend = exafmm"));
    for (const std::string module : {"qmmm-cp2k", "colvars", "nnpot"}) {
        EXPECT_EQ(read(Parts().activate(module).joined()), TERN_ERR_UNSUPPORTED);
        EXPECT_TRUE(says(module + "-active = true"));
    }
}

TEST_F(TprDamage, RefusesAModuleThatHasNoSwitch)
{
    EXPECT_EQ(read(Parts().replace(packed("electric-field"), packed("magnet")).joined()),
              TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("the unknown module magnet"));
}

TEST_F(TprDamage, NamesTheFirstReasonsWhenThereAreTooMany)
{
    Parts parts("refused/many.tpr");
    for (const char *module : {"qmmm-cp2k", "colvars", "nnpot"})
        parts.activate(module);
    parts.replace(packed("electric-field"), packed(std::string(200, 'e')));
    parts.replace(packed("inactive"), packed("exafmm"));
    EXPECT_EQ(read(parts.joined()), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("external-potential; awh = yes"));
    EXPECT_TRUE(says("; and more"));
}

} // namespace
