/* Reading and replacing positions, velocities and the box. */
#include "simulation/access_kernels.h"
#include "simulation/completion.h"
#include "simulation/simulation.h"

TERN_CPU_MAP(check_vectors)

/* Velocity Verlet owes the velocities a kick from the forces that it has yet to work out. */
static tern_status present_velocities(tern_simulation *self, const tern_vec3 **v)
{
    const bool owed = tern_plan_step(&self->engine->schedule, self->step) & PLAN_KICK;
    *v = owed ? self->frame->v : self->engine->v;
    return owed ? tern_simulation_peek(self) : TERN_OK;
}

tern_status tern_simulation_get_state(tern_simulation *self, tern_vec3 *x, tern_vec3 *v,
                                      tern_triangular *box)
{
    tern_context *ctx = self->pool.ctx;
    tern_engine *e = self->engine;
    TERN_TRY(require_idle(self));
    if (v) {
        const tern_vec3 *present = NULL;
        TERN_TRY(present_velocities(self, &present));
        TERN_TRY(tern_copy(ctx, v, present, vector_bytes(self)));
    }
    if (x) {
        TERN_TRY(tern_engine_unwrap(e));
        TERN_TRY(tern_copy(ctx, x, e->tracking.continuous, vector_bytes(self)));
    }
    return box ? tern_pbc_get_box(e->pbc, box) : tern_context_finish(ctx);
}

static tern_status stage(tern_simulation *self, tern_vec3 *to, const tern_vec3 *from,
                         const char *what)
{
    tern_context *ctx = self->pool.ctx;
    TERN_TRY(tern_copy(ctx, to, from, vector_bytes(self)));
    const check_vectors_args check = {to, ctx->faults};
    TERN_TRY(TERN_RUN(ctx, check_vectors, &check, self->input.system.atom_count));
    const tern_status status = tern_context_wait(ctx);
    TERN_REQUIRE(ctx, status != TERN_ERR_UNSTABLE, "one of the %s is not finite or exceeds 1e6",
                 what);
    return status;
}

/* A small system's temperature fluctuates, which four standard deviations allow for. */
static tern_status check_heat(tern_simulation *self, const tern_vec3 *v, tern_sum *room)
{
    tern_context *ctx = self->pool.ctx;
    const int32_t groups = self->input.system.temperature_groups.count;
    tern_sum sums[TERN_MAX_GROUPS][TERN_COMPONENTS];
    TERN_TRY(tern_motion_kinetic_energy(self->engine->heat_groups, v, room));
    TERN_TRY(tern_download(ctx, sums, room, (size_t)groups * sizeof sums[0]));
    const tern_status status = tern_context_wait(ctx);
    TERN_REQUIRE(ctx, status != TERN_ERR_UNSTABLE, "the velocities' energy exceeds 8e9 kJ/mol");
    double kinetic = 0.0, degrees = 0.0;
    for (int32_t g = 0; g < groups; g++) {
        kinetic += fixed_to_double(sums[g][TERN_XX] + sums[g][TERN_YY] + sums[g][TERN_ZZ]);
        degrees += self->input.parameters.baths[g].degrees_of_freedom;
    }
    const double temperature = temperature_of(kinetic, degrees);
    const double served = self->engine->list_temperature;
    TERN_REQUIRE(ctx, temperature <= served * (1.5 + 4.0 * sqrt(2.0 / fmax(degrees, 1.0))),
                 "the velocities have %.0f K, and the pair list serves %.0f K; create the "
                 "simulation with a highest_temperature",
                 temperature, served);
    return status;
}

static tern_status place_atoms(tern_simulation *self, const tern_vec3 *x)
{
    tern_engine *e = self->engine;
    TERN_TRY(tern_copy(self->pool.ctx, e->x, x, vector_bytes(self)));
    TERN_TRY(tern_zero(self->pool.ctx, e->tracking.images, vector_bytes(self)));
    e->schedule.list_origin = self->step;
    e->schedule.stored_sites = false;
    if (!e->forces->vsites)
        return TERN_OK;
    TERN_TRY(tern_workspace_set_positions(e->forces->workspace, e->x));
    return tern_vsites_construct(e->forces->vsites, e->x, NULL, 0.0);
}

/* The run goes on as from a checkpoint that has the velocities as they are given. */
static tern_status set_velocities(tern_simulation *self, const tern_vec3 *v)
{
    tern_engine *e = self->engine;
    run_schedule *s = &e->schedule;
    s->resumed |= self->step != s->first_step;
    s->first_step = self->step;
    s->half_done = s->whole_steps;
    TERN_TRY(tern_copy(self->pool.ctx, e->v, v, vector_bytes(self)));
    return tern_motion_kinetic_energy(e->heat_groups, e->v,
                                      e->state->kinetic[(self->step + 1) % 2]);
}

tern_status tern_simulation_set_state(tern_simulation *self, const tern_vec3 *x, const tern_vec3 *v,
                                      const tern_triangular *box)
{
    tern_context *ctx = self->pool.ctx;
    tern_engine *e = self->engine;
    TERN_TRY(require_idle(self));
    const bool owed = tern_plan_step(&e->schedule, self->step) & PLAN_KICK;
    if (owed && e->schedule.chains)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "the state of md-vv with Nose-Hoover cannot be set once it has begun");
    TERN_TRY(box ? tern_check_new_box(ctx, &self->input, box) : TERN_OK);
    const bool moves = x || box, speeds = v || owed, heats = v;
    if (owed && !v)
        TERN_TRY(present_velocities(self, &v));
    if (box && !x) {
        TERN_TRY(tern_engine_unwrap(e));
        x = e->tracking.continuous;
    }
    run_state *staged = (run_state *)self->spare;
    tern_vec3 *new_x = (tern_vec3 *)((char *)staged + e->state_size);
    tern_vec3 *new_v = new_x + self->input.system.atom_count;
    TERN_TRY(moves ? stage(self, new_x, x, "positions") : TERN_OK);
    TERN_TRY(speeds ? stage(self, new_v, v, "velocities") : TERN_OK);
    TERN_TRY(heats ? check_heat(self, new_v, staged->kinetic[0]) : TERN_OK);
    TERN_TRY(box ? tern_pbc_set_box(e->pbc, box) : TERN_OK);
    self->input_step = -1;
    TERN_TRY(moves ? place_atoms(self, new_x) : TERN_OK);
    TERN_TRY(moves && e->steering ? tern_steering_start(e->steering, e->x) : TERN_OK);
    TERN_TRY(speeds ? set_velocities(self, new_v) : TERN_OK);
    TERN_TRY(tern_engine_snapshot(e, 0));
    return tern_context_wait(ctx);
}
