// Whole runs against conservation laws and a double-precision integrator.
#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "mdrun/run.h"

namespace
{

double spread(const std::vector<EdrFrame> &frames, const std::string &name)
{
    const auto [low, high] =
        std::minmax_element(frames.begin(), frames.end(), [&](const auto &a, const auto &b) {
            return a.value.at(name) < b.value.at(name);
        });
    return high->value.at(name) - low->value.at(name);
}

class Dynamics : public PeptideTest
{
protected:
    // Coupling that is strong enough to move far more energy than the integrator's error does.
    void expect_conserved(tern_thermostat_kind thermostat, tern_barostat_kind barostat,
                          tern_coupling coupling = TERN_COUPLING_ISOTROPIC)
    {
        const tern_bath bath = {settings.baths[0].degrees_of_freedom, 360.0, 0.2};
        settings.baths = &bath;
        settings.thermostat = thermostat;
        settings.piston = {
            barostat, {3000, 3000, 3000}, {4.5e-5, 4.5e-5, 4.5e-5, 2e-5, 2e-5, 2e-5}, 1.0, 360.0,
            coupling};
        settings.time_step = 0.001;
        settings.step_count = 200;
        every.thermostat = every.barostat = every.sample = every.energies = 5;
        // Leap-frog's Nose-Hoover energy lags by half an interval of coupling.
        if (thermostat == TERN_THERMOSTAT_NOSE_HOOVER &&
            settings.integrator == TERN_INTEGRATOR_LEAPFROG)
            every.thermostat = 1;
        ok(run());
        const auto frames = energies();
        EXPECT_GT(spread(frames, "Total Energy"), 500.0);
        EXPECT_LT(spread(frames, "Conserved En."), 0.02 * spread(frames, "Total Energy"));
        EXPECT_GT(frames.back().value.at("Temperature"), frames[0].value.at("Temperature") + 10);
        EXPECT_LT(frames.back().value.at("Volume"), 0.998 * frames[0].value.at("Volume"));
    }
};

TEST_P(Dynamics, ConservesEnergyWithoutCoupling)
{
    settings.thermostat = TERN_THERMOSTAT_NONE;
    settings.piston.kind = TERN_BAROSTAT_NONE;
    settings.step_count = 300;
    every.sample = every.energies = 10;
    ok(run());
    const auto frames = energies();
    // At 2 fs, leap-frog's error is a few percent of the energy that changes hands.
    EXPECT_LT(spread(frames, "Total Energy"), 0.03 * spread(frames, "Kinetic En."));
    EXPECT_LT(frames.back().value.at("Constr. rmsd"), 1e-5);
}

TEST_P(Dynamics, MissesFewerPairsWhereNoBathTakesTheirHeat)
{
    settings.step_count = 0;
    settings.piston.kind = TERN_BAROSTAT_NONE;
    options.overwrite = true;
    const auto drift = [&] {
        ok(run());
        const std::string log = contents(folder / "md.log"), before = "an estimated drift of ";
        return std::stod(log.substr(log.find(before) + before.size()));
    };
    const double coupled = drift();
    EXPECT_LE(coupled, settings.drift_tolerance);
    std::vector<tern_bath> baths(settings.baths,
                                 settings.baths + input.system.temperature_groups.count);
    for (tern_bath &bath : baths)
        bath.time_constant = -1.0;
    const tern_bath *given = std::exchange(settings.baths, baths.data());
    EXPECT_LT(drift(), coupled / 20);
    settings.baths = given;
    settings.thermostat = TERN_THERMOSTAT_NONE;
    EXPECT_LT(drift(), coupled / 20);
}

TEST_P(Dynamics, ErrsAsTheSquareOfTheTimeStep)
{
    settings.thermostat = TERN_THERMOSTAT_NONE;
    settings.piston.kind = TERN_BAROSTAT_NONE;
    settings.drift_tolerance = 5e-4;
    options.overwrite = true;
    std::vector<double> errors;
    for (const int32_t parts : {1, 2}) {
        settings.time_step = 0.002 / parts;
        settings.step_count = 100 * parts;
        every.sample = every.energies = parts;
        ok(run());
        // The second difference leaves out drift and the slow part, which is not alike in the two.
        const auto frames = energies();
        const auto total = [&](size_t k) { return frames[k].value.at("Total Energy"); };
        double squares = 0;
        for (size_t k = 4; k + 2 < frames.size(); k++)
            squares += std::pow(total(k - 2) - 2 * total(k) + total(k + 2), 2);
        errors.push_back(std::sqrt(squares));
    }
    EXPECT_NEAR(errors[0] / errors[1], 4, 0.7);
}

TEST_P(Dynamics, AccountsForStochasticBaths)
{
    expect_conserved(TERN_THERMOSTAT_V_RESCALE, TERN_BAROSTAT_C_RESCALE);
}

TEST_P(Dynamics, AccountsForBerendsenBaths)
{
    expect_conserved(TERN_THERMOSTAT_BERENDSEN, TERN_BAROSTAT_BERENDSEN);
}

TEST_P(Dynamics, AccountsForAnInertialBox)
{
    expect_conserved(TERN_THERMOSTAT_V_RESCALE, TERN_BAROSTAT_PARRINELLO_RAHMAN);
}

TEST_P(Dynamics, AccountsForNoseHooverAndAShearingBox)
{
    expect_conserved(TERN_THERMOSTAT_NOSE_HOOVER, TERN_BAROSTAT_PARRINELLO_RAHMAN,
                     TERN_COUPLING_ANISOTROPIC);
    EXPECT_GT(spread(energies(), "Box-YX"), 1e-4);
}

TEST_P(Dynamics, AccountsForVelocityVerletWithChains)
{
    settings.integrator = TERN_INTEGRATOR_VELOCITY_VERLET;
    settings.chain_length = 3;
    expect_conserved(TERN_THERMOSTAT_NOSE_HOOVER, TERN_BAROSTAT_C_RESCALE,
                     TERN_COUPLING_SEMI_ISOTROPIC);
}

TEST_P(Dynamics, ReportsPairEnergiesByGroup)
{
    std::vector<uint8_t> groups(input.system.atom_count);
    for (size_t i = 0; i < groups.size(); i++)
        groups[i] = i % 2;
    const char *const names[] = {"A", "B"};
    input.system.energy_groups = {2, names, groups.data()};
    settings.step_count = 4;
    every.sample = every.energies = 2;
    ok(run());
    const auto last = energies().back().value;
    for (const auto &[term, part] : std::map<std::string, std::string>{{"LJ (SR)", "LJ-SR"},
                                                                       {"Coulomb (SR)", "Coul-SR"},
                                                                       {"LJ-14", "LJ-14"},
                                                                       {"Coulomb-14", "Coul-14"}}) {
        const double parts[] = {last.at(part + ":A-A"), last.at(part + ":A-B"),
                                last.at(part + ":B-B")};
        EXPECT_NEAR(parts[0] + parts[1] + parts[2], last.at(term),
                    1e-5 * (std::fabs(parts[0]) + std::fabs(parts[1]) + std::fabs(parts[2])));
    }
}

TEST_P(Dynamics, ConstrainsFrozenAtomsOnceAndThenHoldsThem)
{
    const size_t n = input.system.atom_count;
    const tern_constraint bond = input.system.constraints[0];
    std::vector<uint8_t> frozen(n, 0);
    std::fill_n(frozen.begin(), input.system.waters[0].atoms[0], 7); // the peptide
    std::vector<tern_vec3> x(input.x, input.x + n);
    x[bond.atoms[1]].x += 0.01f, x[bond.atoms[1]].y += 0.004f;
    input.system.frozen = frozen.data();
    input.x = x.data();
    settings.continuation = false;
    settings.piston.kind = TERN_BAROSTAT_NONE;
    settings.step_count = every.positions = 10;
    ok(run());
    const auto frames = trajectory();
    const tern_vec3 a = frames.at(1).x[bond.atoms[0]], b = frames[1].x[bond.atoms[1]];
    EXPECT_NEAR(std::hypot(a.x - b.x, a.y - b.y, a.z - b.z), bond.length, 1e-5);
    EXPECT_EQ(b.x, frames[0].x[bond.atoms[1]].x);
}

// Repelling atoms on a grid that fly towards its centre, so that the pair list keeps growing.
struct Implosion {
    static constexpr int SIDE = 8;
    static constexpr float BOX = 20.0f, MASS = 40.0f, C12 = 1e-6f, CUTOFF = 1.0f;
    using Point = std::array<double, 3>;

