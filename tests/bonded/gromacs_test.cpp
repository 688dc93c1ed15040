// From a run input to energies and sites, against what gmx mdrun 2026.3 writes for data/rare.tpr.
#include <string>

#include <tern/bonded.h>
#include <tern/fileio.h>
#include <tern/vsites.h>

#include "support/module.h"

namespace
{

using namespace geometry;

class RareInput : public ModuleTest
{
};

TEST_P(RareInput, GivesTheEnergiesAndSitesOfGromacs)
{
    const std::vector<std::pair<std::string, double>> energies = {
        {"Bond", 4.90842e-03},       {"Morse", 1.14482e-02},      {"Cubic Bonds", 3.27934e-02},
        {"FENE Bonds", 3.61713},     {"Restraint Pot.", 4.84403}, {"Restr. Angles", 3.95507},
        {"Lin. Angle", 6.17492},     {"Bond-Cross", -0.286463},   {"BA-Cross", -2.13752e-02},
        {"Quartic Angles", 16.5241}, {"Restr. Dih.", 0.698688},   {"CBT Dih.", 5.90161},
        {"LJ (SR)", -0.149098},      {"Coulomb (SR)", -38.4015},  {"Position Rest.", 24.1463},
        {"Flat-b. P-R.", 436.463},   {"Angle Rest.", 4.16713},    {"Angle Rest. Z", 25.6322},
        {"Dih. Rest.", 80.6684}};
    const Vecs sites = {
        {1.34500, 1.35000, 1.33200}, {1.03010, 1.13150, 1.15630}, {1.35703, 1.51168, 1.21709},
        {1.39080, 1.48770, 1.30680}, {1.38351, 1.53978, 1.17968}, {1.35001, 1.27261, 1.26887},
        {1.19278, 1.25283, 1.34472}, {1.33914, 1.31650, 1.21410}, {1.34671, 1.43973, 1.34070},
        {1.18911, 1.12047, 1.43379}, {1.19700, 1.29587, 1.29212}, {1.19253, 1.32833, 1.33018},
        {1.15563, 1.22541, 1.25880}, {1.23000, 1.33200, 1.42600}, {1.43300, 1.57700, 1.31600},
        {1.31684, 1.32835, 1.17095}};
    Owned<tern_tpr> tpr(tern_tpr_destroy);
    check(ctx, tern_tpr_read(ctx, "tests/bonded/data/rare.tpr", tpr.out()));
    const tern_run_input &input = *tern_tpr_input(tpr);
    const tern_system &s = input.system;
    Cell pbc(ctx, &input.box);
    Buffer<tern_vec3> x(ctx, std::vector<tern_vec3>(input.x, input.x + s.atom_count));
    Owned<tern_workspace> workspace(tern_workspace_destroy);
    Owned<tern_vsites> vsites(tern_vsites_destroy);
    Owned<tern_bonded> bonded(tern_bonded_destroy);
    check(ctx, tern_workspace_create(pbc, s.atom_count, nullptr, workspace.out()));
    check(ctx, tern_vsites_create(workspace, s.vsite_count, s.vsites, vsites.out()));
    check(ctx, tern_bonded_create(workspace, s.bonded_count, s.bonded, nullptr, bonded.out()));
    ok(tern_workspace_set_positions(workspace, x));
    ok(tern_vsites_construct(vsites, x, nullptr, 0));
    ok(tern_bonded_compute(bonded, TERN_COMPUTE_ENERGY));
    tern_energies got;
    ok(tern_workspace_take_energies(workspace, &got));

    // The expected values have six digits, and a length off by ULP meets forces of up to 100.
    const Vecs placed = widen(x.read());
    EXPECT_LT(distance(Vecs(placed.begin() + 8, placed.end()), sites), 1e-5);
    size_t next = 0;
    for (int term = 0; term < TERN_TERM_COUNT; term++) {
        if (got.terms[term] == 0)
            continue;
        ASSERT_LT(next, energies.size());
        const auto &[name, energy] = energies[next++];
        EXPECT_EQ(tern_term_describe(tern_term(term))->name, name);
        EXPECT_NEAR(got.terms[term], energy, 1e-5 * std::abs(energy) + 100 * ULP) << name;
    }
    EXPECT_EQ(next, energies.size());
}

ON_BOTH_BACKENDS(RareInput);

} // namespace
