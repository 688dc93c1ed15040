/* Who runs a PLUMED input: Tern on its device, or PLUMED on the host. */
#include <stdio.h>

#include "mdrun/loop.h"

/* That of all baths, if they have one and keep it; else 0. */
static double bath_temperature(const tern_run_input *input, const tern_parameters *given)
{
    const bool coupled =
        given->thermostat != TERN_THERMOSTAT_NONE || given->integrator == TERN_INTEGRATOR_LANGEVIN;
    if (!coupled || given->annealing || !given->baths)
        return 0.0;
    for (int32_t group = 1; group < input->system.temperature_groups.count; group++)
        if (given->baths[group].temperature != given->baths[0].temperature)
            return 0.0;
    return given->baths[0].temperature;
}

static tern_status read_script(tern_context *ctx, const tern_run_input *input, const char *path,
                               bool restarts, const char *folder, plumed_script **out)
{
    TERN_REQUIRE(ctx, input && input->system.masses && path,
                 "the input, its masses or the path is NULL");
    const script_request request = {path, &input->system,
                                    bath_temperature(input, &input->parameters), restarts, folder};
    return tern_script_read(ctx, &request, out);
}

tern_status tern_plumed_check(tern_context *ctx, const tern_run_input *input, const char *path)
{
    plumed_script *script = NULL;
    const tern_status status =
        ctx ? read_script(ctx, input, path, false, NULL, &script) : TERN_ERR_ARGUMENT;
    tern_script_destroy(script);
    return status;
}

tern_status tern_loop_read_plumed(md_loop *loop)
{
    tern_context *ctx = loop->pool.ctx;
    const tern_mdrun_options *o = &loop->options;
    if (!o->plumed)
        return TERN_OK;
    TERN_REQUIRE(ctx, (unsigned)o->plumed_engine <= TERN_PLUMED_KERNEL,
                 "there is no engine for PLUMED inputs with number %d", o->plumed_engine);
    if (loop->kind == RUN_MINIMISATION)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED, "a minimisation cannot take -plumed");
    const tern_status status =
        read_script(ctx, &loop->input, o->plumed, loop->earlier != NULL, o->folder, &loop->script);
    const bool asked = o->plumed_engine == TERN_PLUMED_KERNEL;
    if ((status != TERN_OK && status != TERN_ERR_UNSUPPORTED) || (status == TERN_OK && !asked))
        return status;
    if (o->plumed_engine == TERN_PLUMED_DEVICE) {
        tern_extend_message(ctx, "; PLUMED itself runs the file without -plumed_engine tern");
        return status;
    }
    tern_script_destroy(loop->script);
    loop->script = NULL;
    (void)snprintf(loop->plumed_reason, sizeof loop->plumed_reason, "%s",
                   asked ? "-plumed_engine asks for it" : tern_context_message(ctx));
    if (o->folder)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                         "%.800s. That needs PLUMED itself, which cannot go with -multidir; run "
                         "the folders one by one",
                         loop->plumed_reason);
    return o->plumed_kernel && *o->plumed_kernel
               ? TERN_OK
               : tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                           "%.800s. That needs PLUMED itself: set PLUMED_KERNEL to the path of its "
                           "libplumedKernel.so",
                           loop->plumed_reason);
}

tern_status tern_loop_start_plumed(md_loop *loop)
{
    const tern_mdrun_options *o = &loop->options;
    const kernel_request request = {o->plumed_kernel,
                                    o->plumed,
                                    o->plumed_log,
                                    &loop->input.system,
                                    loop->input.parameters.time_step,
                                    bath_temperature(&loop->input, loop->given),
                                    loop->earlier != NULL};
    TERN_TRY(tern_tables_read_hills(loop->files));
    return o->plumed && !loop->script ? tern_link_create(loop->engine, &request, &loop->link)
                                      : TERN_OK;
}

tern_status tern_loop_announce_plumed(md_loop *loop)
{
    const tern_mdrun_options *o = &loop->options;
    if (loop->link)
        return tern_files_notice(loop->files, "PLUMED (%s) runs %s on the host: %s",
                                 o->plumed_kernel, o->plumed, loop->plumed_reason);
    if (!loop->script)
        return tern_steering_had_script(loop->earlier)
                   ? tern_files_notice(
                         loop->files, "The part before ran with -plumed, and this one runs without")
                   : TERN_OK;
    if (loop->script->is_open)
        TERN_TRY(tern_files_notice(loop->files,
                                   "NOPBC sees atoms wrapped into the box one by one, "
                                   "which splits molecules; WHOLEMOLECULES prevents that"));
    return tern_files_notice(
        loop->files, "Tern runs %s on the %s: it has all its actions%s", o->plumed,
        loop->pool.ctx->backend == TERN_BACKEND_CUDA ? "GPU" : "CPU",
        loop->script->skips_lists ? ". It needs no NLIST, and misses no pair" : "");
}
