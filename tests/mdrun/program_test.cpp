// The mdrun program, as a user calls it.
#include <gtest/gtest.h>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "mdrun/outputs.h"

namespace
{

namespace fs = std::filesystem;
using Names = std::set<std::string>;

class Program : public testing::Test
{
protected:
    void SetUp() override
    {
        fs::copy_file("examples/peptide/peptide.tpr", folder / "topol.tpr");
    }

    int run(const std::string &arguments, const std::string &wrapper = "")
    {
        const Folder elsewhere;
        const std::string program = fs::read_symlink("/proc/self/exe").parent_path() / "mdrun";
        const std::string command = "cd '" + folder.path + "' && " + wrapper + " '" + program +
                                    "' " + arguments + " >'" + elsewhere / "said" + "' 2>&1";
        const int status = std::system(command.c_str());
        said = contents(elsewhere / "said");
        return WEXITSTATUS(status);
    }

    void expect_refused(const std::string &arguments, const std::string &words)
    {
        const Names before = folder.names();
        EXPECT_EQ(run(arguments), 1) << arguments;
        EXPECT_TRUE(contains(said, words)) << said;
        EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1) << said;
        EXPECT_EQ(folder.names(), before);
    }

    Folder folder;
    std::string said;
};

TEST_F(Program, UsesGromacsDefaultNames)
{
    ASSERT_EQ(run("-nsteps 2"), 0) << said;
    EXPECT_EQ(folder.names(), (Names{"confout.gro", "ener.edr", "md.log", "state.cpt", "topol.tpr",
                                     "traj_comp.xtc"}));
    const std::string log = contents(folder / "md.log");
    EXPECT_EQ(log.rfind("\nPerformance:"), log.rfind('\n', log.size() - 2));
}

TEST_F(Program, StartsFromTextFilesWithoutGromacs)
{
    for (const char *name : {"md.mdp", "conf.gro", "topol.top"})
        fs::copy_file(std::string("examples/peptide/") + name, folder / name);
    expect_refused("-f md.mdp -s topol.tpr", "-f cannot go with -s");
    expect_refused("-n index.ndx", "-n needs -f, -p or -system");
    expect_refused("-f md.mdp -deffnm conf", "would replace the input conf.gro");
    expect_refused("-p topol.top", "grompp.mdp cannot be read");
    expect_refused("-system system.xml", "needs positions from -c");
    expect_refused("-f md.mdp -integrator i.xml", "-integrator needs -system");
    const std::string start = contents(folder / "conf.gro");
    std::ofstream(folder / "md.mdp", std::ios::app) << "gen-vel = yes\n";
    ASSERT_EQ(run("-f md -c conf -p topol -nsteps 2 -deffnm a -co end.pdb", "PATH="), 0) << said;
    EXPECT_EQ(contents(folder / "conf.gro"), start);
    EXPECT_TRUE(contains(contents(folder / "end.pdb"), "CRYST1"));
    EXPECT_TRUE(contains(said, "was drawn") && contains(contents(folder / "a.log"), "was drawn"));
}

TEST_F(Program, NamesFilesAfterTheDefaultUnlessTold)
{
    ASSERT_EQ(run("-deffnm run.1 -s topol -x 'my frames' -e e.edr -noconfout -nsteps 0"), 0)
        << said;
    EXPECT_EQ(folder.names(),
              (Names{"e.edr", "my frames.xtc", "run.1.cpt", "run.1.log", "topol.tpr"}));
}

TEST_F(Program, TakesExtensionsInCapitals)
{
    fs::rename(folder / "topol.tpr", folder / "A.TPR");
    ASSERT_EQ(run("-s A.TPR -deffnm a -c A.PDB -x A.XTC -nsteps 0"), 0) << said;
    EXPECT_TRUE(contains(contents(folder / "A.PDB"), "CRYST1"));
    ASSERT_EQ(run("-s A.TPR -deffnm b -rerun A.XTC"), 0) << said;
    EXPECT_EQ(read_edr(folder / "b.edr").size(), 1u);
}

TEST_F(Program, BacksUpWhatExists)
{
    for (const char *name : {"md.gro", "md.edr", "#md.edr.1#"})
        std::ofstream(folder / name) << name;
    ASSERT_EQ(run("-s -deffnm md -nsteps 0"), 1) << "-s without a name takes the default";
    ASSERT_EQ(run("-s topol.tpr -deffnm md -nsteps 0"), 0) << said;
    EXPECT_EQ(contents(folder / "#md.gro.1#"), "md.gro");
    EXPECT_EQ(contents(folder / "#md.edr.1#"), "#md.edr.1#");
    EXPECT_EQ(contents(folder / "#md.edr.2#"), "md.edr");
    EXPECT_TRUE(contains(said, "#md.edr.2#")) << said;
}

TEST_F(Program, StopsAtTheTimeLimitOrASignal)
{
    ASSERT_EQ(run("-nsteps -1 -maxh 0.0001 -resethway -nstlist 10 -v"), 0) << said;
    EXPECT_TRUE(contains(said, "time limit") && contains(said, "ns/day")) << said;
    EXPECT_EQ(read_edr(folder / "ener.edr").back().step % 10, 0);
    ASSERT_EQ(run("-s topol -deffnm cut -nsteps -1 -nstlist 10",
                  "timeout --foreground --preserve-status -s TERM 1"),
              0)
        << said;
    EXPECT_EQ(folder.names().count("cut.gro") + folder.names().count("cut.cpt"), 2u);
}

