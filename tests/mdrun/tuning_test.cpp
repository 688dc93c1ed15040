// The default's choice of Ewald settings against the input's own and against converged ones.
#include <cmath>
#include <regex>

#include "mdrun/run.h"

namespace
{

using Forces = std::vector<tern_vec3>;

double distance(tern_vec3 a, tern_vec3 b)
{
    return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

class Tuning : public PeptideTest
{
protected:
    Forces first_forces(const std::string &name, bool keep_mesh)
    {
        settings.step_count = 0;
        every.forces = 1;
        options.keep_mesh = keep_mesh;
        options.overwrite = 1;
        ok(run(name));
        return trajectory(name).at(0).f;
    }
};

TEST_P(Tuning, ASolvatedPeptideErrsAsTheLogSaysAndNoMoreThanWithItsInput)
{
    const Forces found[] = {first_forces("ours", false), first_forces("theirs", true)};
    settings.pair_model.split = tern_split_gaussian(settings.pair_model.coulomb_cutoff, 1e-7);
    settings.mesh_order = 8;
    for (int32_t &size : settings.mesh)
        size *= 2;
    const Forces exact = first_forces("exact", true);

    const std::string log = contents(folder / "ours.log");
    std::smatch estimates;
    ASSERT_TRUE(
        std::regex_search(log, estimates, std::regex(R"(force of (\S+) .*input: (\S+)\))")));
    double errors[2] = {0, 0};
    for (int k = 0; k < 2; k++) {
        for (size_t i = 0; i < exact.size(); i++)
            errors[k] += std::pow(distance(found[k][i], exact[i]), 2) / double(exact.size());
        EXPECT_NEAR(std::sqrt(errors[k]) / std::stod(estimates[k + 1]), 1, 0.2);
    }
    EXPECT_LT(errors[0], errors[1]);

    const auto energy = [&](const char *name) {
        return energies(name).at(0).value.at("Potential");
    };
    EXPECT_LT(std::fabs(energy("ours") - energy("exact")),
              std::fabs(energy("theirs") - energy("exact")));
}

TEST_P(Tuning, EnergyGroupsKeepTheInputsSplit)
{
    std::vector<uint8_t> groups(input.system.atom_count);
    groups[0] = 1;
    const char *const names[] = {"A", "B"};
    input.system.energy_groups = {2, names, groups.data()};
    first_forces("free", false);
    first_forces("kept", true);
    EXPECT_EQ(energies("free").at(0).value.at("Coul-SR:A-B"),
              energies("kept").at(0).value.at("Coul-SR:A-B"));
}

// A site that the input has a little off its place disturbs the first forces, as in GROMACS.
TEST_P(Tuning, AStoredSiteActsAlikeWithEitherSplit)
{
    tern_system &s = input.system;
    const int32_t *water = s.waters[--s.water_count].atoms;
    const tern_vsite site = {{water[2], water[0], water[1]}, TERN_VSITE_2, -1, 0, 0};
    std::vector<float> masses(s.masses, s.masses + s.atom_count);
    std::vector<tern_vec3> x(input.x, input.x + s.atom_count);
    masses[water[2]] = 0;
    s.masses = masses.data(), s.vsites = &site, s.vsite_count = 1;
    input.x = x.data();
    settings.continuation = true;
    const tern_vec3 o = x[water[0]], h = x[water[1]];
    tern_vec3 changes[2];
    for (bool keep_mesh : {false, true}) {
        x[water[2]] = {2 * o.x - h.x, 2 * o.y - h.y, 2 * o.z - h.z};
        const tern_vec3 placed = first_forces("md", keep_mesh)[water[0]];
        x[water[2]].x += 0.004f;
        const tern_vec3 stored = first_forces("md", keep_mesh)[water[0]];
        changes[keep_mesh] = {stored.x - placed.x, stored.y - placed.y, stored.z - placed.z};
    }
    EXPECT_GT(distance(changes[0], {0, 0, 0}), 5);
    // The meshes' own errors change a little with the site; the splits differ by three times this.
    EXPECT_LT(distance(changes[0], changes[1]), 0.3);
}

ON_BOTH_BACKENDS(Tuning);

} // namespace
