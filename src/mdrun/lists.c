/* Which pair-list buffers a run gets. */
#include "mdrun/engine.h"

static bool has_bath(const tern_parameters *p, int32_t group)
{
    return (p->thermostat != TERN_THERMOSTAT_NONE || p->integrator == TERN_INTEGRATOR_LANGEVIN) &&
           p->baths[group].time_constant >= 0;
}

/* Without a bath, the heat from missed pairs stays for the whole run. A fiftieth of the default
 * tolerance puts it below the drift that constraints and rounding cause in water and proteins. */
static double allowed_drift(const tern_run_input *input)
{
    const tern_parameters *p = &input->parameters;
    for (int32_t group = 0; group < input->system.temperature_groups.count; group++)
        if (has_bath(p, group))
            return p->drift_tolerance;
    return p->drift_tolerance / 50.0;
}

/* The hottest of the baths and of the starting velocities. */
static double highest_temperature(const tern_run_input *input)
{
    const tern_system *system = &input->system;
    const tern_parameters *p = &input->parameters;
    double kinetic = 0.0, degrees = 0.0, highest = 0.0;
    for (size_t i = 0; input->v && i < system->atom_count; i++)
        kinetic += 0.5 * system->masses[i] * vec3_norm2(input->v[i]);
    for (int32_t group = 0; group < system->temperature_groups.count; group++) {
        degrees += p->baths[group].degrees_of_freedom;
        if (!has_bath(p, group))
            continue;
        highest = fmax(highest, p->baths[group].temperature);
        const tern_annealing *course = p->annealing ? &p->annealing[group] : NULL;
        for (int32_t k = 0; course && course->temperatures && k < course->point_count; k++)
            highest = fmax(highest, course->temperatures[k]);
    }
    return fmax(highest, temperature_of(kinetic, degrees));
}

tern_status tern_choose_lists(tern_engine *self, const engine_request *request)
{
    tern_context *ctx = self->pool.ctx;
    const tern_run_input *input = self->input;
    const tern_pair_model *model = &self->model.pairs;
    const int64_t interval = request->options->search_interval;
    const tern_parameters *p = &input->parameters;
    const double temperature = fmax(highest_temperature(input), request->least_temperature);
    if (p->drift_tolerance > 0 && temperature > 0) {
        tern_verlet_options options = TERN_VERLET_OPTIONS_INIT;
        options.model = *model;
        options.time_step = p->time_step;
        options.temperature = temperature;
        options.drift_tolerance = allowed_drift(input);
        options.pressure_tolerance = fmax(p->pressure_tolerance, 0.0);
        /* An input that searches at every step is taken to mean it. */
        options.search_interval = interval == 0 && p->every.search == 1 ? 1 : interval;
        self->list_temperature = temperature;
        tern_pool scratch = tern_pool_of(ctx);
        tern_system system = input->system;
        tern_status status =
            p->alchemy ? tern_take_stronger(&scratch, p->alchemy, &system) : TERN_OK;
        if (status == TERN_OK)
            status =
                tern_verlet_choose(ctx, &options, &system, &input->box, input->x, &self->lists);
        tern_pool_clear(&scratch);
        return status;
    }
    TERN_REQUIRE(ctx, interval == 0 || interval == p->every.search,
                 "-nstlist needs a positive verlet-buffer-tolerance and a temperature, to choose "
                 "the buffer from");
    const double radius = fmax(p->list_radius, model->coulomb_cutoff);
    self->list_temperature = INFINITY;
    self->lists =
        (tern_verlet_schedule){p->every.search, p->every.search, radius, radius, 0.0, NAN, NAN};
    return TERN_OK;
}
