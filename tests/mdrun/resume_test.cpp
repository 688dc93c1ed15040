// Runs that stop and continue, against runs that do not.
#include <cmath>
#include <functional>
#include <random>
#include <utility>

#include <tern/checkpoint.h>

#include "mdrun/run.h"

namespace
{

class Resume : public PeptideTest
{
protected:
    void SetUp() override
    {
        PeptideTest::SetUp();
        resumes = true;
        settings.step_count = 63;
        options.search_interval = 25;
        every.energies = every.positions = every.velocities = every.forces = 7;
        every.compressed = 3;
        every.sample = 1;
        every.thermostat = every.barostat = 2;
    }

    void expect_same_files() const
    {
        for (const std::string extension : {".trr", ".xtc", ".edr", ".gro"})
            EXPECT_TRUE(contents(folder / ("md" + extension)) ==
                        contents(folder / ("whole" + extension)))
                << extension;
    }

    // The parts end between searches, after prunings, twice in the life of one list, and at once.
    void expect_exact_in_parts()
    {
        ok(run("whole"));
        for (const int64_t steps : {0, 14, 7, 15, 0, TERN_STEPS_OF_INPUT}) {
            options.step_count = steps;
            ok(run());
        }
        expect_same_files();
    }
};

TEST_P(Resume, IsExactWithStochasticBaths)
{
    expect_exact_in_parts();
}

TEST_P(Resume, IsExactWithInertialBaths)
{
    settings.thermostat = TERN_THERMOSTAT_NOSE_HOOVER;
    settings.chain_length = 1;
    settings.piston = {TERN_BAROSTAT_PARRINELLO_RAHMAN,
                       {1, 1, 1},
                       {4.5e-5, 4.5e-5, 4.5e-5, 1e-5, 1e-5, 1e-5},
                       2.0,
                       300,
                       TERN_COUPLING_ANISOTROPIC};
    expect_exact_in_parts();
}

TEST_P(Resume, IsExactWithLangevinDynamicsInAField)
{
    settings.integrator = TERN_INTEGRATOR_LANGEVIN;
    settings.thermostat = TERN_THERMOSTAT_NONE;
    settings.field[1] = {0.5, 100.0, 0.0, 0.0};
    expect_exact_in_parts();
}

TEST_P(Resume, IsExactWithVelocityVerlet)
{
    settings.integrator = TERN_INTEGRATOR_VELOCITY_VERLET;
    settings.thermostat = TERN_THERMOSTAT_NOSE_HOOVER;
    settings.chain_length = 4;
    settings.piston.kind = TERN_BAROSTAT_NONE;
    expect_exact_in_parts();
}

TEST_P(Resume, IsExactAfterAStopOrACrash)
{
    ok(run("whole"));
    options.checkpoint_minutes = 0.0;
    options.progress = [](void *, const tern_progress *progress) { return progress->step > 30; };
    ok(run());
    EXPECT_EQ(energies().back().step, 50);
    // As if the run had died before its second checkpoint, in the middle of a frame.
    std::filesystem::rename(folder / "md_prev.cpt", folder / "md.cpt");
    std::ofstream(folder / "md.xtc", std::ios::app) << "half a frame";
    options.progress = nullptr;
    ok(run());
    EXPECT_TRUE(contains(contents(folder / "md.log"), "Continuing from step 25"));
    expect_same_files();
}

TEST_P(Resume, MovesFromAndToTheCpu)
{
    ok(run("whole"));
    Owned<tern_context> cpu(tern_context_destroy);
    tern_context_options one_thread = TERN_CONTEXT_OPTIONS_INIT;
    one_thread.thread_count = 1;
    ASSERT_EQ(tern_context_create(&one_thread, cpu.out()), TERN_OK);
    options.step_count = 21;
    for (tern_context *where : std::vector<tern_context *>{ctx, cpu, ctx})
        check(where, run("md", where));
    ASSERT_EQ(steps_of(energies()), steps_of(energies("whole")));
    // Rounding differences grow, but over 0.1 ps not to a thousandth of the energy's fluctuation.
    for (const char *name : {"Potential", "Conserved En."})
        EXPECT_NEAR(energies().back().value.at(name), energies("whole").back().value.at(name), 1.0)
            << name;
}

TEST_P(Resume, CountsStepsBeyondThirtyTwoBits)
{
    settings.first_step = (int64_t{1} << 32) - 20;
    expect_exact_in_parts();
    EXPECT_EQ(energies().back().step, settings.first_step + 63);
}

TEST_P(Resume, RefusesWhatDoesNotFitAndChangesNothing)
{
    options.step_count = 10;
    ok(run());
    const std::string log = contents(folder / "md.log");
    settings.step_count = 5;
    options.step_count = TERN_STEPS_OF_INPUT;
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("convert-tpr"));
    settings.step_count = 20;
    settings.piston.kind = TERN_BAROSTAT_PARRINELLO_RAHMAN;
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    settings.piston.kind = TERN_BAROSTAT_C_RESCALE;
    std::fstream(folder / "md.xtc", std::ios::in | std::ios::out) << "edited";
    EXPECT_EQ(run(), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("md.xtc"));
    std::filesystem::resize_file(folder / "md.cpt", 4000);
    EXPECT_EQ(run(), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("md.cpt"));
    EXPECT_TRUE(contents(folder / "md.log") == log);
}

