#include <tern/bonded.h>

#include "support/module.h"

namespace
{

using namespace geometry;

// A workspace whose atoms are tied to the origin with k = 2, at positions where floats are exact.
struct Tied {
    Cell pbc;
    Owned<tern_workspace> workspace{tern_workspace_destroy};
    Owned<tern_bonded> bonded{tern_bonded_destroy};
    Buffer<tern_vec3> x, f;
    Vecs positions;
    double energy = 0;
    Tensor virial = {};

    Tied(tern_context *ctx, size_t n) : pbc(ctx, BOXES), x(ctx, n), f(ctx, n)
    {
        Random random(n);
        std::vector<int32_t> atoms;
        std::vector<float> p;
        for (size_t i = 0; i < n; i++) {
            Vec at;
            for (int axis = 0; axis < 3; axis++) {
                at[axis] = random.below(257) / 128.0 - 1;
                virial[axis] += at[axis] * at[axis];
            }
            positions.push_back(at);
            energy += dot(at, at);
            atoms.push_back(int32_t(i));
            p.insert(p.end(), {2, 2, 2, 0, 0, 0, 0, 0, 0});
        }
        x.write(narrow(positions));
        const tern_bonded_list list = {TERN_TERM_POSITION_RESTRAINT, n, atoms.data(), p.data()};
        check(ctx, tern_workspace_create(pbc, n, nullptr, workspace.out()));
        check(ctx, tern_bonded_create(workspace, 1, &list, nullptr, bonded.out()));
        check(ctx, tern_workspace_set_positions(workspace, x));
    }
    bool has_forces(int times) const
    {
        return distance(f.read(), add(Vecs(positions.size()), positions, -2.0 * times)) == 0;
    }
};

class Workspace : public ModuleTest
{
protected:
    tern_energies take_energies(Tied &t)
    {
        tern_energies energies;
        ok(tern_workspace_take_energies(t.workspace, &energies));
        return energies;
    }
};

TEST_P(Workspace, AddsForcesUntilTheyAreTaken)
{
    for (size_t n : {1, 63, 64, 65, 1000}) {
        Tied t(ctx, n);
        ok(tern_bonded_compute(t.bonded, 0));
        ok(tern_workspace_get_forces(t.workspace, t.f));
        EXPECT_TRUE(t.has_forces(1));
        ok(tern_bonded_compute(t.bonded, 0));
        ok(tern_workspace_take_forces(t.workspace, t.f));
        EXPECT_TRUE(t.has_forces(2));
        ok(tern_workspace_get_forces(t.workspace, t.f));
        EXPECT_TRUE(t.has_forces(0));
    }
}

TEST_P(Workspace, AddsEnergiesUntilTheyAreTakenOrCleared)
{
    Tied t(ctx, 333);
    ok(tern_bonded_compute(t.bonded, TERN_COMPUTE_ENERGY));
    ok(tern_workspace_clear_energies(t.workspace));
    repeat(2, false, [&] { return tern_bonded_compute(t.bonded, TERN_COMPUTE_ENERGY); });
    const tern_energies twice = take_energies(t), none = take_energies(t);
    for (int term = 0; term < TERN_TERM_CAPACITY; term++) {
        EXPECT_EQ(twice.terms[term], term == TERN_TERM_POSITION_RESTRAINT ? 2 * t.energy : 0);
        EXPECT_EQ(none.terms[term], 0);
    }
    EXPECT_EQ(distance(twice.virial, t.virial, 2), 0);
    EXPECT_EQ(distance(none.virial, Tensor{}), 0);
}

TEST_P(Workspace, AddsUpBranchesAndWaitsForThemUnjoined)
{
    Tied t(ctx, 5000);
    for (int branch = 0; branch < TERN_BRANCH_COUNT; branch++) {
        ok(tern_branch_open(ctx, branch));
        for (int i = 0; i < 10; i++)
            ok(tern_bonded_compute(t.bonded, TERN_COMPUTE_ENERGY));
        ok(tern_branch_close(ctx));
    }
    EXPECT_EQ(take_energies(t).terms[TERN_TERM_POSITION_RESTRAINT],
              10 * TERN_BRANCH_COUNT * t.energy);
    ok(tern_branch_join(ctx));
    ok(tern_workspace_take_forces(t.workspace, t.f));
    EXPECT_TRUE(t.has_forces(10 * TERN_BRANCH_COUNT));
}

TEST_P(Workspace, ReportsABadPositionOnce)
{
    Tied t(ctx, 100);
    for (double bad : {double(NAN), double(INFINITY), 1e7}) {
        t.positions[70].y = bad;
        t.x.write(narrow(t.positions));
        ok(tern_workspace_set_positions(t.workspace, t.x));
        tern_energies energies;
        EXPECT_TRUE(failed(tern_workspace_take_energies(t.workspace, &energies), TERN_ERR_UNSTABLE,
                           "a position is not finite"));
        EXPECT_EQ(tern_context_wait(ctx), TERN_OK);
    }
}

TEST_P(Workspace, ReportsTheFirstOfSeveralFaults)
{
    Tied t(ctx, 1);
    const int32_t atom = 0;
    const float p[] = {1e10f, 0, 0, 1, 0, 0, 0, 0, 0};
    const tern_bonded_list list = {TERN_TERM_POSITION_RESTRAINT, 1, &atom, p};
    ok(tern_bonded_create(t.workspace, 1, &list, nullptr, t.bonded.out()));
    const Buffer<tern_vec3> origin(ctx, 1), bad(ctx, Floats{{NAN, 0, 0}});
    ok(tern_workspace_set_positions(t.workspace, origin));
    ok(tern_bonded_compute(t.bonded, 0));
    ok(tern_workspace_set_positions(t.workspace, bad));
    EXPECT_TRUE(faulted("exceeds 8e9 kJ/(mol nm)"));
}

TEST_P(Workspace, RejectsBadArguments)
{
    Tied t(ctx, 1);
    EXPECT_TRUE(rejected(tern_workspace_set_positions(t.workspace, nullptr), "positions are NULL"));
    EXPECT_TRUE(rejected(tern_workspace_take_forces(t.workspace, nullptr), "forces are NULL"));
    EXPECT_TRUE(rejected(tern_workspace_take_energies(t.workspace, nullptr), "energies"));
    Owned<tern_workspace> other(tern_workspace_destroy);
    const float charges[] = {0, NAN};
    EXPECT_TRUE(
        rejected(tern_workspace_create(t.pbc, 2, charges, other.out()), "charge of atom 1"));
    EXPECT_TRUE(rejected(tern_workspace_create(t.pbc, 0, nullptr, other.out()), "0 atoms"));
    EXPECT_TRUE(rejected(tern_workspace_create(t.pbc, 1, nullptr, nullptr), "result is NULL"));
    EXPECT_EQ(tern_workspace_create(nullptr, 1, nullptr, other.out()), TERN_ERR_ARGUMENT);
}

ON_BOTH_BACKENDS(Workspace);

} // namespace