    Implosion()
    {
        std::mt19937 random(7);
        std::uniform_real_distribution<float> jitter(-0.05f, 0.05f);
        for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
            const auto offset = [&](int index) {
                return 1.5f * (static_cast<float>(index % SIDE) - 3.5f) + jitter(random);
            };
            const tern_vec3 d = {offset(i), offset(i / SIDE), offset(i / SIDE / SIDE)};
            x.push_back({BOX / 2 + d.x, BOX / 2 + d.y, BOX / 2 + d.z});
            v.push_back({-d.x, -d.y, -d.z});
        }
    }

    std::vector<Point> positions_after(int steps, double dt) const
    {
        std::vector<Point> p, u;
        for (size_t i = 0; i < x.size(); i++) {
            p.push_back({x[i].x, x[i].y, x[i].z});
            u.push_back({v[i].x, v[i].y, v[i].z});
        }
        for (int step = 0; step < steps; step++) {
            for (size_t i = 0; i < p.size(); i++) {
                for (size_t j = 0; j < i; j++) {
                    const double d[3] = {p[i][0] - p[j][0], p[i][1] - p[j][1], p[i][2] - p[j][2]};
                    const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                    for (int k = 0; k < 3 && r2 < CUTOFF * CUTOFF; k++) {
                        const double kick = 12.0 * C12 / std::pow(r2, 7) * d[k] * dt / MASS;
                        u[i][k] += kick, u[j][k] -= kick;
                    }
                }
            }
            for (size_t i = 0; i < 3 * p.size(); i++)
                p[i / 3][i % 3] += dt * u[i / 3][i % 3];
        }
        return p;
    }

