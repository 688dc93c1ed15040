// Alchemical systems against finite differences, and against plain runs of their end states.
#include <cmath>
#include <random>

#include <tern/tern.h>

#include "mdrun/run.h"

namespace
{

struct Result {
    tern_observables o;
    std::vector<tern_vec3> f;
};

class Alchemy : public PeptideTest
{
protected:
    void SetUp() override
    {
        PeptideTest::SetUp();
        if (ctx)
            prepare("-DMASSES", "-DEVERY");
    }

    // The mutant, with a text of its settings replaced.
    void prepare(const std::string &old, const std::string &replacement,
                 const char *topology = "tests/prepare/data/mutant.top")
    {
        std::string text = contents("tests/prepare/data/mutant.mdp");
        const std::string path = folder / "a.mdp";
        std::ofstream(path) << text.replace(text.find(old), old.size(), replacement);
        tern_sources s = TERN_SOURCES_INIT;
        s.settings = path.c_str(), s.topology = topology;
        s.structure = s.restraints = "examples/hydration/conf.gro";
        ok(tern_prepare(ctx, &s, prepared.out()));
        input = *tern_prepared_input(prepared);
        alchemy = *settings.alchemy, settings.alchemy = &alchemy;
        x.assign(input.x, input.x + input.system.atom_count), input.x = x.data();
    }

    // Without constraints, which add their own slope and virial.
    Result evaluate(tern_run_input bare)
    {
        tern_alchemy own = alchemy;
        tern_system b = *alchemy.b;
        bare.system.constraint_count = bare.system.water_count = b.constraint_count = 0;
        own.b = &b, bare.parameters.alchemy = bare.parameters.alchemy ? &own : nullptr;
        bare.v = nullptr, bare.parameters.continuation = true;
        tern_simulation_options how = TERN_SIMULATION_OPTIONS_INIT;
        how.keep_mesh = 1;
        Owned<tern_simulation> simulation(tern_simulation_destroy);
        ok(tern_simulation_create(ctx, &bare, &how, simulation.out()));
        Result r = {{}, std::vector<tern_vec3>(x.size())};
        ok(tern_simulation_evaluate(simulation, r.f.data(), &r.o));
        return r;
    }

    template <typename Move>
    double slope(double width, Move move)
    {
        double difference = 0;
        for (const int side : {-2, -1, 1, 2}) {
            const auto kept = std::make_pair(x, input.box);
            move(side * width);
            difference += (side % 2 ? 8.0 * side : -0.5 * side) * evaluate(input).o.potential;
            std::copy(kept.first.begin(), kept.first.end(), x.begin());
            input.box = kept.second;
        }
        return difference / (12 * width);
    }

    void expect_plain_ends()
    {
        for (const int32_t state : {0, 3}) {
            alchemy.state = state;
            tern_run_input plain = input;
            plain.system = state ? *alchemy.b : input.system, plain.parameters.alchemy = nullptr;
            plain.system.temperature_groups = input.system.temperature_groups;
            const Result ours = evaluate(input), expected = evaluate(plain);
            for (int k = 0; k < TERN_TERM_COUNT; k++)
                EXPECT_NEAR(ours.o.terms[k], expected.o.terms[k],
                            0.02 + 2e-6 * std::abs(expected.o.terms[k]))
                    << state << " " << k;
            for (int k = 0; k < TERN_COMPONENTS; k++)
                EXPECT_NEAR(ours.o.virial[k], expected.o.virial[k],
                            0.2 + 1e-5 * std::abs(expected.o.virial[k]))
                    << state << " " << k;
            for (size_t i = 0; i < x.size(); i++) {
                const tern_vec3 a = ours.f[i], b = expected.f[i];
                ASSERT_LT(std::hypot(a.x - b.x, a.y - b.y, a.z - b.z),
                          0.05 + 1e-4 * std::hypot(b.x, b.y, b.z))
                    << state << " " << i;
            }
        }
    }

