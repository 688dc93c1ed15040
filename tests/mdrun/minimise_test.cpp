// The minimisers, against known minima, and reruns, against the runs that they repeat.
#include <algorithm>
#include <cmath>
#include <random>

#include "mdrun/run.h"

namespace
{

constexpr tern_integrator MINIMISERS[] = {TERN_INTEGRATOR_STEEPEST_DESCENT,
                                          TERN_INTEGRATOR_CONJUGATE_GRADIENT};

double distance(tern_vec3 a, tern_vec3 b)
{
    return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

class Minimise : public PeptideTest
{
protected:
    // Lennard-Jones atoms with sigma = 0.3 nm and epsilon = 1 kJ/mol, all within the cut-off.
    void make_cluster(const std::vector<tern_vec3> &start)
    {
        x = start;
        masses.assign(x.size(), 40.0f);
        types.assign(x.size(), 0);
        labels.assign(x.size(), {"Ar", "Ar", 1});
        input = {};
        input.system.title = "Cluster";
        input.system.atom_count = x.size();
        input.system.masses = masses.data();
        input.system.labels = labels.data();
        input.system.pairs = {types.data(), 1, &C6, &C12, 0, nullptr};
        input.system.temperature_groups.count = 1;
        input.box = {6, 0, 0, 6, 0, 6};
        input.x = x.data();
        settings.baths = &no_bath;
        settings.pair_model = TERN_PAIR_MODEL_INIT;
        settings.pair_model.lj_modifier = TERN_MODIFIER_NONE;
        settings.pair_model.lj_cutoff = settings.pair_model.coulomb_cutoff = 2.5;
        settings.step_count = 2000;
        settings.minimiser = {0.05, 0.01, 1000};
        settings.lincs_order = 4;
    }

    double reported(const std::string &label) const
    {
        const std::string log = contents(folder / "md.log");
        return std::stod(log.substr(log.find('=', log.rfind(label)) + 1));
    }

    static constexpr float C6 = 4 * 0.000729f, C12 = C6 * 0.000729f;
    const tern_bath no_bath = {1.0, 0.0, -1.0};
    std::vector<tern_vec3> x;
    std::vector<float> masses;
    std::vector<int32_t> types;
    std::vector<tern_atom_label> labels;
};

TEST_P(Minimise, FindsTheIcosahedron)
{
    std::mt19937 random(5);
    std::uniform_real_distribution<float> jitter(-0.03f, 0.03f);
    std::vector<tern_vec3> start = {{3, 3, 3}};
    for (int i = 0; i < 12; i++) {
        float p[3] = {0.0f, i & 1 ? 0.18f : -0.18f, i & 2 ? 0.29f : -0.29f};
        std::rotate(p, p + i / 4, p + 3);
        start.push_back(
            {3 + p[0] + jitter(random), 3 + p[1] + jitter(random), 3 + p[2] + jitter(random)});
    }
    std::vector<int64_t> steps;
    for (const tern_integrator integrator : MINIMISERS) {
        make_cluster(start);
        settings.integrator = integrator;
        settings.minimiser.force_tolerance = 0.2;
        ok(run());
        EXPECT_TRUE(contains(contents(folder / "md.log"), "converged to Fmax < 0.2"));
        // Hoare and Pal's minimum for 13 atoms.
        EXPECT_NEAR(reported("Potential Energy"), -44.326801, 1e-3);
        EXPECT_LT(reported("Maximum force"), 0.2);
        steps.push_back(energies().back().step);
    }
    EXPECT_LT(steps[1], steps[0]);
}

// A pair held apart has a large force along its constraint, which must not count.
TEST_P(Minimise, ProjectsOutConstraintsAndFrozenAtoms)
{
    const tern_constraint bonds[] = {{{0, 1}, 0.25f}};
    const uint8_t frozen[] = {0, 0, 7};
    for (const tern_integrator integrator : MINIMISERS) {
        make_cluster({{3, 3, 3}, {3.27f, 3, 3}, {3.2f, 3.45f, 3}});
        input.system.constraint_count = 1;
        input.system.constraints = bonds;
        input.system.frozen = frozen;
        settings.integrator = integrator;
        ok(run());
        const auto found = trajectory().back().x;
        const double s6 = std::pow(0.3 / 0.25, 6);
        EXPECT_NEAR(reported("Potential Energy"), 4 * (s6 * s6 - s6) - 2, 2e-3);
        EXPECT_NEAR(distance(found[0], found[1]), 0.25, 2e-6);
        EXPECT_NEAR(distance(found[0], found[2]), 0.3 * std::pow(2.0, 1.0 / 6), 2e-3);
        EXPECT_EQ(distance(found[2], x[2]), 0.0);
        EXPECT_LT(reported("Maximum force"), 1.0);
    }
}

TEST_P(Minimise, LowersTheEnergyOfAPeptideTheSameWayEveryTime)
{
    settings.step_count = 12;
    settings.minimiser = {1.0, 0.01, 1000};
    every.energies = 1;
    for (const tern_integrator integrator : MINIMISERS) {
        settings.integrator = integrator;
        ok(run("again"));
        ok(run());
        const auto frames = energies();
        for (size_t i = 1; i < frames.size(); i++)
            EXPECT_LT(frames[i].value.at("Potential"), frames[i - 1].value.at("Potential"));
        EXPECT_LT(frames.back().value.at("Potential"), frames[0].value.at("Potential") - 2000);
        EXPECT_LT(frames.back().value.at("Constr. rmsd"), 1e-5);
        EXPECT_EQ(frames[0].value.count("Kinetic En."), 0u);
        EXPECT_TRUE(contains(contents(folder / "md.log"), "did not converge"));
        EXPECT_TRUE(contents(folder / "md.trr") == contents(folder / "again.trr"));
    }
}

TEST_P(Minimise, SeparatesOverlappingMolecules)
{
    x.assign(input.x, input.x + input.system.atom_count);
    const tern_water *waters = input.system.waters;
    for (int pair = 0; pair < 4; pair++) { // the first two coincide exactly
        for (int k = 0; k < 3; k++) {
            x[waters[2 * pair].atoms[k]] = x[waters[2 * pair + 1].atoms[k]];
            x[waters[2 * pair].atoms[k]].y += 0.01f * static_cast<float>(pair);
        }
    }
    input.x = x.data();
    settings.integrator = TERN_INTEGRATOR_STEEPEST_DESCENT;
    settings.minimiser = {3000.0, 0.01, 0};
    settings.step_count = 400;
    ok(run());
    EXPECT_TRUE(contains(contents(folder / "md.log"), "Atoms overlap"));
    EXPECT_LT(reported("Maximum force"), 3000.0);
    EXPECT_LT(reported("Potential Energy"), -30000.0);
}

TEST_P(Minimise, NamesOverlappingAtomsThatCannotMove)
{
    make_cluster({{1, 1, 1}, {3, 3, 3}, {3.01f, 3, 3}, {1.4f, 1, 1}});
    const uint8_t frozen[] = {0, 7, 7, 0};
    input.system.frozen = frozen;
    settings.integrator = TERN_INTEGRATOR_STEEPEST_DESCENT;
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    const std::string said = tern_context_message(ctx);
    EXPECT_TRUE(contains(said, "Lennard-Jones on atoms 2 (Ar 1 Ar) and 3 (Ar 1 Ar)")) << said;
    EXPECT_TRUE(contains(said, "not frozen")) << said;
}

// Atoms that start out of each other's reach are pulled together by restraints.
TEST_P(Minimise, GrowsItsPairList)
{
    std::vector<tern_vec3> start;
    std::vector<int32_t> atoms;
    std::vector<float> anchors;
    for (int i = 0; i < 512; i++) {
        const auto at = [](int index, float spacing) {
            return 10 + spacing * (static_cast<float>(index % 8) - 3.5f);
        };
        start.push_back({at(i, 1.5f), at(i / 8, 1.5f), at(i / 64, 1.5f)});
        atoms.push_back(i);
        anchors.insert(anchors.end(),
                       {1e3f, 1e3f, 1e3f, at(i, 0.4f), at(i / 8, 0.4f), at(i / 64, 0.4f), 0, 0, 0});
    }
    make_cluster(start);
    const tern_bonded_list restraints = {TERN_TERM_POSITION_RESTRAINT, 512, atoms.data(),
                                         anchors.data()};
    input.system.bonded_count = 1;
    input.system.bonded = &restraints;
    input.box = {20, 0, 0, 20, 0, 20};
    settings.pair_model.lj_cutoff = settings.pair_model.coulomb_cutoff = 1.0;
    settings.pair_model.lj_modifier = TERN_MODIFIER_SHIFT;
    settings.integrator = TERN_INTEGRATOR_CONJUGATE_GRADIENT;
    settings.minimiser.force_tolerance = 1.0;
    ok(run());
    EXPECT_LT(reported("Maximum force"), 1.0);
    EXPECT_LT(energies().back().value.at("LJ (SR)"), -1000.0);
}

ON_BOTH_BACKENDS(Minimise);

using Rerun = PeptideTest;

TEST_P(Rerun, RepeatsTheEnergiesAndForcesOfARun)
{
    every.energies = every.positions = every.forces = every.compressed = every.barostat = 10;
    ok(run());
    const auto expected = energies();
    // Rounding positions to 0.001 nm moves each of 2,700 atoms against a force of about 1,000.
    for (const auto &[extension, tolerance] :
         {std::pair{".trr", 0.2}, {".xtc", 100.0}, {".gro", 100.0}}) {
        const std::string path = folder / "md" + extension;
        options.rerun = path.c_str();
        ok(run("again"));
        const auto frames = energies("again");
        ASSERT_EQ(frames.size(), extension[1] == 'g' ? 1 : expected.size());
        for (size_t i = 1; i <= frames.size(); i++)
            EXPECT_NEAR(frames.end()[-i].value.at("Potential"),
                        expected.end()[-i].value.at("Potential"), tolerance)
                << extension;
        EXPECT_EQ(frames[0].value.count("Pressure") + folder.names().count("again.gro"), 0u);
        if (extension[1] != 't')
            continue;
        EXPECT_EQ(steps_of(frames), steps_of(expected));
        const auto f = trajectory().back().f, again = trajectory("again").back().f;
        for (size_t i = 0; i < f.size(); i++) // a pair that the run's list missed has up to 0.1
            ASSERT_LT(distance(f[i], again[i]), 0.5) << i;
    }
}

TEST_P(Rerun, RefusesAnotherSystemBeforeWriting)
{
    const std::string path = folder / "other.gro";
    std::ofstream(path) << "Other\n1\n    1AR      AR    1   1.000   1.000   1.000\n 3 3 3\n";
    options.rerun = path.c_str();
    EXPECT_EQ(run(), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("has 1 atoms"));
    EXPECT_EQ(folder.names().size(), 1u);
}

ON_BOTH_BACKENDS(Rerun);

} // namespace
