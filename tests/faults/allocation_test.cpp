// Each allocation of a whole run fails in turn.
#include <tern/tern.h>

#include "faults/injection.h"
#include "mdrun/run.h"

namespace
{

class Allocation : public PeptideTest
{
protected:
    // `work` is given a context of its own, and must leave nothing behind. It may do without an
    // allocation, and then ends as it does with all.
    void fail_each(const std::function<tern_status(tern_context *)> &work,
                   tern_status usual = TERN_OK)
    {
        long refused = 0;
        for (long failing = 0;; failing++) {
            const long live = allocations.live;
            allocations.made = 0, allocations.failing = failing;
            tern_context_options where = TERN_CONTEXT_OPTIONS_INIT;
            where.backend = GetParam(), where.thread_count = 1;
            tern_context *own = nullptr;
            tern_status status = tern_context_create(&where, &own);
            status = status == TERN_OK ? work(own) : status;
            const std::string message = own ? tern_context_message(own) : "out of memory";
            tern_context_destroy(own);
            allocations.failing = -1;
            ASSERT_EQ(allocations.live, live) << "allocation " << failing << ": " << message;
            if (allocations.made <= failing) {
                EXPECT_EQ(status, usual) << message;
                EXPECT_GT(refused, 3) << "only the context was refused";
                return;
            }
            refused += status != usual;
            ASSERT_TRUE(status == usual ||
                        (status == TERN_ERR_MEMORY && contains(message, "memory")))
                << "allocation " << failing << ": " << tern_status_string(status) << ", "
                << message;
        }
    }

    void use(const char *name)
    {
        ok(tern_tpr_read(ctx, name, tpr.out()));
        input = *tern_tpr_input(tpr);
    }