    Owned<tern_prepared> prepared{tern_prepared_destroy};
    tern_alchemy alchemy = {};
    std::vector<tern_vec3> x;
};

TEST_P(Alchemy, TheEndsAreThePlainSystems)
{
    expect_plain_ends();
    prepare("coulombtype = PME", "coulombtype = reaction-field\nvdw-modifier = force-switch");
    expect_plain_ends();
}

// Tiles of atoms from all over the cell, whose images the quick rule does not find.
TEST_P(Alchemy, ScatteredAtomsInATiltedCellMissNoPair)
{
    std::mt19937 random(1);
    std::vector<float> charges(input.system.charges, input.system.charges + x.size());
    for (float &q : charges)
        q *= random() % 8 ? 1.0f : 0.7f;
    tern_system b = input.system;
    b.charges = charges.data(), alchemy.b = &b;
    const float edge = input.box.xx, height = 0.75f * edge;
    input.box = {edge, 0, edge / 2, edge, edge / 2, height};
    for (size_t i = 9; i < x.size(); i++) { // the waters, on a grid that keeps them apart
        const size_t k = (i - 9) / 3, corner = (i - 9) % 3;
        x[i] = {edge * float(k % 8) / 8 + 0.1f * float(corner == 1),
                edge * float(k / 8 % 8) / 8 + 0.1f * float(corner == 2),
                height * float(k >> 6) / 7.5f};
    }
    for (size_t i = 0; i < 9; i++)
        x[i].z += 0.83f * height - 1.06f;
    expect_plain_ends();
}

// There are more tiles than an entry of the list has bits.
TEST_P(Alchemy, ThousandsOfPerturbedAtomsMissNoPair)
{
    input = *tern_tpr_input(tpr), settings.alchemy = &alchemy;
    x.assign(input.x, input.x + input.system.atom_count), input.x = x.data();
    std::vector<float> charges(input.system.charges, input.system.charges + x.size());
    for (float &q : charges)
        q *= 0.7f;
    tern_system b = input.system;
    b.charges = charges.data(), alchemy.b = &b;
    expect_plain_ends();
}

// Under a plain cut-off, a missed pair would be a force of tens of kJ/(mol nm).
TEST_P(Alchemy, ALoneAtomMissesNoPairBetweenSearches)
{
    prepare("coulombtype = PME", "coulombtype = reaction-field\nepsilon-rf = 1\ngen-vel = yes\n"
                                 "gen-seed = 1\ngen-temp = 300");
    const size_t atom = 9;
    std::vector<float> charges(input.system.charges, input.system.charges + x.size());
    charges[atom] *= 0.9f;
    tern_system b = input.system;
    b.charges = charges.data(), alchemy.b = &b;
    options.search_interval = 100, settings.step_count = 299;
    every.positions = every.forces = 33;
    ok(run());
    const std::vector<TrrFrame> frames = trajectory();
    ASSERT_GE(frames.size(), 10u);
    for (const TrrFrame &frame : frames) {
        std::copy(frame.x.begin(), frame.x.end(), x.begin());
        const tern_vec3 ours = frame.f[atom], fresh = evaluate(input).f[atom];
        EXPECT_LT(std::hypot(ours.x - fresh.x, ours.y - fresh.y, ours.z - fresh.z), 0.1)
            << frame.step;
    }
}

TEST_P(Alchemy, SlopesAreFiniteDifferencesOfLambda)
{
    for (const int32_t power : {1, 2}) {
        alchemy.soft_core.power = power;
        std::array<double, TERN_LAMBDA_KINDS> row = {0, 0, 0.3, 0.4, 0.6, 0.7};
        alchemy.states = row.data(), alchemy.state_count = 1, alchemy.state = 0;
        const Result middle = evaluate(input);
        for (size_t kind = TERN_LAMBDA_COULOMB; kind < row.size(); kind++) {
            const double at = row[kind];
            EXPECT_NEAR(middle.o.slopes[kind], slope(0.02, [&](double d) { row[kind] = at + d; }),
                        0.1 + 1e-3 * std::abs(middle.o.slopes[kind]))
                << power << " " << kind;
            row[kind] = at;
        }
    }
}

TEST_P(Alchemy, ForcesAndVirialAreFiniteDifferences)
{
    prepare("coulombtype = PME\n", "coulombtype = reaction-field\n");
    settings.pair_model.dispersion = 0;
    const Result middle = evaluate(input);
    for (const size_t atom : {0u, 1u, 8u})
        EXPECT_NEAR(-middle.f[atom].y, slope(1e-3, [&](double d) { x[atom].y += float(d); }),
                    2 + 2e-3 * std::abs(middle.f[atom].y))
            << atom;
    const auto stretch = [&](double d) {
        for (tern_vec3 &p : x)
            p.y *= float(1 + d);
        input.box.yy *= float(1 + d);
    };
    // Rounding gives the difference an error of about 0.004 over the width.
    EXPECT_NEAR(2 * middle.o.virial[TERN_YY], slope(3e-3, stretch), 5);
}

TEST_P(Alchemy, GroupsAddUpToTheTerms)
{
    prepare("ld-seed", "energygrps = EOH\nld-seed");
    ok(run());
    const EdrFrame last = energies().back();
    for (const auto &[prefix, whole] : {std::pair{"Coul-SR:", "Coulomb (SR)"},
                                        {"LJ-SR:", "LJ (SR)"},
                                        {"Coul-14:", "Coulomb-14"},
                                        {"LJ-14:", "LJ-14"}}) {
        double sum = 0;
        for (const char *pair : {"EOH-EOH", "EOH-rest", "rest-rest"})
            sum += last.value.at(std::string(prefix) + pair);
        EXPECT_NEAR(sum, last.value.at(whole), 0.1) << whole;
    }
}

TEST_P(Alchemy, NeitherOutputNorABreakChangesABit)
{
    prepare("ld-seed", "ld-seed");
    const std::string whole = folder / "whole.xvg", parts = folder / "parts.xvg";
    options.dhdl = whole.c_str();
    ok(run("whole"));
    options.dhdl = parts.c_str(), resumes = true;
    for (const int64_t steps : {7, 13}) {
        options.step_count = steps;
        ok(run("parts"));
    }
    EXPECT_EQ(contents(whole), contents(parts));
    options.dhdl = nullptr, resumes = false, options.step_count = 20;
    every.sample = every.energies = 0;
    ok(run("quiet"));
    EXPECT_EQ(contents(folder / "whole.trr"), contents(folder / "quiet.trr"));
}

TEST_P(Alchemy, AStateThatDoesNotFitIsRefused)
{
    tern_system b = *alchemy.b;
    alchemy.b = &b;
    b.bonded_count--;
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("state B"));
    alchemy.b = nullptr;
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    EXPECT_EQ(folder.names(), std::set<std::string>{"a.mdp"});
}

ON_BOTH_BACKENDS(Alchemy);

} // namespace
