// A run is interrupted at each change that it makes to a file, and then continued.
#include <cerrno>

#include "faults/injection.h"
#include "mdrun/run.h"

namespace
{

namespace fs = std::filesystem;

class Disk : public PeptideTest
{
protected:
    void SetUp() override
    {
        PeptideTest::SetUp();
        if (!ctx)
            return;
        resumes = true;
        settings.pair_model.coulomb = TERN_COULOMB_REACTION_FIELD;
        settings.drift_tolerance = 0.0, settings.list_radius = 1.0;
        settings.step_count = 7;
        every.search = every.positions = every.compressed = every.energies = 3;
        every.sample = 1;
        options.checkpoint_minutes = 0.0;
        ok(run("whole"));
    }
    void TearDown() override
    {
        before_file_change = nullptr;
    }

    void expect_continuation(const std::string &name)
    {
        ok(run(name + "/md"));
        for (const std::string kind : {".trr", ".xtc", ".edr", ".gro"})
            EXPECT_TRUE(contents(folder / name + "/md" + kind) == contents(folder / "whole" + kind))
                << name << kind;
        EXPECT_FALSE(fs::exists(folder / name + "/md.cpt.tmp"));
        fs::remove_all(folder / name);
    }
};

// A copy of the folder at that moment is what SIGKILL would leave.
TEST_P(Disk, AKillAtAnyMomentLosesNothing)
{
    fs::create_directory(folder / "live");
    int moments = 0, in_checkpoints = 0;
    before_file_change = [&] {
        fs::copy(folder / "live", folder / std::to_string(moments++));
        in_checkpoints += fs::exists(folder / "live/md.cpt.tmp");
        return 0;
    };
    ok(run("live/md"));
    before_file_change = nullptr;
    EXPECT_GE(in_checkpoints, 7);
    for (int moment = 0; moment < moments; moment++)
        expect_continuation(std::to_string(moment));
}

TEST_P(Disk, FillingUpAtAnyMomentLeavesWholeFrames)
{
    for (int room = 0;; room++) {
        const std::string name = "full" + std::to_string(room);
        fs::create_directory(folder / name);
        int changes = 0;
        before_file_change = [&] { return changes++ < room ? 0 : ENOSPC; };
        const tern_status status = run(name + "/md");
        before_file_change = nullptr;
        if (changes <= room) {
            ok(status);
            EXPECT_GT(room, 30);
            return;
        }
        ASSERT_EQ(status, TERN_ERR_IO) << room;
        EXPECT_TRUE(says("No space left") && says(name + "/md")) << tern_context_message(ctx);
        EXPECT_LE(trajectory(name + "/md").size(), 3u); // reading half a frame throws
        if (fs::file_size(folder / name + "/md.edr") > 0) {
            EXPECT_LE(energies(name + "/md").size(), 4u);
        }
        expect_continuation(name);
    }
}

ON_BOTH_BACKENDS(Disk);

} // namespace