TEST_F(Program, StandsInForGmxWithItsPlacementFlags)
{
    ASSERT_EQ(run("-quiet mdrun -nsteps 0 -ntmpi 1 -nt 2 -pme gpu -bonded gpu -update gpu -pin on "
                  "-npme 0 -dlb no -dd 2 1 1 -reprod -c last.pdb -cpt -1"),
              0)
        << said;
    EXPECT_TRUE(
        contains(contents(folder / "md.log"),
                 "without effect: -quiet -pme -bonded -update -npme -dlb -dd -reprod -ntmpi\n"));
    EXPECT_TRUE(contains(contents(folder / "last.pdb"), "CRYST1"));
    ASSERT_EQ(run("mdrun -nsteps 0 -nobackup -cpt -1 -noconfout"), 0) << said;
    EXPECT_EQ(folder.names(),
              (Names{"ener.edr", "last.pdb", "md.log", "topol.tpr", "traj_comp.xtc"}));
}

TEST_F(Program, CanBeHeldToAnInstructionSet)
{
    ASSERT_EQ(run("-nsteps 0 -nb cpu -simd portable"), 0) << said;
    EXPECT_TRUE(contains(contents(folder / "md.log"), "CPU (portable)"));
}

TEST_F(Program, ContinuesAsAJobScriptDoes)
{
    expect_refused("-cpi -append", "no checkpoint state.cpt");
    for (int part = 0; part < 2; part++)
        ASSERT_EQ(run("-s topol -deffnm md -cpi -nsteps 3"), 0) << said;
    EXPECT_EQ(steps_of(read_edr(folder / "md.edr")), (std::vector<int64_t>{0, 6}));
    ASSERT_EQ(run("-s topol -deffnm md -cpi md.cpt -nsteps 3 -noappend"), 0) << said;
    EXPECT_EQ(read_edr(folder / "md.part0003.edr").back().step, 9);
    expect_refused("-s topol -deffnm md -cpi -append", "-noappend");
    ASSERT_EQ(run("-s topol -deffnm md -cpi -nsteps 3"), 0) << said;
    EXPECT_EQ(folder.names().count("md.part0004.gro") + folder.names().count("md_prev.cpt"), 2u);
}

TEST_F(Program, RefusesBadArgumentsInOneLine)
{
    expect_refused("-multidir a -replex 10", "-replex needs two folders");
    expect_refused("-nsteps ten", "'ten'");
    expect_refused("-nsteps", "-nsteps needs");
    expect_refused("-nsteps 1 -nsteps 2", "twice");
    expect_refused("-nb fpga", "'fpga'");
    expect_refused("-pin maybe", "'maybe'");
    expect_refused("-simd mmx", "'mmx'");
    expect_refused("-maxh nan", "-maxh");
    expect_refused("-nb cpu -gpu_id 0", "-gpu_id");
    expect_refused("-gpu_id 999,0", "cannot use a GPU");
    expect_refused("-o out.tng", ".tng");
    expect_refused("topol.tpr", "belongs to no option");
    expect_refused("-s 'no\nsuch'", "such.tpr");
    expect_refused("-c nowhere/out.gro", "nowhere/out.gro");
    expect_refused("-nstlist 100000", "-nstlist");
}

TEST_F(Program, AnnouncesTheCpuOrRefusesItWhereThereIsNoGpu)
{
    const std::string hidden = "CUDA_VISIBLE_DEVICES=";
    EXPECT_EQ(run("-nb gpu", hidden), 1);
    EXPECT_TRUE(contains(said, "cannot use a GPU: ")) << said;
    EXPECT_EQ(folder.names(), Names{"topol.tpr"});
    ASSERT_EQ(run("-nsteps 0", hidden), 0) << said;
    EXPECT_TRUE(contains(said, "Running on the CPU: ")) << said;
    EXPECT_TRUE(contains(contents(folder / "md.log"), "Running on the CPU: "));
}

// Root may write anywhere, unless it gives up that right.
TEST_F(Program, RefusesAnUnwritableFolderBeforeItStarts)
{
    const std::string plain_user = geteuid() == 0 ? "setpriv --bounding-set=-dac_override" : "";
    if (run("-version", plain_user) != 0)
        GTEST_SKIP() << "root's rights cannot be dropped: " << said;
    fs::create_directory(folder / "closed");
    fs::permissions(folder / "closed", fs::perms::owner_read | fs::perms::owner_exec);
    for (const std::string flag : {"-g", "-e", "-x", "-c", "-cpo"}) {
        EXPECT_EQ(run(flag + " closed/md", plain_user), 1);
        EXPECT_TRUE(contains(said, "closed/md.") && contains(said, "Permission denied")) << said;
        EXPECT_EQ(folder.names(), (Names{"closed", "topol.tpr"}));
    }
}

TEST_F(Program, ReportsALimitOnFileSizesAsAFullDisk)
{
    EXPECT_EQ(run("-nsteps 0", "ulimit -f 50 &&"), 1);
    EXPECT_TRUE(contains(said, "state.cpt") && contains(said, "too large")) << said;
}

TEST_F(Program, RefusesATruncatedInputInOneLine)
{
    std::ofstream(folder / "md.log") << "precious";
    for (const uintmax_t size :
         {fs::file_size(folder / "topol.tpr") - 1, uintmax_t{5000}, uintmax_t{0}}) {
        fs::resize_file(folder / "topol.tpr", size);
        expect_refused("", "topol.tpr");
    }
    EXPECT_EQ(contents(folder / "md.log"), "precious");
}

TEST_F(Program, PrintsHelpAndVersion)
{
    EXPECT_EQ(run("-h"), 0);
    EXPECT_TRUE(contains(said, "-deffnm"));
    EXPECT_EQ(run("--version"), 0);
    EXPECT_TRUE(contains(said, tern_version()));
    EXPECT_EQ(folder.names(), Names{"topol.tpr"});
}

} // namespace
