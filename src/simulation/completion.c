#include "simulation/completion.h"

#include <tern/ewald.h>
#include <tern/simulation.h>

#include "core/vec.h"
#include "topology/degrees.h"

void tern_run_input_init(tern_run_input *input)
{
    *input = (tern_run_input){
        .system = {.title = ""},
        .parameters = {.part = 1,
                       .step_count = -1,
                       .time_step = 0.002,
                       .every = {.search = 10, .momentum = 100, .thermostat = 10, .barostat = 10},
                       .compressed_precision = 1000.0f,
                       .pair_model = TERN_PAIR_MODEL_INIT,
                       .drift_tolerance = 0.005,
                       .pressure_tolerance = 0.5,
                       .mesh_order = 4,
                       .lincs_order = 4,
                       .lincs_iterations = 1,
                       .chain_length = 10}};
}

static void edges_of(const tern_triangular *box, double *edges)
{
    edges[0] = box->xx;
    edges[1] = hypotf(box->yx, box->yy);
    edges[2] = hypotf(hypotf(box->zx, box->zy), box->zz);
}

static bool has_mesh(const tern_pair_model *model)
{
    return model->coulomb == TERN_COULOMB_EWALD || model->lj_mesh != TERN_LJ_MESH_NONE;
}

static tern_status complete_mesh(tern_context *ctx, tern_run_input *input)
{
    const double spacing = 0.12, tolerance = 1e-5;
    tern_parameters *p = &input->parameters;
    tern_pair_model *model = &p->pair_model;
    TERN_REQUIRE(ctx, model->coulomb_cutoff > 0 && model->coulomb_cutoff <= 1e4,
                 "a cut-off of %g nm is not in 0 to 10000", model->coulomb_cutoff);
    if (model->coulomb == TERN_COULOMB_EWALD && model->split.coefficient == 0)
        model->split = tern_split_gaussian(model->coulomb_cutoff, tolerance);
    double edges[3];
    edges_of(&input->box, edges);
    for (int axis = 0; axis < 3 && has_mesh(model); axis++)
        if (p->mesh[axis] == 0)
            p->mesh[axis] = tern_pme_fast_size(
                ctx, (int32_t)fmin(fmax(ceil(edges[axis] / spacing), 2.0 * p->mesh_order), 1e5));
    return TERN_OK;
}

static tern_status complete_baths(tern_pool *pool, tern_run_input *input)
{
    tern_parameters *p = &input->parameters;
    const int32_t count = input->system.temperature_groups.count;
    TERN_REQUIRE(pool->ctx, count > 0 && count <= TERN_MAX_GROUPS,
                 "%d temperature groups is not in 1 to %d", count, TERN_MAX_GROUPS);
    TERN_REQUIRE(pool->ctx,
                 p->baths || (p->thermostat == TERN_THERMOSTAT_NONE &&
                              p->integrator != TERN_INTEGRATOR_LANGEVIN),
                 "a thermostat or Langevin dynamics needs baths");
    tern_bath *baths = tern_pool_host(pool, (size_t)count, sizeof *baths);
    TERN_TRY(pool->status);
    double degrees[TERN_MAX_GROUPS] = {0};
    TERN_TRY(tern_count_degrees(pool->ctx, &input->system, p, degrees));
    for (int32_t group = 0; group < count; group++) {
        baths[group] = p->baths ? p->baths[group] : (tern_bath){-1.0, 0.0, -1.0};
        if (baths[group].degrees_of_freedom < 0)
            baths[group].degrees_of_freedom = degrees[group];
    }
    p->baths = baths;
    return TERN_OK;
}

tern_status tern_complete_input(tern_pool *pool, const tern_run_input *given, tern_run_input *input)
{
    static const float none = 0.0f;
    TERN_REQUIRE(pool->ctx, given, "the run input is NULL");
    *input = *given;
    tern_system *s = &input->system;
    TERN_TRY(tern_check_atom_count(pool->ctx, s->atom_count));
    TERN_REQUIRE(pool->ctx, s->masses && input->x, "the input lacks masses or positions");
    if (!s->charges)
        s->charges = tern_pool_host(pool, s->atom_count, sizeof *s->charges);
    if (s->pairs.type_count == 0 && !s->pairs.types)
        s->pairs.type_count = 1, s->pairs.c6 = s->pairs.c12 = &none;
    if (s->pairs.type_count == 1 && !s->pairs.types)
        s->pairs.types = tern_pool_host(pool, s->atom_count, sizeof *s->pairs.types);
    TERN_TRY(pool->status);
    if (s->temperature_groups.count == 0 && !s->temperature_groups.of_atom)
        s->temperature_groups.count = 1;
    if (s->momentum_groups.count == 0 && !s->momentum_groups.of_atom)
        s->momentum_groups.count = 1;
    TERN_TRY(complete_mesh(pool->ctx, input));
    return complete_baths(pool, input);
}

tern_status tern_check_new_box(tern_context *ctx, const tern_run_input *input,
                               const tern_triangular *box)
{
    const tern_pair_model *model = &input->parameters.pair_model;
    TERN_REQUIRE(ctx,
                 box->xx > 0 && box->yy > 0 && box->zz > 0 &&
                     tern_box_max_cutoff(box) >= model->coulomb_cutoff,
                 "a box of %g x %g x %g nm is too small for the cut-off of %g nm", box->xx, box->yy,
                 box->zz, model->coulomb_cutoff);
    double before[3], after[3];
    edges_of(&input->box, before);
    edges_of(box, after);
    for (int axis = 0; axis < 3 && has_mesh(model); axis++)
        TERN_REQUIRE(ctx, after[axis] <= 1.1 * before[axis],
                     "box vector %d is %g nm long, and the mesh was made for %g; start anew from "
                     "an input with that box",
                     axis, after[axis], before[axis]);
    return TERN_OK;
}
