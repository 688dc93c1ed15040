// What a run writes and when, and that it does so the same way every time.
#include <cmath>
#include <random>

#include "mdrun/run.h"

namespace
{

using Output = PeptideTest;

TEST_P(Output, IsIdenticalOnEveryRun)
{
    settings.step_count = 130;
    every.positions = every.forces = every.compressed = every.energies = 65;
    every.sample = every.thermostat = every.barostat = 5;
    ok(run("a"));
    ok(run("b"));
    for (const std::string extension : {".trr", ".xtc", ".edr", ".gro"})
        EXPECT_TRUE(contents(folder / ("a" + extension)) == contents(folder / ("b" + extension)))
            << extension;
}

TEST_P(Output, NeverChangesTheTrajectory)
{
    settings.step_count = every.positions = 90;
    every.thermostat = every.barostat = 10;
    ok(run("quiet"));
    const auto expected = trajectory("quiet").back().x;
    std::mt19937 random(3);
    for (int trial = 0; trial < 2; trial++) {
        for (int32_t *interval : {&every.sample, &every.energies, &every.log, &every.velocities,
                                  &every.forces, &every.compressed})
            *interval = 1 + static_cast<int32_t>(random() % 40);
        ok(run());
        const auto x = trajectory().back().x;
        ASSERT_EQ(x.size(), expected.size());
        EXPECT_EQ(std::memcmp(x.data(), expected.data(), x.size() * sizeof x[0]), 0);
    }
}

// A step's accounts wait for the next unless that writes, so both ways must give the same bits.
TEST_P(Output, AtEveryStepChangesNothingInAnInertialBox)
{
    settings.thermostat = TERN_THERMOSTAT_NOSE_HOOVER;
    settings.piston.kind = TERN_BAROSTAT_PARRINELLO_RAHMAN;
    settings.step_count = every.positions = every.energies = every.log = 44;
    every.thermostat = 3, every.sample = 11;
    for (int32_t interval : {1, 2, 5}) {
        every.barostat = interval, every.compressed = 0;
        ok(run("quiet"));
        every.compressed = 1;
        ok(run());
        EXPECT_TRUE(contents(folder / "md.trr") == contents(folder / "quiet.trr"));
        EXPECT_TRUE(contents(folder / "md.edr") == contents(folder / "quiet.edr"));
    }
}

TEST_P(Output, FollowsItsIntervalsFromAnyFirstStep)
{
    settings.first_step = 7;
    settings.time_origin = 100.0;
    every.positions = 15;
    every.forces = 20;
    every.energies = 25;
    ok(run());
    const auto frames = trajectory();
    ASSERT_EQ(steps_of(frames), (Steps{15, 20, 30, 40, 45}));
    EXPECT_TRUE(!frames[0].x.empty() && frames[0].v.empty() && frames[0].f.empty());
    EXPECT_TRUE(frames[1].x.empty() && !frames[1].f.empty());
    EXPECT_FLOAT_EQ(frames[2].time, 100.06f);
    EXPECT_EQ(steps_of(energies()), (Steps{25, 47}));
    EXPECT_EQ(folder.names(), (std::set<std::string>{"md.edr", "md.gro", "md.log", "md.trr"}));
}

TEST_P(Output, SumsTheSamplesBetweenEnergyFrames)
{
    every.sample = every.energies = 4;
    ok(run("each"));
    every.energies = 20;
    ok(run());
    const auto each = energies("each");
    const EdrFrame last = energies().back();
    ASSERT_EQ(last.sample_count, 5);
    for (const char *name : {"Pressure", "Kinetic En.", "Vir-XY"}) {
        double sum = 0.0, squares = 0.0;
        for (size_t k = 6; k <= 10; k++)
            sum += each.at(k).value.at(name);
        for (size_t k = 6; k <= 10; k++)
            squares += std::pow(each[k].value.at(name) - sum / 5, 2);
        EXPECT_NEAR(last.sum.at(name), sum, 1e-5 * std::abs(sum) + 1e-3) << name;
        EXPECT_NEAR(last.squares.at(name), squares, 1e-3 * squares) << name;
    }
}

TEST_P(Output, ReportsTheKineticEnergyOfItsVelocities)
{
    settings.step_count = 3;
    every.velocities = every.energies = 1;
    every.momentum = 0;
    settings.piston.kind = TERN_BAROSTAT_NONE;
    ok(run());
    const auto frames = trajectory();
    double kinetic = 0.0;
    for (const int step : {2, 3}) {
        for (size_t i = 0; i < input.system.atom_count; i++) {
            const tern_vec3 v = frames.at(step).v[i];
            kinetic += 0.25 * input.system.masses[i] * (v.x * v.x + v.y * v.y + v.z * v.z);
        }
    }
    const EdrFrame frame = energies().at(2);
    EXPECT_NEAR(frame.value.at("Kinetic En."), kinetic, 1e-6 * kinetic);
    EXPECT_NEAR(frame.value.at("Temperature"),
                2 * kinetic / (0.00831446262 * settings.baths[0].degrees_of_freedom), 1e-3);
}

TEST_P(Output, EndsWithWholeMolecules)
{
    ok(run());
    std::istringstream text(contents(folder / "md.gro"));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);)
        lines.push_back(line);
    ASSERT_EQ(lines.size(), input.system.atom_count + 3);
    for (size_t i = 0; i < input.system.water_count; i++) {
        const int32_t *atoms = input.system.waters[i].atoms;
        double r2 = 0.0;
        for (const size_t column : {20, 28, 36})
            r2 += std::pow(std::stod(lines[2 + atoms[0]].substr(column, 8)) -
                               std::stod(lines[2 + atoms[2]].substr(column, 8)),
                           2);
        ASSERT_NEAR(std::sqrt(r2), input.system.waters[i].oh, 2e-3);
    }
}

