// Runs with a PLUMED input that Tern has all of. tests/python compares them with PLUMED's.
#include <cmath>

#include "mdrun/run.h"

namespace
{

class Plumed : public PeptideTest
{
protected:
    // A tilde stands for the folder.
    void write(const std::string &name, std::string text) const
    {
        for (size_t at = 0; (at = text.find('~', at)) != std::string::npos;)
            text.replace(at, 1, folder.path + "/");
        std::ofstream(folder / name, std::ios::binary) << text;
    }
    tern_status run_with(const std::string &script)
    {
        write("p.dat", script);
        const std::string path = folder / "p.dat";
        options.plumed = path.c_str();
        return run();
    }
    std::string take(const std::string &name) const
    {
        std::string text = contents(folder / name);
        std::filesystem::remove(folder / name);
        return text;
    }

    const std::string hills =
        "d: DISTANCE ATOMS=1,60\nc: COORDINATION GROUPA=1-9 GROUPB=100-900:3 "
        "R_0=0.5\nm: METAD ARG=d,c SIGMA=0.02,0.3 HEIGHT=3 PACE=5 BIASFACTOR=5 "
        "GRID_MIN=0,0 GRID_MAX=2,90 GRID_BIN=200,600 FILE=~H\n"
        "v: MOVINGRESTRAINT ARG=d STEP0=0 AT0=1 KAPPA0=9 STEP1=99 AT1=2\n"
        "PRINT ARG=* STRIDE=3 FILE=~C\n";
};

TEST_P(Plumed, TheBiasMakesUpTheConservedEnergy)
{
    settings.thermostat = TERN_THERMOSTAT_NONE, settings.piston.kind = TERN_BAROSTAT_NONE;
    settings.step_count = 100, settings.time_step = 0.001;
    every.energies = 100, every.momentum = 0;
    ok(run_with("a: COM ATOMS=1-30\nb: COM ATOMS=60-90\nd: DISTANCE ATOMS=a,b\n"
                "c: COORDINATION GROUPA=1-40 GROUPB=100-2000 R_0=0.3\n"
                "r: RESTRAINT ARG=d,c AT=0,0 KAPPA=9000,0 SLOPE=0,30\n"
                "PRINT ARG=r.bias STRIDE=100 FILE=~C"));
    const auto biases = read_rows(folder / "C");
    const auto frames = energies();
    ASSERT_EQ(biases.size(), 2u);
    const double released = biases[0][1] - biases[1][1];
    EXPECT_GT(released, 300);
    EXPECT_NEAR(frames[1].value.at("Total Energy") - frames[0].value.at("Total Energy"), released,
                5);
}

TEST_P(Plumed, ContinuesExactly)
{
    resumes = true;
    ok(run_with(hills));
    const std::string whole = take("H") + take("C") + take("md.gro");
    take("md.cpt");
    for (const int64_t steps : {0, 10, 7, 0, TERN_STEPS_OF_INPUT}) {
        options.step_count = steps;
        ok(run_with(hills));
    }
    EXPECT_EQ(read_rows(folder / "H").size(), 8u);
    EXPECT_TRUE(take("H") + take("C") + take("md.gro") == whole);
    EXPECT_EQ(run_with(hills), TERN_ERR_IO);
    EXPECT_TRUE(says("cannot append to"));
}

TEST_P(Plumed, KeepsTheBiasAndItsHillsTogether)
{
    const auto changed = [&](const std::string &from, const std::string &to) {
        return std::string(hills).replace(hills.find(from), from.size(), to);
    };
    resumes = true;
    options.step_count = 10;
    ok(run_with(hills));
    EXPECT_EQ(run_with(changed("~H", "~Other")), TERN_ERR_IO);
    write("H.old", contents(folder / "H"));
    options.append = TERN_APPEND_NO, options.step_count = 2;
    ok(run_with(changed("BIASFACTOR=5", "BIASFACTOR=1.01")));
    const auto rows = read_rows(folder / "H");
    ASSERT_EQ(rows.size(), 2u);
    EXPECT_EQ(rows[1][0], 0.02);
    EXPECT_EQ(read_rows(folder / "H.cut0002").at(0), read_rows(folder / "H.old").at(1));
    // The first hill is read anew, as if it had been written with the new factor.
    const double u = (rows[1][1] - rows[0][1]) / 0.02, v = (rows[1][2] - rows[0][2]) / 0.3;
    const double bias = rows[0][5] / 101 * (std::exp(-(u * u + v * v) / 2) - std::exp(-6.25));
    EXPECT_NEAR(rows[1][5], 3 * 101 * std::exp(-bias / (0.01 * 2.494)), 0.5);

    resumes = false;
    write("C", "1 2");
    ok(run_with("RESTART\n" + hills));
    EXPECT_EQ(take("C").find("1 2\n#! FIELDS"), 0u);
}

TEST_P(Plumed, ReadsAnInputHoweverItIsSaved)
{
    settings.step_count = 0;
    write("i.ndx", "\xef\xbb\xbf[ Other ]\r\n1 2\r\n\r\n[ Some ]\r\n  5\t7\r\n9\r\n[ Last ]\r\n3");
    ok(run_with("g: COM ATOMS=5,7,9\nd: DISTANCE ATOMS=g,40\nPRINT ARG=d FILE=~C\n"));
    const std::string plain = take("C");
    for (const char *script : {"\xef\xbb\xbfg: COM ATOMS=5-9:2\r\n\r\n\td:\tDISTANCE  ATOMS=g,40 # "
                               "far\r\nPRINT ARG=d FILE=~C",
                               "com ...\n LABEL=g # a centre\n\n atoms={5 7 9}\n... com\nd: "
                               "...\nDISTANCE ATOMS=g,40\n...\n"
                               "PRINT ARG=* FILE=~C\nENDPLUMED\nno more",
                               "s: GROUP NDX_FILE=~i.ndx NDX_GROUP=Some\rg: CENTER ATOMS=s "
                               "MASS\rd: DISTANCE ATOMS=g,40\r"
                               "PRINT ARG=d FILE=~C\r"}) {
        ok(run_with(script));
        EXPECT_EQ(take("C"), plain) << script;
    }
}

TEST_P(Plumed, SaysWhatNeedsPlumedBeforeItWrites)
{
    const std::string d = "d: DISTANCE ATOMS=1,2\n";
    const std::pair<std::string, const char *> cases[] = {
        {d + "r: RMSD REFERENCE=a.pdb", "line 2: Tern has no action RMSD"},
        {"d: DISTANCE ATOMS=1,2 NOPBC", "does not take NOPBC"},
        {"d: DISTANCE ATOMS=1,99999", "atom 99999 is not in"},
        {"d: DISTANCE ATOMS=1,@CA-2", "'@CA-2' is not a group"},
        {"UNITS LENGTH=A", "only LENGTH=nm"},
        {d + "RESTART", "must come before"},
        {d + d, "d is used twice"},
        {d + "RESTRAINT ARG=d AT=1,5 KAPPA=2", "AT has 2 numbers, and needs 1"},
        {d + "RESTRAINT ARG=d AT=sqrt(2)", "not a plain number"},
        {d + "RESTRAINT ARG=d AT=1 KAPPA=2 STRIDE=2", "does not take STRIDE"},
        {d + "METAD ARG=d SIGMA=1 HEIGHT=1 PACE=1", "needs GRID_MIN"},
        {d + "PRINT ARG=d FILE=~C FMT=%s%n", "FMT is not"},
        {"COORDINATION GROUPA=1-9 R_0=1 NLIST NL_CUTOFF=2 NL_STRIDE=5", "NL_CUTOFF cuts"},
        {"COORDINATION GROUPA=1-9 SWITCH={CUSTOM FUNC=x R_0=1}", "no switching function CUSTOM"},
        {"COORDINATION GROUPA=1-9 SWITCH={EXP R_0=1", "brace is left open"},
        {"DISTANCE ...\nATOMS=1,2", "do not end in dots"}};
    for (const auto &[script, words] : cases) {
        EXPECT_EQ(run_with(script), TERN_ERR_UNSUPPORTED) << script;
        EXPECT_TRUE(says(words) && says("PLUMED_KERNEL")) << tern_context_message(ctx);
    }
    options.plumed_kernel = "/no/libplumedKernel.so";
    EXPECT_EQ(run_with("VOLUME"), TERN_ERR_IO);
    EXPECT_TRUE(says("/no/libplumedKernel.so"));
    options.plumed_kernel = "libm.so.6";
    EXPECT_EQ(run_with("VOLUME"), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("is not the libplumedKernel.so"));
    options.plumed_engine = TERN_PLUMED_DEVICE;
    EXPECT_EQ(run_with("VOLUME"), TERN_ERR_UNSUPPORTED);
    EXPECT_EQ(run_with("RESTART\n" + hills), TERN_ERR_IO);
    EXPECT_TRUE(says("METAD restarts from it"));
    write("H", "#! FIELDS time d c sigma_d sigma_c height biasf\n0 1 1 1 1 1 5\n0 1 1");
    EXPECT_EQ(run_with("RESTART\n" + hills), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("line 3"));
    EXPECT_EQ(folder.names(), (std::set<std::string>{"H", "p.dat"}));
}

TEST_P(Plumed, NamesTheVariableThatLeavesItsGridAndKeepsTheRowsBefore)
{
    settings.step_count = 500;
    EXPECT_EQ(run_with("d: DISTANCE ATOMS=200,900\ne: DISTANCE ATOMS=1,60\n"
                       "RESTRAINT ARG=e AT=0 KAPPA=1000\nPRINT ARG=e FILE=~C\n"
                       "METAD ARG=e SIGMA=0.1 HEIGHT=0 PACE=9 GRID_MIN=1 GRID_MAX=2 FILE=~H"),
              TERN_ERR_UNSTABLE);
    const auto rows = read_rows(folder / "C");
    ASSERT_FALSE(rows.empty());
    EXPECT_TRUE(says("at step " + std::to_string(rows.size()) + ", because of PLUMED's e"))
        << tern_context_message(ctx);
    EXPECT_NEAR(rows.back()[1], 1.01, 0.01);
}

ON_BOTH_BACKENDS(Plumed);

} // namespace
