/* Forces that the caller works out. */
#include <inttypes.h>

#include "simulation/simulation.h"

/* Recorded steps lack the change, and those before it cannot be repeated. */
static tern_status forces_changed(tern_simulation *self)
{
    tern_replay_clear(&self->replay);
    TERN_TRY(tern_engine_snapshot(self->engine, 0));
    return tern_context_wait(self->pool.ctx);
}

tern_status tern_simulation_add_force(tern_simulation *self, tern_force_callback callback,
                                      void *data, tern_virial_source virial)
{
    tern_context *ctx = self->pool.ctx;
    run_forces *forces = self->engine->forces;
    TERN_TRY(require_idle(self));
    TERN_REQUIRE(ctx, callback && (unsigned)virial <= TERN_VIRIAL_FROM_FORCES,
                 "the callback is NULL, or there is no such source of a virial");
    TERN_REQUIRE(ctx, forces->custom_count < TERN_MAX_CUSTOM_FORCES,
                 "a simulation takes at most %d custom forces", TERN_MAX_CUSTOM_FORCES);
    TERN_REQUIRE(ctx, virial != TERN_VIRIAL_UNKNOWN || !self->engine->barostat,
                 "the barostat needs the virial of a custom force: say that the force gives it, or "
                 "that it follows from the forces");
    custom_force_args *force = &forces->custom[forces->custom_count];
    if (!force->f) {
        self->pool.status = TERN_OK;
        force->totals = tern_pool_buffer(&self->pool, 1, sizeof *force->totals);
        force->f = tern_pool_buffer(&self->pool, 1, vector_bytes(self));
        TERN_TRY(self->pool.status);
    }
    force->x = self->engine->tracking.continuous;
    force->gives_virial = virial == TERN_VIRIAL_GIVEN;
    force->derives_virial = virial == TERN_VIRIAL_FROM_FORCES;
    self->callbacks[forces->custom_count++] = (force_callback){callback, data};
    return forces_changed(self);
}

tern_status tern_simulation_remove_forces(tern_simulation *self)
{
    TERN_TRY(require_idle(self));
    self->engine->forces->custom_count = 0;
    return forces_changed(self);
}

static tern_status discard(tern_simulation *self)
{
    const run_forces *forces = self->engine->forces;
    for (int32_t k = 0; k < forces->custom_count; k++) {
        TERN_TRY(tern_zero(self->pool.ctx, forces->custom[k].f, vector_bytes(self)));
        TERN_TRY(tern_zero(self->pool.ctx, forces->custom[k].totals, sizeof(custom_totals)));
    }
    return TERN_OK;
}

tern_status tern_call_forces(void *simulation, int64_t step, step_plan plan)
{
    tern_simulation *self = simulation;
    tern_context *ctx = self->pool.ctx;
    tern_engine *e = self->engine;
    TERN_TRY(e->forces->custom_count ? tern_engine_unwrap(e) : TERN_OK);
    for (int32_t k = 0; k < e->forces->custom_count; k++) {
        const custom_force_args *force = &e->forces->custom[k];
        const tern_force_call call = {step,
                                      time_of(self, step),
                                      self->input.system.atom_count,
                                      force->x,
                                      &e->tracking.box_rows->x,
                                      force->f,
                                      &force->totals->energy,
                                      force->totals->virial[0],
                                      ctx->stream,
                                      plan & PLAN_ENERGY};
        const bool kept = ctx->keeps_faults;
        self->calling = ctx->keeps_faults = true;
        const tern_status status = self->callbacks[k].function(self->callbacks[k].data, &call);
        self->calling = false, ctx->keeps_faults = kept;
        if (status != TERN_OK) {
            TERN_TRY(discard(self));
            return tern_fail(ctx, status, "custom force %d failed at step %" PRId64 ": %s", k, step,
                             tern_status_string(status));
        }
    }
    return TERN_OK;
}

void tern_mention_callbacks(const tern_simulation *self)
{
    if (self->engine->forces->custom_count > 0 && self->pool.ctx->reported != FAULT_CUSTOM)
        tern_extend_message(self->pool.ctx, ". The custom forces were not examined");
}