TEST_P(Output, IsCompleteAfterAStop)
{
    settings.step_count = -1;
    options.search_interval = 25;
    options.progress = [](void *, const tern_progress *progress) { return progress->step > 30; };
    ok(run("stopped"));
    options.progress = nullptr;
    settings.step_count = energies("stopped").back().step;
    EXPECT_EQ(settings.step_count, 50);
    ok(run());
    EXPECT_TRUE(contents(folder / "stopped.edr") == contents(folder / "md.edr"));
    EXPECT_TRUE(contents(folder / "stopped.gro") == contents(folder / "md.gro"));
}

TEST_P(Output, IsUntouchedWhenTheInputIsRefused)
{
    std::ofstream(folder / "md.log") << "precious";
    settings.mesh_order = 12;
    EXPECT_EQ(run(), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("pme-order"));
    settings.mesh_order = 4;
    std::filesystem::create_directory(folder / "md.gro");
    EXPECT_EQ(run(), TERN_ERR_IO);
    EXPECT_TRUE(says("md.gro"));
    EXPECT_EQ(folder.names(), (std::set<std::string>{"md.gro", "md.log"}));
    EXPECT_EQ(contents(folder / "md.log"), "precious");
}

TEST_P(Output, FailsTheRunWhenTheDiskIsFull)
{
    settings.step_count = 100000;
    every.positions = 1;
    std::filesystem::create_symlink("/dev/full", folder / "md.trr");
    EXPECT_EQ(run(), TERN_ERR_IO);
    EXPECT_TRUE(says("md.trr"));
}

TEST_P(Output, WarnsOfThePressureOfLangevinDynamicsWithCoupledConstraints)
{
    settings.step_count = 0;
    options.overwrite = true;
    const auto warns = [&] {
        ok(run());
        return contains(contents(folder / "md.log"), "overstate the pressure");
    };
    settings.thermostat = TERN_THERMOSTAT_NONE;
    settings.integrator = TERN_INTEGRATOR_LANGEVIN;
    EXPECT_FALSE(warns());

    tern_system &s = input.system;
    std::vector<tern_constraint> joined(s.constraints, s.constraints + s.constraint_count);
    const int32_t i = joined.front().atoms[0], j = joined[3].atoms[0];
    const tern_vec3 a = input.x[i], b = input.x[j];
    joined.push_back({{i, j}, std::hypot(a.x - b.x, a.y - b.y, a.z - b.z)});
    s.constraints = joined.data();
    s.constraint_count = joined.size();
    EXPECT_TRUE(warns());

    settings.lincs_iterations = 2;
    EXPECT_FALSE(warns());
    settings.lincs_iterations = 1;
    settings.integrator = TERN_INTEGRATOR_LEAPFROG;
    EXPECT_FALSE(warns());
}

ON_BOTH_BACKENDS(Output);

} // namespace
