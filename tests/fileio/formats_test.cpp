// The layout of .trr, .edr, .gro, .pdb and .g96 files.
#include <cmath>
#include <random>

#include "fileio/files.h"

namespace
{

using Integers = std::vector<int32_t>;
using Singles = std::vector<float>;

class Trr : public FileTest
{
};

TEST_F(Trr, HoldsTheArraysThatArePresent)
{
    const tern_vec3 x[2] = {{1, 2, 3}, {4, 5, 6}}, v[2] = {{7, 8, 9}, {10, 11, 12}},
                    f[2] = {{13, 14, 15}, {16, 17, 18}};
    const tern_triangular box = {1, 2, 3, 4, 5, 6};
    const std::string name = create("out.trr");
    for (int mask = 1; mask < 8; mask++) {
        const tern_frame frame = {mask,
                                  0.5,
                                  box,
                                  2,
                                  mask & 1 ? x : nullptr,
                                  mask & 2 ? v : nullptr,
                                  mask & 4 ? f : nullptr,
                                  0};
        ok(tern_write_trr(file, &frame));
    }
    Xdr in(contents(name));
    for (int mask = 1; mask < 8; mask++) {
        EXPECT_EQ(in.integers(2), (Integers{1993, 13}));
        EXPECT_EQ(in.text(), "GMX_trn_file");
        EXPECT_EQ(in.integers(7), (Integers{0, 0, 36, 0, 0, 0, 0}));
        for (int k = 0; k < 3; k++)
            EXPECT_EQ(in.integer(), mask >> k & 1 ? 24 : 0);
        EXPECT_EQ(in.integers(3), (Integers{2, mask, 0}));
        EXPECT_EQ(in.singles(11), (Singles{0.5f, 0, 1, 0, 0, 2, 4, 0, 3, 5, 6}));
        for (int i = 0; i < 18; i++) {
            if (mask >> i / 6 & 1) {
                EXPECT_EQ(in.single(), i + 1);
            }
        }
    }
    EXPECT_TRUE(in.done());
    EXPECT_EQ(tern_write_trr(file, nullptr), TERN_ERR_ARGUMENT);
}

class Edr : public FileTest
{
};

TEST_F(Edr, HoldsSumsOnlyOfSeveralSamples)
{
    const tern_energy_label labels[2] = {{"Potential", "kJ/mol"}, {"Bond", ""}};
    const tern_energy_value values[2] = {{1, 2, 3}, {4, 5, 6}};
    const std::string name = create("out.edr");
    ok(tern_write_edr_header(file, 2, labels));
    for (int samples : {0, 1, 2}) {
        const tern_energy_frame frame = {6000000000, 0.1, 0.002, 50, samples, 2, values};
        ok(tern_write_edr_frame(file, &frame));
    }
    Xdr in(contents(name));
    EXPECT_EQ(in.integers(3), (Integers{-55555, 5, 2}));
    for (const char *text : {"Potential", "kJ/mol", "Bond", ""})
        EXPECT_EQ(in.text(), text);
    for (int samples : {0, 0, 2}) {
        EXPECT_EQ(in.single(), -2e10f);
        EXPECT_EQ(in.integers(2), (Integers{-7777777, 5}));
        EXPECT_EQ(in.wide(), 0.1);
        EXPECT_EQ(in.hyper(), 6000000000);
        EXPECT_EQ(in.integer(), samples);
        EXPECT_EQ(in.hyper(), 50);
        EXPECT_EQ(in.wide(), 0.002);
        EXPECT_EQ(in.integers(6), (Integers{2, 0, 0, 32, 0, 0}));
        const Singles expected = samples ? Singles{1, 3, 2, 4, 6, 5} : Singles{1, 4};
        EXPECT_EQ(in.singles(expected.size()), expected);
    }
    EXPECT_TRUE(in.done());
}

TEST_F(Edr, RejectsMissingColumns)
{
    const std::string name = create("out.edr");
    const tern_energy_label label = {"Potential", nullptr};
    const tern_energy_frame frame = {0, 0, 0.002, 1, 1, 1, nullptr};
    EXPECT_EQ(tern_write_edr_header(file, 1, &label), TERN_ERR_ARGUMENT);
    EXPECT_EQ(tern_write_edr_header(file, 0, &label), TERN_ERR_ARGUMENT);
    EXPECT_EQ(tern_write_edr_frame(file, &frame), TERN_ERR_ARGUMENT);
    EXPECT_EQ(contents(name), "");
}

class Structure : public FileTest
{
protected:
    tern_status write()
    {
        tern_system system = {};
        system.title = title.c_str();
        system.atom_count = labels.size();
        system.labels = labels.data();
        const tern_frame frame = {
            0, 0, box, x.size(), x.data(), v.empty() ? nullptr : v.data(), nullptr, 0};
        create("structure");
        return writer(file, &system, &frame);
    }
    std::vector<std::string> lines()
    {
        ok(write());
        std::istringstream text(contents(path("structure")));
        std::vector<std::string> result;
        for (std::string line; std::getline(text, line);)
            result.push_back(line);
        return result;
    }

