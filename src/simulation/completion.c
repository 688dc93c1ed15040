#include "simulation/completion.h"

#include <tern/ewald.h>
#include <tern/simulation.h>

#include "core/vec.h"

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

static int32_t group_of(const tern_groups *groups, size_t atom)
{
    return groups->of_atom ? groups->of_atom[atom] : 0;
}

/* A constraint takes half a degree from each end, and each group whose motion is removed takes
 * three from its atoms in proportion to what they have. */
static tern_status count_degrees(tern_pool *pool, const tern_run_input *input, double *by_bath)
{
    const tern_system *s = &input->system;
    const tern_parameters *p = &input->parameters;
    TERN_TRY(tern_check_atoms(pool->ctx, "constraint", s->constraints, s->constraint_count,
                              sizeof *s->constraints, 2, s->atom_count));
    TERN_TRY(tern_check_atoms(pool->ctx, "water", s->waters, s->water_count, sizeof *s->waters, 3,
                              s->atom_count));
    float *own = tern_pool_host(pool, s->atom_count, sizeof *own);
    TERN_TRY(pool->status);
    for (size_t k = 0; k < 2 * s->constraint_count; k++)
        own[s->constraints[k / 2].atoms[k % 2]] -= 0.5f;
    for (size_t k = 0; k < 3 * s->water_count; k++)
        own[s->waters[k / 3].atoms[k % 3]] -= 1.0f;
    double moving[TERN_MAX_GROUPS] = {0};
    for (size_t i = 0; i < s->atom_count; i++) {
        const int32_t fixed = s->frozen ? count_bits(s->frozen[i] & 7u) : 0;
        own[i] = s->masses[i] > 0 ? fmaxf(own[i] + (float)(3 - fixed), 0.0f) : 0.0f;
        moving[group_of(&s->momentum_groups, i)] += own[i];
    }
    const double removed = p->every.momentum <= 0 ? 0.0 : p->removes_rotation ? 6.0 : 3.0;
    for (size_t i = 0; i < s->atom_count; i++) {
        const int32_t group = group_of(&s->momentum_groups, i);
        const bool pays = own[i] > 0 && group < s->momentum_groups.count;
        by_bath[group_of(&s->temperature_groups, i)] +=
            own[i] * (pays ? fmax(1.0 - removed / moving[group], 0.0) : 1.0);
    }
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
    tern_pool scratch = tern_pool_of(pool->ctx);
    const tern_status status = count_degrees(&scratch, input, degrees);
    tern_pool_clear(&scratch);
    for (int32_t group = 0; group < count; group++) {
        baths[group] = p->baths ? p->baths[group] : (tern_bath){-1.0, 0.0, -1.0};
        if (baths[group].degrees_of_freedom < 0)
            baths[group].degrees_of_freedom = degrees[group];
    }
    p->baths = baths;
    return status;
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