TEST_P(Resume, RefusesAnotherSystemOfTheSameSize)
{
    options.step_count = 2;
    ok(run());
    std::vector<float> charges(input.system.charges,
                               input.system.charges + input.system.atom_count);
    std::swap(charges[0], charges[1]);
    input.system.charges = charges.data();
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("another system"));
}

TEST_P(Resume, PointsFromADamagedOrLostCheckpointToTheOneBefore)
{
    options.step_count = 2;
    ok(run());
    ok(run());
    const std::string log = contents(folder / "md.log");
    std::fstream(folder / "md.cpt", std::ios::in | std::ios::out).seekp(5000) << "damage";
    EXPECT_EQ(run(), TERN_ERR_FORMAT);
    EXPECT_TRUE(says("md.cpt is damaged") && says("step 2, copy " + folder / "md_prev.cpt"))
        << tern_context_message(ctx);
    std::filesystem::remove(folder / "md.cpt");
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("md_prev.cpt"));
    EXPECT_TRUE(contents(folder / "md.log") == log);
}

TEST_P(Resume, ASecondRunOnTheSameFilesIsRefusedAndHarmsNothing)
{
    ok(run("whole"));
    std::function<void()> rivals = [&] {
        const tern_context_options host = TERN_CONTEXT_OPTIONS_INIT;
        Owned<tern_context> other(tern_context_destroy);
        ASSERT_EQ(tern_context_create(&host, other.out()), TERN_OK);
        for (int way = 0; way < 5; way++) {
            tern_mdrun_options second = options;
            second.progress = nullptr;
            second.resume = way == 0 ? options.resume : nullptr;
            second.overwrite = way == 1;
            second.log = way == 2 ? nullptr : options.log;
            if (way == 4) // only the checkpoint is shared
                second.log = second.energies = second.trajectory = second.compressed = nullptr;
            else
                second.checkpoint = nullptr;
            EXPECT_EQ(tern_mdrun(other, &input, &second), TERN_ERR_IO);
            EXPECT_TRUE(contains(tern_context_message(other), "in use by another run"));
        }
    };
    options.data = &rivals;
    options.progress = [](void *data, const tern_progress *) {
        const auto once = std::exchange(*static_cast<std::function<void()> *>(data), nullptr);
        if (once)
            once();
        return false;
    };
    ok(run());
    EXPECT_FALSE(rivals);
    expect_same_files();
}

ON_BOTH_BACKENDS(Resume);

} // namespace