    // The cheapest system with a mesh, for runs that differ only after their set-up.
    void shorten()
    {
        options.overwrite = true;
        options.keep_mesh = true;
        every.search = 2;
        settings.step_count = 2;
        settings.drift_tolerance = 0.0, settings.list_radius = 1.0;
        every.positions = every.forces = every.compressed = 2;
    }
};

TEST_P(Allocation, InReadingAnInput)
{
    fail_each([](tern_context *own) {
        Owned<tern_tpr> read(tern_tpr_destroy);
        return tern_tpr_read(own, "tests/fileio/data/everything.tpr", read.out());
    });
}

TEST_P(Allocation, InPreparingAnInput)
{
    tern_sources everything = TERN_SOURCES_INIT, types = everything;
    everything.settings = "tests/prepare/data/busy.mdp";
    everything.topology = "tests/fileio/data/topol.top";
    everything.structure = "tests/fileio/data/conf.gro";
    everything.restraints = "tests/prepare/data/everything.g96";
    everything.index = "tests/fileio/data/index.ndx";
    types.topology = "tests/prepare/data/types.top";
    types.structure = "tests/prepare/data/types.gro";
    for (const tern_sources &sources : {everything, types})
        fail_each([&](tern_context *own) {
            Owned<tern_prepared> made(tern_prepared_destroy);
            return tern_prepare(own, &sources, made.out());
        });
}

TEST_P(Allocation, InChoosingAMesh)
{
    tern_pme_options given = TERN_PME_OPTIONS_INIT;
    given.split = settings.pair_model.split;
    std::copy_n(settings.mesh, 3, given.mesh);
    fail_each([&](tern_context *own) {
        tern_pme_choice choice;
        return tern_pme_choose(own, &given, settings.pair_model.coulomb_cutoff, &input.box,
                               input.system.atom_count, input.system.charges, &choice);
    });
}

TEST_P(Allocation, InARunThatChoosesItsLists)
{
    options.overwrite = true;
    settings.pair_model.coulomb = TERN_COULOMB_REACTION_FIELD;
    options.search_interval = 10;
    settings.step_count = 0;
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InARunWithRareTerms)
{
    use("tests/bonded/data/rare.tpr");
    options.overwrite = true;
    settings.step_count = 0;
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InARunWithBiases)
{
    use("tests/fileio/data/pulled.tpr");
    const std::string script = folder / "p.dat", hills = folder / "H", table = folder / "x.xvg";
    std::ofstream(hills) << "#! FIELDS time c sigma_c height\n0 1 1 1\n";
    std::ofstream(script)
        << "RESTART\na: COM ATOMS=1-3\nd: DISTANCE ATOMS=a,5\nc: COORDINATION GROUPA=1-9 "
        << "SWITCH={EXP R_0=1}\nMOVINGRESTRAINT ARG=d STEP0=0 AT0=1 KAPPA0=1\n"
        << "METAD ARG=c SIGMA=1 HEIGHT=1 PACE=1 GRID_MIN=0 GRID_MAX=50 FILE=" << hills
        << "\nPRINT ARG=* FILE=" << folder / "C";
    options.plumed = script.c_str(), options.pull_positions = table.c_str();
    shorten();
    settings.pair_model.coulomb = TERN_COULOMB_REACTION_FIELD;
    settings.list_radius = 1.3;
    settings.step_count = 0;
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InAContinuation)
{
    shorten();
    resumes = true;
    ok(run());
    const std::string checkpoint = contents(folder / "md.cpt");
    fail_each([&](tern_context *own) {
        std::ofstream(folder / "md.cpt", std::ios::binary) << checkpoint;
        return run("md", own);
    });
}

TEST_P(Allocation, InAMinimisation)
{
    shorten();
    settings.integrator = TERN_INTEGRATOR_CONJUGATE_GRADIENT;
    settings.minimiser = {10.0, 0.01, 1000};
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InARerun)
{
    shorten();
    ok(run("first"));
    const std::string frames = folder / "first.xtc";
    options.rerun = frames.c_str();
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InExplainingAnInstability)
{
    use("tests/bonded/data/rare.tpr");
    options.overwrite = true;
    settings.step_count = 20;
    const std::string last_good = folder / "last_good.gro";
    options.last_good = last_good.c_str();
    settings.time_step = 1.0;
    fail_each([&](tern_context *own) { return run("md", own); }, TERN_ERR_UNSTABLE);
}

TEST_P(Allocation, InASimulationWithACallback)
{
    use("tests/bonded/data/rare.tpr");
    const std::string path = folder / "saved.cpt";
    fail_each([&](tern_context *own) {
        const tern_simulation_options how = TERN_SIMULATION_OPTIONS_INIT;
        const auto nothing = [](void *, const tern_force_call *) { return TERN_OK; };
        Owned<tern_simulation> sim(tern_simulation_destroy);
        tern_status status = tern_simulation_create(own, &input, &how, sim.out());
        if (status == TERN_OK)
            status = tern_simulation_add_force(sim, nothing, nullptr, TERN_VIRIAL_GIVEN);
        status = status == TERN_OK ? tern_simulation_step(sim, 4) : status;
        return status == TERN_OK ? tern_simulation_save(sim, path.c_str()) : status;
    });
}

TEST_P(Allocation, InANeighbourSearch)
{
    fail_each([&](tern_context *own) {
        const tern_neighbours_options how = TERN_NEIGHBOURS_OPTIONS_INIT;
        const tern_domain open = {};
        tern_found_pairs found;
        Owned<tern_neighbours> search(tern_neighbours_destroy);
        const tern_status status = tern_neighbours_create(own, &how, search.out());
        return status == TERN_OK ? tern_neighbours_find(search, 0, nullptr, &open, &found) : status;
    });
}

TEST_P(Allocation, InAGuidedRun)
{
    use("tests/fileio/data/guided.tpr");
    tern_guide guide = *settings.guide;
    guide.map = "tests/fileio/data/maps/float.mrc";
    settings.guide = &guide;
    shorten();
    settings.pair_model.coulomb = TERN_COULOMB_REACTION_FIELD;
    settings.list_radius = 1.3;
    settings.step_count = 0;
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InAnAlchemicalRun)
{
    use("tests/fileio/data/perturbed.tpr");
    const std::string table = folder / "dhdl.xvg";
    shorten();
    options.dhdl = table.c_str();
    settings.pair_model.coulomb = TERN_COULOMB_REACTION_FIELD;
    settings.list_radius = 1.3;
    settings.step_count = 0;
    fail_each([&](tern_context *own) { return run("md", own); });
}

TEST_P(Allocation, InReservingADensityAndNeverAfter)
{
    tern_density_options how = TERN_DENSITY_OPTIONS_INIT;
    how.atom_count = 1, how.cell = {{9, 9, 9}, {90, 90, 90}}, how.form_count = 1;
    how.size[0] = how.size[1] = how.size[2] = 10;
    how.forms = tern_form_factors(TERN_RADIATION_X_RAY) + 6;
    const Buffer<tern_vec3> x(ctx, std::vector{tern_vec3{1, 2, 3}});
    const Buffer<int32_t> forms(ctx, std::vector{0});
    const Buffer<float> b(ctx, std::vector{20.0f}), map(ctx, 1000), slope(ctx, 1);
    const tern_model model = {x, forms, b, nullptr, nullptr};
    const tern_model_gradient gradient = {nullptr, slope, nullptr, nullptr};
    Owned<tern_density> density(tern_density_destroy);
    ok(tern_density_create(ctx, &how, density.out()));
    const long made = allocations.made;
    ok(tern_density_compute(density, &model, map));
    ok(tern_density_gradient(density, &model, map, &gradient));
    EXPECT_EQ(allocations.made, made);
    EXPECT_LT(slope.read()[0], 0);
    fail_each([&](tern_context *own) {
        Owned<tern_density> other(tern_density_destroy);
        return tern_density_create(own, &how, other.out());
    });
}

TEST_P(Allocation, InPackingMolecules)
{
    const double bounds[] = {0, 1.6, 1.4, 0};
    const int32_t bond[] = {0, 1};
    tern_molecule molecule = {};
    molecule.atom_count = molecule.conformer_count = 2, molecule.bounds = bounds;
    molecule.bond_count = 1, molecule.bonds = bond;
    fail_each([&](tern_context *own) {
        Owned<tern_conformers> batch(tern_conformers_destroy);
        const tern_conformers_options how = TERN_CONFORMERS_OPTIONS_INIT;
        return tern_conformers_create(own, &how, 1, &molecule, batch.out());
    });
}

ON_BOTH_BACKENDS(Allocation);

} // namespace
