#include "mdrun/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mdlib/update_queries.h"
#include "nbnxm/pair_constants.h"
#include "topology/sites.h"

static tern_status flush(run_log *log)
{
    if (log->file && log->status == TERN_OK)
        log->status = tern_output_write(log->file, log->buffer, log->length);
    log->length = 0;
    return log->status;
}

static void put(run_log *log, const char *text)
{
    for (; *text; text++) {
        if (log->length == sizeof log->buffer)
            (void)flush(log);
        log->buffer[log->length++] = *text;
    }
}

/* For short pieces; users' text of any length goes through put(). */
__attribute__((format(printf, 2, 3))) static void print(run_log *log, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(log, text);
}

tern_status tern_log_line(run_log *log, const char *line)
{
    put(log, line);
    put(log, "\n");
    return flush(log);
}

static void describe_mesh(run_log *log, const char *name, const tern_pme_options *o,
                          const tern_parameters *p)
{
    print(log, "%-15s%d x %d x %d, order %d (input: %d x %d x %d, order %d)\n", name, o->mesh[0],
          o->mesh[1], o->mesh[2], o->order, p->mesh[0], p->mesh[1], p->mesh[2], p->mesh_order);
}

static void describe_table_error(run_log *log, const tern_pair_model *model)
{
    tern_pair_model exact = *model;
    exact.dispersion &= ~(uint32_t)TERN_DISPERSION_TABULATED;
    const double share = tern_pair_dispersion(model, 1.0, 1.0, 0.0).virial_volume /
                         tern_pair_dispersion(&exact, 1.0, 1.0, 0.0).virial_volume;
    if (fabs(share - 1.0) > 1e-3)
        print(log,
              "               As in GROMACS, its pressure is off by %.1f%%; a wider switch has "
              "less\n",
              100.0 * fabs(share - 1.0));
}

static void describe_interactions(run_log *log, const tern_engine *e)
{
    static const char *const coulomb[] = {"plain cut-off", "reaction field", "PME"};
    static const char *const modifiers[] = {"cut", "shifted", "force-switched",
                                            "potential-switched"};
    const tern_parameters *p = &e->input->parameters;
    const tern_pair_model *model = &e->model.pairs;
    static const char *const meshes[] = {"", ", with PME (geometric)",
                                         ", with PME (Lorentz-Berthelot)"};
    const run_forces *f = e->forces;
    print(log, "Lennard-Jones: %s at %g nm%s%s\n", modifiers[model->lj_modifier], model->lj_cutoff,
          meshes[model->lj_mesh], model->dispersion ? ", with dispersion correction" : "");
    if (model->dispersion & TERN_DISPERSION_PRESSURE)
        describe_table_error(log, model);
    print(log, "Coulomb:       %s, %g nm", coulomb[model->coulomb], model->coulomb_cutoff);
    if (f->pme && model->split.kind == TERN_SPLIT_GAUSSIAN)
        print(log, ", Ewald coefficient %g /nm", model->split.coefficient);
    else if (f->pme)
        put(log, ", polynomial split and fitted window");
    put(log, f->pme && p->slab ? ", with slab correction\n" : "\n");
    const tern_pme_choice *choice = &e->model.coulomb;
    if (f->pme)
        describe_mesh(log, "Mesh:", &choice->options, p);
    if (f->lj_pme)
        describe_mesh(log, "LJ mesh:", &e->model.lj, p);
    if (!isnan(choice->error.liquid))
        print(
            log,
            "Ewald error:   an estimated RMS force of %.2g kJ/(mol nm) in a liquid (input: %.2g)\n",
            choice->error.liquid, choice->given_error.liquid);
    const tern_verlet_schedule *lists = &e->lists;
    print(log, "Pair list:     %.3f nm every %d steps, pruned to %.3f nm every %d\n",
          lists->outer_radius, lists->search_interval, lists->inner_radius, lists->prune_interval);
    if (!isnan(lists->drift))
        print(log,
              "Missed pairs:  an estimated drift of %.2g kJ/(mol ps) per atom and error of %.2g "
              "bar\n",
              lists->drift, lists->pressure_error);
}