    std::vector<tern_vec3> x, v;
};

class Overflow : public PeptideTest
{
protected:
    void SetUp() override
    {
        PeptideTest::SetUp();
        input = {};
        input.system.title = "Implosion";
        input.system.atom_count = n;
        input.system.masses = masses.data();
        input.system.labels = labels.data();
        input.system.pairs = {types.data(), 1, &c6, &Implosion::C12, 0, nullptr};
        input.system.temperature_groups.count = 1;
        input.box = {Implosion::BOX, 0, 0, Implosion::BOX, 0, Implosion::BOX};
        input.x = gas.x.data();
        input.v = gas.v.data();
        settings.baths = &bath;
        settings.pair_model = TERN_PAIR_MODEL_INIT;
        settings.time_step = 0.005;
        settings.step_count = 168;
        settings.list_radius = 1.2;
        every.search = 7;
        every.sample = 1;
        every.positions = every.energies = 42;
    }

    const Implosion gas;
    const size_t n = gas.x.size();
    const std::vector<float> masses = std::vector<float>(n, Implosion::MASS);
    const std::vector<int32_t> types = std::vector<int32_t>(n, 0);
    const std::vector<tern_atom_label> labels = {n, {"Ar", "Ar", 1}};
    const float c6 = 0.0f;
    const tern_bath bath = {3.0 * static_cast<double>(n), 0.0, -1.0};
};

TEST_P(Overflow, LosesNothing)
{
    ok(run());

    EXPECT_TRUE(contains(contents(folder / "md.log"), "more memory"));
    EXPECT_EQ(steps_of(trajectory()), (Steps{0, 42, 84, 126, 168}));
    EXPECT_EQ(steps_of(energies()), (Steps{0, 42, 84, 126, 168}));
    EXPECT_EQ(energies().back().sample_count, 42);
    EXPECT_GT(energies().back().value.at("LJ (SR)"), 1e4); // so forces matter
    const auto expected = gas.positions_after(168, settings.time_step);
    const auto x = trajectory().back().x;
    for (size_t i = 0; i < n; i++) // each step rounds a position by up to 5e-7 nm
        ASSERT_LT(
            std::hypot(x[i].x - expected[i][0], x[i].y - expected[i][1], x[i].z - expected[i][2]),
            3e-4)
            << i;
}

// PLUMED itself joins in where PLUMED_KERNEL names it.
TEST_P(Overflow, BiasesSeeEachStepOnce)
{
    const std::string script = folder / "p.dat", table = folder / "C", hills = folder / "H";
    std::ofstream(script)
        << "d: DISTANCE ATOMS=1,99\nv: MOVINGRESTRAINT ARG=d STEP0=0 AT0=1 KAPPA0=2 "
        << "STEP1=200 AT1=3\nMETAD ARG=d SIGMA=0.3 HEIGHT=0.01 PACE=1 GRID_MIN=0 "
        << "GRID_MAX=20 FILE=" << hills << "\nPRINT ARG=d,v.work FILE=" << table << "\n";
    options.plumed = script.c_str();
    options.plumed_kernel = std::getenv("PLUMED_KERNEL");
    std::vector<std::vector<double>> ends;
    for (const tern_plumed_engine engine : {TERN_PLUMED_DEVICE, TERN_PLUMED_KERNEL}) {
        if (engine == TERN_PLUMED_KERNEL && !options.plumed_kernel)
            continue;
        options.plumed_engine = engine;
        ok(run());
        EXPECT_TRUE(contains(contents(folder / "md.log"), "more memory"));
        EXPECT_EQ(read_rows(hills).size(), 168u);
        const auto rows = read_rows(table);
        ASSERT_EQ(rows.size(), 169u);
        double work = 0;
        for (size_t k = 1; k < rows.size(); k++)
            work += 2 * 0.01 * (0.995 + 0.01 * double(k) - (rows[k - 1][1] + rows[k][1]) / 2);
        EXPECT_NEAR(rows.back()[2], work, 1e-4);
        ends.push_back(rows.back());
    }
    EXPECT_NEAR(ends.front()[1], ends.back()[1], 1e-4);
}

TEST_P(Dynamics, StopsWhenItBlowsUpAndKeepsTheFramesBefore)
{
    const tern_bath furnace = {settings.baths[0].degrees_of_freedom, 1e6, 0.5};
    settings.baths = &furnace;
    every.thermostat = 1;
    settings.step_count = 2000;
    every.positions = 1;
    options.search_interval = 1;
    EXPECT_EQ(run(), TERN_ERR_UNSTABLE);
    EXPECT_TRUE(says("became unstable"));
    EXPECT_TRUE(contains(contents(folder / "md.log"), tern_context_message(ctx)));
    EXPECT_EQ(folder.names().count("md.gro"), 0u);
    const auto frames = trajectory();
    ASSERT_FALSE(frames.empty());
    for (const tern_vec3 &p : frames.back().x)
        ASSERT_LT(std::hypot(p.x, p.y, p.z), 10.0f);
}

ON_BOTH_BACKENDS(Dynamics);
ON_BOTH_BACKENDS(Overflow);

} // namespace
