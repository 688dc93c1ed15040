// Topologies against values worked out by hand. tests/python compares them with grompp's.
#include <regex>

#include "prepare/fixture.h"

namespace
{

using Topology = TextTest;
using Floats = std::vector<float>;

Floats parameters(const tern_system &s, tern_term term)
{
    for (const tern_bonded_list *l = s.bonded; l < s.bonded + s.bonded_count; l++)
        if (l->term == term)
            return {l->parameters,
                    l->parameters + l->count * size_t(tern_term_describe(term)->parameter_count)};
    return {};
}

// All that a reader could get wrong, as numbers.
Floats summary(const tern_run_input &input)
{
    const tern_system &s = input.system;
    Floats all = {float(s.pairs.exclusion_count), input.box.zz, float(input.parameters.step_count)};
    for (int term = 0; term < TERN_TERM_COUNT; term++)
        for (const float value : parameters(s, tern_term(term)))
            all.push_back(value);
    for (size_t i = 0; i < s.atom_count; i++)
        all.insert(all.end(), {s.masses[i], s.charges[i], input.x[i].x, input.x[i].z});
    return all;
}

TEST_F(Topology, TakesParametersFromTypesAndMacros)
{
    files["run.mdp"] += "define = -DSTIFF";
    const tern_system &s = read().system;
    EXPECT_EQ(Floats(s.masses, s.masses + 4), (Floats{12, 13, 15, 16}));
    EXPECT_EQ(Floats(s.charges, s.charges + 3), (Floats{0.25f, 0.5f, -0.75f}));
    const Floats bonds = parameters(s, TERN_TERM_BOND);
    EXPECT_EQ(Floats(bonds.begin(), bonds.begin() + 8),
              (Floats{0.15f, 1000, 0.14f, 2000, 0.13f, 3000, 0.125f, 900}));
    EXPECT_EQ(parameters(s, TERN_TERM_LINEAR_ANGLE), (Floats{0.75f, 400}));
    // The first of two with one wildcard, again, and a block whose last term has no strength.
    Floats strengths;
    const Floats propers = parameters(s, TERN_TERM_PROPER);
    for (size_t k = 1; k < propers.size(); k += 3)
        strengths.push_back(propers[k]);
    EXPECT_EQ(strengths, (Floats{3, 1, 2, 5, 5, 6}));
    // Half the listed epsilon of 0.125, at a sigma of 0.4.
    EXPECT_FLOAT_EQ(parameters(s, TERN_TERM_PAIR_14)[0], 0.25f * std::pow(0.4f, 6.0f));
    EXPECT_TRUE(notes("line 31: this replaces earlier parameters"));
    EXPECT_TRUE(notes("counts twice"));
}

TEST_F(Topology, ReadsFilesAsPeopleSaveThem)
{
    const Floats clean = summary(read());
    const auto originals = files;
    const std::pair<const char *, const char *> habits[] = {
        {"\n", "\r\n"},    {"^", "\xef\xbb\xbf"}, {"\n$", ""},
        {"\n", "  \n"},    {" +", "\t"},          {"\n", "\r"},
        {" ", "\xc2\xa0"}, {"\n", "\n  "},        {"([^\\\\])\n", "$1 ; \xc3\x85ngstr\xf6m\n"}};
    for (size_t k = 0; k < std::size(habits); k++) {
        files = originals;
        for (auto &[name, text] : files)
            if (name != "conf.gro" || k < 4) // which has fixed columns
                text = std::regex_replace(text, std::regex(habits[k].first), habits[k].second);
        EXPECT_EQ(summary(read()), clean) << k;
    }
}

TEST_F(Topology, LooksForIncludesInOrder)
{
    const std::string whole = files["topol.top"];
    files["topol.top"] = "#include \"my field.ff/outer.itp\" ; it includes the rest\n";
    files["second/my field.ff/outer.itp"] = "#include <inner.itp>\n";
    files["second/inner.itp"] = "#error the library comes last\n";
    files["listed/inner.itp"] = whole;
    files["run.mdp"] = "include = -I" + path("listed");
    EXPECT_EQ(prepare(), TERN_ERR_IO);
    EXPECT_TRUE(says("topol.top, line 1: my field.ff/outer.itp is not beside this file"));
    library = path("first") + "::" + path("second");
    EXPECT_EQ(read().system.atom_count, 9u);
    files["second/my field.ff/inner.itp"] = "\n#error the neighbour comes first\n";
    EXPECT_EQ(prepare(), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("my field.ff/inner.itp, line 2: #error the neighbour"));
}

TEST_F(Topology, RefusesLoopsAndFloods)
{
    files["a.itp"] = "#ifndef A\n#define A\n#include \"a.itp\"\n#endif\n";
    files["b.itp"] = "\n#include \"./topol.top\"\n";
    replace("topol.top", "#ifndef", "#include \"a.itp\"\n#ifndef");
    ok(prepare());
    expect_fault("topol.top", "a.itp", "b.itp", "b.itp, line 2: the includes form a loop");
    std::string doubling, nesting;
    for (int k = 0; k < 70; k++) {
        const std::string own = "M" + std::to_string(k), next = " M" + std::to_string(k + 1);
        doubling.append("#define ").append(own).append(next).append(next).append("\n");
        nesting += "#ifndef B\n";
    }
    expect_fault("topol.top", "Types", doubling + "M0", "macros that", TERN_ERR_UNSUPPORTED);
    expect_fault("topol.top", "Types", nesting, "nest over 64", TERN_ERR_UNSUPPORTED);
    expect_fault("topol.top", "thing 1", "thing 5000000", "it has 9 atoms, and");
}

TEST_F(Topology, NamesTheLineAndTheCause)
{
    const char *const faults[][3] = {
        {"#endif\n#define L", "#define L", "line 2: this condition has no #endif"},
        {"#else", "#elif 1", "#elif is none of"},
        {"[ pairtypes ]", "[ pairtype ]", "line 26: there is no directive [ pairtype ]"},
        {"[ system ]", "[ bondtypes ]", "must come before the first [ moleculetype ]"},
        {"4 C  2", "4 Q  2", "line 62: Q is not among the [ atomtypes ]"},
        {"4 C  2", "5 C  2", "atom 5 should be atom 4"},
        {"-0.75 15", "-0,75 15", "the charge is '-0,75', which is not a number"},
        {"-0.75 15", "-0.75 0", "has a mass of 0, and is no virtual site"},
        {"M1 2", "M1 2 0 1", "has a mass of 1, and is a virtual site"},
        {"3 4 1\n", "3 5 1\n",
         "line 72: a bond has no parameters, neither here nor in the force "
         "field for the types B D"},
        {"3 4 1\n", "3 10 1\n", "atom 10 is not in Thing"},
        {"3 4 1\n", "3 3 1\n", "atom 3 is named twice"},
        {"3 4 1\n", "3 4 1 0.1\n", "a bond takes 2 parameters"},
        {"3 4 1\n", "3 4 11\n", "bonds have no function 11"},
        {"B C 3", "X A B X 9 0 1 3\nB C 3", "must stand together"},
        {"7 2 4 1 100 200\n", "", "the site 7 of Thing has no parameters"},
        {"4 5 1\n", "4 9 1 0.1\n", "the site 9 of Thing is in a constraint"},
        {"9 2 1 3 5", "9 2 1 3 5\n8 1 2", "the site 8 of Thing is built twice"},
        {"thing 1", "things 1", "there is no [ moleculetype ] called things"},
        {"[ system ]", "[ position_restraints ]\n1 1 1 1 1\n[ system ]", "with -r"}};
    for (const auto &[words, with, cause] : faults)
        expect_fault("topol.top", words, with, cause);
}

TEST_F(Topology, RefusesOnlyWhatIsUsed)
{
    replace("topol.top", "[ system ]",
            "[ moleculetype ]\nOdd 1\n[ atoms ]\n1 C 1 R A 1\n2 C 1 R B 1\n"
            "[ bonds ]\n1 2 8 0 1\n[ system ]");
    ok(prepare());
    expect_fault("topol.top", "thing 1", "Odd 1", "not support tabulated bonds, in molecule Odd",
                 TERN_ERR_UNSUPPORTED);
}

TEST_F(Topology, ReadsALargeStructureWithMoreDecimals)
{
    const int count = 100005;
    files["topol.top"] = "[ defaults ]\n1 1\n[ atomtypes ]\nA 40 0 A 0 0\n[ moleculetype ]\nAr 0\n"
                         "[ atoms ]\n1 A 1 AR AR 1\n[ system ]\n[ molecules ]\nAr 100005";
    std::string &gro = files["conf.gro"] = "\n" + std::to_string(count) + "\n";
    for (int i = 1; i <= count; i++) {
        char line[128];
        snprintf(line, sizeof line, "%5dAR      AR%5d%11.6f%11.6f%11.6f%s\n", i % 100000,
                 i % 100000, 1e-4 * i, 1.0, 2.0, i == 7 ? "  0.1234567  0.0000000  0.0000000" : "");
        gro += line;
    }
    gro += "20 20 20";
    const tern_run_input &input = read();
    EXPECT_EQ(input.x[count - 1].x, 10.0005f);
    EXPECT_EQ(input.system.labels[count - 1].residue_number, count);
    EXPECT_EQ(input.v[6].x, 0.1234567f);
    EXPECT_EQ(input.v[7].x, 0.0f);
    EXPECT_STREQ(tern_prepared_notes(made), "");
}

TEST_F(Topology, ChecksTheStructure)
{
    expect_fault("conf.gro", "3.00000   3.00000   3.00000", "0 0 0", "conf.gro: it has no box");
    replace("conf.gro", "   A2", "   XX");
    for (int k = 0; k < 50; k++) // other notes do not crowd it out
        replace("topol.top", "B A 1 0.14", "A A 1 0.1 " + std::to_string(k) + "\nB A 1 0.14");
    ok(prepare());
    EXPECT_TRUE(notes("The first is atom 2, XX here and A2 there"));

    files["topol.top"] = contents("tests/fileio/data/topol.top");
    replace("topol.top", "[ position_restraints ]\n2 1 100 200 300", "");
    files[structure = "a.pdb"] = contents("tests/prepare/data/everything.pdb");
    files["a.g96"] = contents("tests/prepare/data/everything.g96");
    const tern_run_input from_pdb = read();
    const tern_vec3 last = from_pdb.x[26];
    expect_fault("a.pdb", "   5.800", "   5,800", "a.pdb, line 5: a coordinate is '5,800'");
    expect_fault("a.pdb", "CRYST1", "REMARK", "it has no box");
    structure = "a.g96";
    const tern_run_input &from_g96 = read();
    EXPECT_NEAR(from_g96.x[26].y, last.y, 1e-6);
    EXPECT_NEAR(from_g96.box.zy, from_pdb.box.zy, 1e-3); // angles have two decimals
    expect_fault("a.g96", "END\nBOX", "BOX", "a.g96, line");
}

} // namespace
