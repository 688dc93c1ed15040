#include <future>

#include "simulation/fixture.h"

namespace
{

class Simulation : public SimulationTest
{
protected:
    // 0 is the peptide as it is.
    void choose_method(int method)
    {
        input = *tern_tpr_input(tpr);
        if (method > 0)
            quicken();
        if (method == 1)
            settings.integrator = TERN_INTEGRATOR_LANGEVIN,
            settings.thermostat = TERN_THERMOSTAT_NONE;
        if (method == 2)
            settings.thermostat = TERN_THERMOSTAT_NOSE_HOOVER,
            settings.piston.kind = TERN_BAROSTAT_PARRINELLO_RAHMAN;
        if (method == 3)
            settings.integrator = TERN_INTEGRATOR_VELOCITY_VERLET;
    }
};

TEST_P(Simulation, HasTheBitsOfMdrunHoweverItIsSteppedAndRead)
{
    for (int method = 0; method < 4; method++) {
        SCOPED_TRACE(method);
        choose_method(method);
        const int32_t steps = method ? 33 : 113;
        settings.step_count = every.positions = every.velocities = every.forces = steps;
        options.overwrite = true;
        ok(run());
        ok(create());
        for (const int count : {0, 1, 9, 1, 13, steps - 24}) {
            (void)observe();
            (void)after(count);
        }
        const TrrFrame frame = trajectory().back();
        const EdrFrame energy = energies().back();
        const tern_observables o = observe();
        const State s = state();
        EXPECT_EQ(tern_simulation_next_step(sim), steps);
        EXPECT_TRUE(same_bits(s.v, frame.v));
        EXPECT_TRUE(same_bits(forces, frame.f));
        double off = 0.0, moved = 0.0;
        for (size_t i = 0; i < s.x.size(); i++) {
            const Vec d = Vec(s.x[i]) - Vec(frame.x[i]);
            off = worse(off, norm(d - lattice_part(d, s.box)));
            moved = worse(moved, norm(Vec(s.x[i]) - Vec(input.x[i])));
        }
        EXPECT_LT(off, 1e-6);
        EXPECT_LT(moved, 0.5); // no atom has jumped by a box vector
        for (const auto &[name, value] : {std::pair{"Potential", o.potential},
                                          {"LJ (SR)", o.terms[TERN_TERM_LJ]},
                                          {"Temperature", o.temperature},
                                          {"Pressure", o.pressure},
                                          {"Vir-XY", o.virial[TERN_XY]}})
            EXPECT_FLOAT_EQ(value, energy.value.at(name)) << name;
    }
}

TEST_P(Simulation, ContinuesExactlyFromACheckpointAtAnyStep)
{
    const std::string path = folder / "saved.cpt";
    for (int method = 0; method < 4; method++) {
        SCOPED_TRACE(method);
        choose_method(method);
        how.checkpoint = nullptr;
        ok(create());
        const State before = after(method == 1 ? 20 : 27);
        if (method == 3)
            ok(tern_simulation_set_state(sim, before.x.data(), nullptr, nullptr));
        ok(tern_simulation_save(sim, path.c_str()));
        const State saved = state(), end = after(15);
        how.checkpoint = path.c_str();
        ok(create());
        EXPECT_EQ(state(), saved);
        EXPECT_EQ(after(15), end);
    }
}

TEST_P(Simulation, ContinuesMdrunWithWholeMolecules)
{
    quicken();
    resumes = true;
    settings.step_count = 15;
    ok(run());
    ok(create());
    const State expected = after(25);
    const std::string path = folder / "md.cpt";
    how.checkpoint = path.c_str();
    ok(create());
    const State s = after(10);
    EXPECT_TRUE(same_bits(s.v, expected.v));
    for (size_t k = 0; k < input.system.water_count; k++) {
        const int32_t *atoms = input.system.waters[k].atoms;
        ASSERT_LT(norm(Vec(s.x[atoms[0]]) - Vec(s.x[atoms[2]])), 0.11);
    }
}

TEST_P(Simulation, RunsBackwardsFromReversedVelocities)
{
    quicken();
    settings.integrator = TERN_INTEGRATOR_VELOCITY_VERLET;
    settings.thermostat = TERN_THERMOSTAT_NONE, settings.piston.kind = TERN_BAROSTAT_NONE;
    every.momentum = 0;
    ok(create());
    const State start = after(3), turned = after(17);
    const Floats x = narrow(add(widen(turned.x), Vecs(turned.x.size(), {1, 0, 0}), turned.box.xx));
    const Buffer<tern_vec3> reversed(ctx, narrow(add(Vecs(x.size()), widen(turned.v), -1)));
    ok(tern_simulation_set_state(sim, x.data(), reversed, nullptr));
    EXPECT_GT(distance(turned.x, widen(start.x)), 0.03);
    EXPECT_LT(distance(after(17).x, add(widen(start.x), Vecs(x.size(), {1, 0, 0}), start.box.xx)),
              1e-3);
}

TEST_P(Simulation, ARefusedStateChangesNothing)
{
    ok(create());
    const State expected = after(12);
    ok(create());
    const State s = after(5);
    Floats bad = s.x;
    bad[7].y = NAN;
    const Floats hot = narrow(add(widen(s.v), widen(s.v)));
    tern_triangular small = s.box, large = s.box;
    small.xx = small.yy = small.zz = 1.0f, large.zz *= 1.2f;
    const auto refuses = [&](const Floats *x, const Floats *v, const tern_triangular *box,
                             const char *words) {
        EXPECT_EQ(
            tern_simulation_set_state(sim, x ? x->data() : nullptr, v ? v->data() : nullptr, box),
            TERN_ERR_ARGUMENT);
        EXPECT_TRUE(says(words)) << tern_context_message(ctx);
    };
    refuses(&bad, nullptr, nullptr, "positions");
    refuses(&s.x, &bad, nullptr, "velocities");
    refuses(&s.x, &hot, nullptr, "highest_temperature");
    refuses(&s.x, nullptr, &small, "too small");
    refuses(&s.x, nullptr, &large, "mesh");
    EXPECT_EQ(tern_simulation_step(sim, -1), TERN_ERR_ARGUMENT);
    EXPECT_EQ(after(7), expected);
}

TEST_P(Simulation, RefusesMinimisersAndMissingFiles)
{
    settings.integrator = TERN_INTEGRATOR_STEEPEST_DESCENT;
    EXPECT_EQ(create(), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("steep"));
    EXPECT_EQ(tern_simulation_open(ctx, "absent.tpr", &how, sim.out()), TERN_ERR_IO);
    how.checkpoint = "absent.cpt";
    EXPECT_EQ(tern_simulation_open(ctx, "examples/peptide/peptide.tpr", &how, sim.out()),
              TERN_ERR_IO);
}

TEST_P(Simulation, WorksOutWhatGromppDoes)
{
    const tern_bath bath = {-1.0, 300.0, 0.5};
    const tern_parameters given = settings;
    settings.baths = &bath;
    settings.pair_model.split = {};
    std::fill_n(settings.mesh, 3, 0);
    ok(create());
    const tern_parameters &ours = tern_simulation_input(sim)->parameters;
    EXPECT_NEAR(ours.baths[0].degrees_of_freedom, given.baths[0].degrees_of_freedom, 1e-3);
    EXPECT_NEAR(ours.pair_model.split.coefficient, given.pair_model.split.coefficient, 1e-5);
    EXPECT_GE(ours.mesh[0], input.box.xx / 0.12);
    EXPECT_LE(ours.mesh[0], 1.3 * given.mesh[0]);
}

// Free atoms fly together, which overflows the pair list, and on through the walls.
TEST_P(Simulation, FollowsAGasFromArraysThroughOverflowsAndWalls)
{
    const size_t n = 4096;
    const std::vector<float> masses(n, 1.0f);
    Floats x, v;
    for (size_t i = 0; i < n; i++) {
        const size_t y = i / 16 % 16, z = i / 256;
        x.push_back({0.5f * float(i % 16), 0.5f * float(y), 0.5f * float(z)});
        v.push_back({4.0f - x[i].x, 4.0f - x[i].y, 4.0f - 2 * x[i].z});
    }
    tern_run_input_init(&input);
    input.system.atom_count = n, input.system.masses = masses.data();
    input.x = x.data(), input.v = v.data(), input.box = {8, 0, 0, 8, 0, 8};
    settings.time_step = 0.02,
    settings.pair_model.coulomb_cutoff = settings.pair_model.lj_cutoff = 0.5;
    every.momentum = 0;
    ok(create());
    const double kinetic = observe().kinetic;
    for (int k = 0; k < 4; k++) {
        (void)after(10);
        EXPECT_NEAR(observe().kinetic, kinetic, 1e-6 * kinetic);
    }
    EXPECT_LT(distance(after(160).x, add(widen(x), widen(v), 4.0)), 1e-3);
}

TEST_P(Simulation, SeveralRunAtOnce)
{
    quicken();
    const auto alone = [this](uint64_t seed) {
        tern_context_options where = TERN_CONTEXT_OPTIONS_INIT;
        where.backend = GetParam(), where.thread_count = 1;
        Owned<tern_context> own(tern_context_destroy);
        Owned<tern_simulation> one(tern_simulation_destroy);
        tern_run_input mine = input;
        mine.parameters.seed = seed;
        check(nullptr, tern_context_create(&where, own.out()));
        check(own, tern_simulation_create(own, &mine, &how, one.out()));
        check(own, tern_simulation_step(one, GetParam() == TERN_BACKEND_CPU ? 25 : 500));
        return state_of(own, one);
    };
    std::vector<std::future<State>> runs(4);
    for (size_t k = 0; k < runs.size(); k++)
        runs[k] = std::async(std::launch::async, alone, k % 2);
    const State expected[2] = {alone(0), alone(1)};
    EXPECT_FALSE(expected[0] == expected[1]);
    for (size_t k = 0; k < runs.size(); k++)
        EXPECT_EQ(runs[k].get(), expected[k % 2]);
}

ON_BOTH_BACKENDS(Simulation);

} // namespace