static void describe_steps(run_log *log, const tern_engine *e)
{
    static const char *const integrators[] = {"leap-frog", "Langevin", "velocity Verlet"};
    const tern_parameters *p = &e->input->parameters;
    print(log, "Steps:         %s, %g ps, from step %" PRId64, integrators[p->integrator],
          p->time_step, e->schedule.first_step);
    if (e->schedule.last_step < INT64_MAX)
        print(log, " to %" PRId64, e->schedule.last_step);
    put(log, "\n");
}

static void describe_coupling(run_log *log, const tern_engine *e)
{
    static const char *const thermostats[] = {"none", "Berendsen", "v-rescale", "Nose-Hoover"};
    static const char *const barostats[] = {"none", "Berendsen", "C-rescale", "Parrinello-Rahman"};
    const tern_parameters *p = &e->input->parameters;
    print(log, "Thermostat:    %s", thermostats[p->thermostat]);
    if (e->thermostat)
        print(log, ", every %d steps", p->every.thermostat);
    for (int32_t group = 0; e->thermostat && group < e->ledger.group_count; group++)
        print(log, "; %g K, tau %g ps", p->baths[group].temperature, p->baths[group].time_constant);
    print(log, "\nBarostat:      %s", barostats[p->piston.kind]);
    if (e->barostat)
        print(log, ", every %d steps; %g bar, tau %g ps", p->every.barostat,
              p->piston.pressure[TERN_XX], p->piston.time_constant);
    if (p->piston.kind == TERN_BAROSTAT_PARRINELLO_RAHMAN &&
        p->piston.coupling == TERN_COUPLING_SURFACE_TENSION)
        put(log, "\nNote:          as in GROMACS, this barostat divides the tension by the box's "
                 "width, not its height");
    if (p->integrator == TERN_INTEGRATOR_LANGEVIN && p->lincs_iterations < 2 &&
        !(p->constraint_tolerance > 0.0) && tern_update_has_coupled(e->update))
        put(log, "\nNote:          as in GROMACS, sd with coupled constraints can overstate the "
                 "pressure by tens of bar; set lincs-iter = 2 and lincs-order = 8");
    print(log, "\nSeed:          %" PRId64 "\n", (int64_t)p->seed);
}

static void describe_alchemy(run_log *log, const tern_engine *e)
{
    static const char *const names[TERN_LAMBDA_KINDS] = {"fep", "mass",   "coul",
                                                         "vdw", "bonded", "restraint"};
    const perturbation *p = e->forces->perturbed;
    print(log,
          "Perturbed:     %d atoms and %d bonded terms\nLambda:       ", p->pairs.list.atom_count,
          p->term_count);
    for (int kind = 0; kind < TERN_LAMBDA_KINDS; kind++)
        print(log, "%s %s %g", kind ? "," : "", names[kind],
              lambda_at(p->settings, e->schedule.first_step, kind));
    if (p->settings->rate != 0)
        print(log, "; delta-lambda %g", p->settings->rate);
    put(log, "\n");
}

tern_status tern_log_settings(run_log *log, const tern_engine *e, bool dynamics, const char *remark)
{
    const tern_context *ctx = e->pool.ctx;
    const tern_system *s = &e->input->system;
    print(log, "Tern %s\n", tern_version());
    put(log, remark ? remark : "");
    put(log, "\n\nSystem:        ");
    put(log, s->title ? s->title : "");
    print(
        log, "\nAtoms:         %zu, with %zu rigid waters, %zu constraints and %zu virtual sites\n",
        s->atom_count, s->water_count, s->constraint_count, vsite_total(s->vsites, s->vsite_count));
    print(log, "Device:        %s", ctx->info.name);
    if (ctx->backend == TERN_BACKEND_CPU)
        print(log, ", %d threads", ctx->threads);
    put(log, "\n");
    if (dynamics)
        describe_steps(log, e);
    describe_interactions(log, e);
    if (e->forces->perturbed)
        describe_alchemy(log, e);
    if (dynamics)
        describe_coupling(log, e);
    return tern_log_line(log, "");
}

