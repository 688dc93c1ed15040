// A simulation of the example peptide, and its state on the host.
#ifndef TERN_TESTS_SIMULATION_FIXTURE_H
#define TERN_TESTS_SIMULATION_FIXTURE_H

#include <cstring>

#include <tern/simulation.h>

#include "mdrun/run.h"
#include "support/geometry.h"

using namespace geometry;

inline bool same_bits(const Floats &a, const Floats &b)
{
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof a[0]) == 0;
}

struct State {
    Floats x, v;
    tern_triangular box;
    bool operator==(const State &other) const
    {
        return same_bits(x, other.x) && same_bits(v, other.v) && box.xx == other.box.xx;
    }
};

inline State state_of(tern_context *ctx, tern_simulation *simulation)
{
    const size_t n = tern_simulation_input(simulation)->system.atom_count;
    State s = {Floats(n), Floats(n), {}};
    check(ctx, tern_simulation_get_state(simulation, s.x.data(), s.v.data(), &s.box));
    return s;
}

class SimulationTest : public PeptideTest
{
protected:
    void TearDown() override
    {
        sim.out();
    }
    tern_status create()
    {
        return tern_simulation_create(ctx, &input, &how, sim.out());
    }
    State state()
    {
        return state_of(ctx, sim);
    }
    State after(int64_t steps)
    {
        ok(tern_simulation_step(sim, steps));
        return state();
    }
    tern_observables observe()
    {
        tern_observables o;
        forces.resize(input.system.atom_count);
        ok(tern_simulation_evaluate(sim, forces.data(), &o));
        return o;
    }
    // Several searches and prunings within few steps, and no mesh to design.
    void quicken()
    {
        settings.drift_tolerance = 0.0, settings.list_radius = 1.0;
        every.search = every.thermostat = every.barostat = 10;
        options.keep_mesh = true, how.keep_mesh = 1;
    }

    tern_simulation_options how = TERN_SIMULATION_OPTIONS_INIT;
    Owned<tern_simulation> sim{tern_simulation_destroy};
    Floats forces;
};

#endif