    decltype(&tern_write_gro) writer = tern_write_gro;
    std::string title = "Title";
    std::vector<tern_atom_label> labels = {{"OW", "SOL", 1}};
    std::vector<tern_vec3> x = {{1, -2, 3}}, v;
    tern_triangular box = {4, 0, 0, 5, 0, 1234};
};

using Gro = Structure;

TEST_F(Gro, HasFixedColumns)
{
    EXPECT_EQ(lines(), (std::vector<std::string>{"Title", "    1",
                                                 "    1SOL     OW    1   1.000  -2.000   3.000",
                                                 "   4.00000   5.00000  1234.00000"}));
}

TEST_F(Gro, FormatsNumbersAsPrintfDoesAndWrapsCounters)
{
    std::mt19937 random(1);
    const auto number = [&](int limit) {
        // Multiples of 1/32 include ties.
        const float value = float((random() / 2147483648.0 - 1) * limit);
        return random() % 2 ? std::round(value * 32) / 32 : value / float(1 << random() % 24);
    };
    labels.clear(), x.clear();
    for (int i = 0; i < 100010; i++) {
        labels.push_back({"C", "R", i});
        x.push_back({number(999), number(999), number(999)});
        v.push_back({number(99), number(99), number(99)});
    }
    const std::vector<std::string> text = lines();
    ASSERT_EQ(text.size(), x.size() + 3);
    EXPECT_EQ(text[1], "100010");
    for (int i = 0; i < int(x.size()); i++) {
        char line[128];
        std::snprintf(line, sizeof line, "%5dR        C%5d%8.3f%8.3f%8.3f%8.4f%8.4f%8.4f",
                      i % 100000, (i + 1) % 100000, x[i].x, x[i].y, x[i].z, v[i].x, v[i].y, v[i].z);
        ASSERT_EQ(text[i + 2], line);
    }
}

TEST_F(Gro, KeepsItsShapeWhateverTheNames)
{
    title = "two\nlines\r of %s \xc3\xa5";
    labels[0] = {"\xc3\xa5\nLONG", "RESIDUE", -123456};
    std::vector<std::string> text = lines();
    ASSERT_EQ(text.size(), 4u);
    EXPECT_EQ(text[0], "two lines  of %s \xc3\xa5");
    EXPECT_EQ(text[2].substr(0, 20), "-3456RESID???LO    1");
    title = std::string(3999, 'a') + "\xc3\xa5" + std::string(9000, 'b');
    EXPECT_EQ(lines()[0], std::string(3999, 'a'));
}

TEST_F(Gro, RejectsNumbersThatDoNotFit)
{
    for (float bad : {NAN, INFINITY, 10000.0f, -1000.0f}) {
        x[0].y = bad;
        EXPECT_EQ(write(), TERN_ERR_UNSTABLE);
        EXPECT_TRUE(says("position of atom 1"));
    }
    x[0].y = 0;
    v = {{0, 0, -100}};
    EXPECT_EQ(write(), TERN_ERR_UNSTABLE);
    EXPECT_TRUE(says("velocity of atom 1"));
    v.clear();
    box.zy = NAN;
    EXPECT_EQ(write(), TERN_ERR_UNSTABLE);
    EXPECT_EQ(contents(path("structure")), "");
    labels.push_back(labels[0]);
    EXPECT_EQ(write(), TERN_ERR_ARGUMENT);
}

TEST_F(Structure, PdbHasFixedColumnsInAngstroms)
{
    writer = tern_write_pdb;
    labels = {{"OW", "SOL", 1}, {"HD11X", "POPCX", 12345}, {"K", "K", -7}};
    x = {{1, -2, 3}, {-99.5f, 999.5f, 0.00006f}, {0, 0, 0}};
    box = {4, 0.5f, 1, 5, -1.5f, 6};
    EXPECT_EQ(lines(),
              (std::vector<std::string>{
                  "TITLE     Title", "REMARK    THIS IS A SIMULATION BOX",
                  "CRYST1   40.000   50.249   62.650 102.85  80.82  84.29 P 1           1",
                  "MODEL        1",
                  "ATOM      1  OW  SOL     1      10.000 -20.000  30.000  1.00  0.00            ",
                  "ATOM      2 HD11 POPC 2345    -995.0009995.000   0.001  1.00  0.00            ",
                  "ATOM      3  K     K    -7       0.000   0.000   0.000  1.00  0.00            ",
                  "TER", "ENDMDL"}));
    x[1].x = -100;
    EXPECT_EQ(write(), TERN_ERR_UNSTABLE);
    EXPECT_TRUE(says("position of atom 2"));
    EXPECT_EQ(contents(path("structure")), "");
}

TEST_F(Structure, G96HasBlocksOfNineDecimals)
{
    writer = tern_write_g96;
    v = {{0.58f, 0, -1}};
    EXPECT_EQ(lines(), (std::vector<std::string>{
                           "TITLE", "Title", "END", "POSITION",
                           "    1 SOL   OW         1    1.000000000   -2.000000000    3.000000000",
                           "END", "VELOCITY",
                           "    1 SOL   OW         1    0.579999983    0.000000000   -1.000000000",
                           "END", "BOX", "    4.000000000    5.000000000 1234.000000000", "END"}));
    v[0].y = NAN;
    EXPECT_EQ(write(), TERN_ERR_UNSTABLE);
    EXPECT_TRUE(says("velocity of atom 1"));
}

} // namespace