static void print_table(run_log *log, const tern_energy_label *labels, const double *values,
                        size_t count)
{
    enum { WIDTH = 15, PER_ROW = 5 };
    for (size_t first = 0; first < count; first += PER_ROW) {
        const size_t end = first + PER_ROW < count ? first + PER_ROW : count;
        for (size_t k = first; k < end; k++) {
            char name[WIDTH + 1];
            const bool pressure = strcmp(labels[k].unit, "bar") == 0;
            (void)snprintf(name, sizeof name, "%s%s", labels[k].name, pressure ? " (bar)" : "");
            print(log, "%*s", WIDTH, name);
        }
        put(log, "\n");
        for (size_t k = first; k < end; k++)
            print(log, "%*.5e", WIDTH, values[k]);
        put(log, "\n");
    }
    put(log, "\n");
}

tern_status tern_log_energies(run_log *log, const energy_columns *columns, int64_t step,
                              double time, const tern_energy_value *values)
{
    double latest[MAX_COLUMNS];
    for (size_t k = 0; k < columns->summary_count; k++)
        latest[k] = values[k].value;
    print(log, "%15s%15s\n%15" PRId64 "%15.5f\n\n   Energies (kJ/mol)\n", "Step", "Time", step,
          time);
    print_table(log, columns->labels, latest, columns->summary_count);
    return flush(log);
}

tern_status tern_log_averages(run_log *log, const energy_columns *columns, int64_t sample_count,
                              const double *sums)
{
    if (sample_count == 0)
        return log->status;
    double means[MAX_COLUMNS] = {0};
    for (size_t k = 0; k < columns->count; k++)
        means[k] = sums[k] / (double)sample_count;
    const size_t summary = columns->summary_count;
    print(log, "\tA V E R A G E S  over %" PRId64 " samples\n\n   Energies (kJ/mol)\n",
          sample_count);
    print_table(log, columns->labels, means, summary);
    print_table(log, columns->labels + summary, means + summary, columns->count - summary);
    return flush(log);
}

tern_status tern_log_times(run_log *log, const tern_engine *e, bool dynamics, int64_t steps)
{
    static const char *const names[ACTIVITY_COUNT] = {
        [ACTIVITY_REST] = "Rest",
        [ACTIVITY_SEARCH] = "Pair search",
        [ACTIVITY_PRUNE] = "Pruning",
        [ACTIVITY_PAIRS] = "Pair forces",
        [ACTIVITY_MESH] = "PME mesh",
        [ACTIVITY_BONDED] = "Bonded forces",
        [ACTIVITY_BIASES] = "Pulling, PLUMED",
        [ACTIVITY_UPDATE] = "Update, constraints",
        [ACTIVITY_COUPLING] = "Energies, coupling",
        [ACTIVITY_LAUNCH] = "Queueing steps",
        [ACTIVITY_WAIT_DEVICE] = "Waiting for the device",
        [ACTIVITY_WAIT_OUTPUT] = "Waiting for output",
        [ACTIVITY_WAIT_REPLICAS] = "Waiting for replicas"};
    const run_timer *timer = &e->timer;
    const double wall = fmax(timer->switched - timer->started, 1e-9);
    const double core = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - timer->core_started;
    print(log, "\tT I M E  over %" PRId64 " steps\n\n %-24s%13s%13s%9s\n", steps, "Activity",
          "Wall t (s)", "us/step", "%");
    for (int k = 1; k <= ACTIVITY_COUNT; k++) {
        const double seconds = timer->seconds[k % ACTIVITY_COUNT];
        if (seconds > 0)
            print(log, " %-24s%13.3f%13.1f%9.1f\n", names[k % ACTIVITY_COUNT], seconds,
                  1e6 * seconds / (double)steps, 100.0 * seconds / wall);
    }
    const double speed = ns_per_day(e, steps, wall);
    print(log, "\n%12s%13s%13s%11s\n", "", "Core t (s)", "Wall t (s)", "(%)");
    print(log, "%12s%13.3f%13.3f%11.1f\n", "Time:", core, wall, 100.0 * core / wall);
    if (!dynamics)
        return flush(log);
    print(log, "%12s%13s%13s%13s%17s\n", "", "(ns/day)", "(hour/ns)", "(ms/step)",
          "(Matom*steps/s)");
    print(log, "Performance: %12.3f %12.3f %12.3f %16.3f\n", speed, 24.0 / speed,
          1e3 * wall / (double)steps,
          1e-6 * (double)e->input->system.atom_count * (double)steps / wall);
    return flush(log);
}
