#include "mdrun/resume.h"

#include <inttypes.h>
#include <string.h>

#include "mdrun/molecules.h"
#include "pbc/pbc_kernels.h"

static const char *const list_box_names[LIST_STAGES] = {"lists.search.box", "lists.pruning.box"};
static const char *const list_x_names[LIST_STAGES] = {"lists.search.x", "lists.pruning.x"};

tern_status tern_remember_list(tern_engine *e, step_plan plan)
{
    tern_context *ctx = e->pool.ctx;
    for (int k = plan & PLAN_SEARCH ? AT_SEARCH : AT_PRUNING; k < LIST_STAGES; k++) {
        TERN_TRY(tern_copy(ctx, &e->list_memory[k]->cell, e->pbc->cell, sizeof(tern_cell)));
        TERN_TRY(
            tern_copy(ctx, e->list_memory[k]->x, e->x, e->input->system.atom_count * sizeof *e->x));
    }
    return TERN_OK;
}

tern_status tern_save_run(const tern_engine *e, saved_run *saved)
{
    tern_context *ctx = e->pool.ctx;
    for (int k = 0; k < LIST_STAGES; k++)
        TERN_TRY(tern_copy(ctx, saved->list_memory[k], e->list_memory[k],
                           configuration_size(e->input->system.atom_count)));
    TERN_TRY(tern_copy(ctx, &saved->cell, e->pbc->cell, sizeof saved->cell));
    return tern_copy(ctx, saved->state, e->state, e->word_count * sizeof(state_word));
}

saved_run *tern_saved_run_create(tern_pool *pool, const tern_engine *e)
{
    saved_run *saved = tern_pool_pinned(pool, 1, sizeof *saved);
    if (!saved)
        return NULL;
    saved->state = tern_pool_pinned(pool, e->word_count, sizeof(state_word));
    for (int k = 0; k < LIST_STAGES; k++)
        saved->list_memory[k] =
            tern_pool_pinned(pool, 1, configuration_size(e->input->system.atom_count));
    return saved;
}

static void describe_lists(const tern_verlet_schedule *lists, double *numbers)
{
    numbers[0] = lists->search_interval, numbers[1] = lists->prune_interval;
    numbers[2] = lists->outer_radius, numbers[3] = lists->inner_radius;
}

static tern_named_array describe_box(const char *name, const tern_cell *c, double *box)
{
    memcpy(box, (const double[6]){c->xx, c->yx, c->zx, c->yy, c->zy, c->zz}, 6 * sizeof *box);
    return (tern_named_array){name, TERN_ELEMENT_DOUBLE, 6, box};
}

/* FNV-1a over the words of the masses and charges. Checkpoints store it, so it never changes. */
static uint64_t fingerprint(const tern_system *s)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; i < s->atom_count; i++) {
        /* Adding zero drops the sign of a negative one. */
        const float values[2] = {s->masses[i] + 0.0f, s->charges ? s->charges[i] + 0.0f : 0.0f};
        uint32_t words[2];
        memcpy(words, values, sizeof words);
        for (int k = 0; k < 2; k++)
            hash = (hash ^ words[k]) * 0x100000001b3u;
    }
    return hash;
}

checkpoint_room *tern_checkpoint_room(tern_pool *pool, const tern_engine *e)
{
    const size_t arrays =
        MAX_STATE_FIELDS + 5 + 2 * LIST_STAGES + steering_array_count(e->steering);
    return tern_pool_host(pool, 1, sizeof(checkpoint_room) + arrays * sizeof(tern_named_array));
}

tern_checkpoint tern_describe_run(const tern_engine *e, const output_frame *frame,
                                  checkpoint_room *room)
{
    const saved_run *saved = frame->saved;
    const size_t n = e->input->system.atom_count;
    const tern_vec3 *x = (const tern_vec3 *)((const char *)saved->state + e->state_size);
    tern_checkpoint c = {.parameters = &e->input->parameters,
                         .step = frame->step,
                         .time = frame->time,
                         .atom_count = n,
                         .box = saved->cell.lattice.box,
                         .x = x,
                         .v = x + n,
                         .half_done = e->schedule.half_done && e->schedule.resumed &&
                                      frame->step == e->schedule.first_step,
                         .group_count = e->input->system.temperature_groups.count,
                         .arrays = room->arrays};
    tern_state_export(saved->state, &room->state, &c);
    state_field fields[MAX_STATE_FIELDS];
    const size_t field_count = tern_state_fields(c.group_count, fields);
    tern_named_array *next = room->arrays;
    for (const state_field *f = fields; f < fields + field_count; f++)
        *next++ = (tern_named_array){f->name, f->element, f->count,
                                     (const char *)saved->state + f->offset};
    *next++ = describe_box("box", &saved->cell, room->boxes[LIST_STAGES]);
    room->fingerprint = fingerprint(&e->given->system);
    *next++ = (tern_named_array){"system", TERN_ELEMENT_INT64, 1, &room->fingerprint};
    if (e->tracking.images)
        *next++ = (tern_named_array){"images", TERN_ELEMENT_FLOAT, 3 * n, x + 2 * n};
    if (!(frame->plan & PLAN_SEARCH)) {
        describe_lists(&e->lists, room->lists);
        room->list_origin = e->schedule.list_origin;
        *next++ = (tern_named_array){"lists.schedule", TERN_ELEMENT_DOUBLE,
                                     TERN_COUNT_OF(room->lists), room->lists};
        *next++ = (tern_named_array){"lists.origin", TERN_ELEMENT_INT64, 1, &room->list_origin};
        for (int k = 0; k < LIST_STAGES; k++) {
            *next++ = describe_box(list_box_names[k], &saved->list_memory[k]->cell, room->boxes[k]);
            *next++ = (tern_named_array){list_x_names[k], TERN_ELEMENT_FLOAT, 3 * n,
                                         saved->list_memory[k]->x};
        }
    }
    if (e->steering) {
        const double *biases = (const double *)((const char *)saved->state + e->steering_offset);
        next = tern_steering_describe(e->steering, biases, &c, next);
    }
    c.array_count = (size_t)(next - room->arrays);
    return c;
}

/* NULL unless the checkpoint has the array in that shape. */
static const void *find(const tern_cpt *cpt, const char *name, tern_element element, size_t count)
{
    return saved_like(cpt, (tern_named_array){name, element, count, NULL});
}

tern_status tern_check_checkpoint(tern_context *ctx, const tern_cpt *cpt, const char *path,
                                  const tern_run_input *input)
{
    const tern_system *s = &input->system;
    const tern_parameters *p = &input->parameters;
    const uint64_t *stored = find(cpt, "system", TERN_ELEMENT_INT64, 1);
    TERN_TRY(tern_cpt_match(cpt, p, s->atom_count, s->temperature_groups.count));
    TERN_REQUIRE(ctx, !stored || !s->masses || *stored == fingerprint(s),
                 "%.600s is of another system: its atoms have other masses or charges than the run "
                 "input's; to start from its state anyway, give it to gmx grompp -t",
                 path);
    const int64_t step = tern_cpt_contents(cpt)->step;
    TERN_REQUIRE(ctx, step >= 0 && step <= INT64_MAX / 4 && p->first_step >= 0,
                 "%s is at step %" PRId64 ", which is out of range", path, step);
    return TERN_OK;
}

/* Sets the unrounded box and the positions. */
static tern_status load_configuration(tern_engine *e, const double *b, const void *x)
{
    tern_context *ctx = e->pool.ctx;
    const tern_triangular one = triangular_diagonal(1.0f, 1.0f, 1.0f);
    tern_cell cell = {.xx = b[0], .yx = b[1], .zx = b[2], .yy = b[3], .zy = b[4], .zz = b[5]};
    change_box_item(&(const change_box_args){.cell = &cell, .matrix = &one}, 0);
    TERN_REQUIRE(ctx, cell.xx > 0 && cell.yy > 0 && cell.zz > 0,
                 "the checkpoint's box has no volume");
    TERN_TRY(tern_copy(ctx, e->pbc->cell, &cell, sizeof cell));
    TERN_TRY(tern_copy(ctx, e->x, x, e->input->system.atom_count * sizeof *e->x));
    TERN_TRY(tern_workspace_set_positions(e->forces->workspace, e->x));
    return tern_context_wait(ctx);
}

/* Where the checkpoint has no lists, or other ones than this run, the run begins with a search. */
static tern_status rebuild_lists(tern_engine *e, const tern_cpt *cpt)
{
    const int64_t step = tern_cpt_contents(cpt)->step;
    const double *schedule = find(cpt, "lists.schedule", TERN_ELEMENT_DOUBLE, 4);
    const int64_t *origin = find(cpt, "lists.origin", TERN_ELEMENT_INT64, 1);
    const void *boxes[LIST_STAGES], *x[LIST_STAGES];
    double ours[4];
    describe_lists(&e->lists, ours);
    bool usable = schedule && origin && *origin >= 0 && *origin < step;
    for (size_t k = 0; usable && k < TERN_COUNT_OF(ours); k++)
        usable = schedule[k] == ours[k];
    for (int k = 0; k < LIST_STAGES; k++) {
        boxes[k] = find(cpt, list_box_names[k], TERN_ELEMENT_DOUBLE, 6);
        x[k] = find(cpt, list_x_names[k], TERN_ELEMENT_FLOAT, 3 * e->input->system.atom_count);
        usable = usable && boxes[k] && x[k];
    }
    e->schedule.list_origin = usable ? *origin : step;
    if (!usable)
        return TERN_OK;
    TERN_TRY(load_configuration(e, boxes[AT_SEARCH], x[AT_SEARCH]));
    TERN_TRY(tern_forces_search(e->forces, e->x, true));
    TERN_TRY(tern_remember_list(e, PLAN_SEARCH));
    TERN_TRY(load_configuration(e, boxes[AT_PRUNING], x[AT_PRUNING]));
    TERN_TRY(tern_nbnxm_prune(e->forces->nbnxm));
    return tern_remember_list(e, PLAN_PRUNE);
}

static tern_status load_state(tern_engine *e, tern_pool *scratch, const tern_cpt *cpt,
                              const energy_columns *columns)
{
    tern_context *ctx = e->pool.ctx;
    const tern_checkpoint *c = tern_cpt_contents(cpt);
    run_state *state = tern_pool_host(scratch, 1, sizeof *state);
    TERN_TRY(scratch->status);
    TERN_TRY(tern_copy(ctx, e->v, c->v, c->atom_count * sizeof *c->v));
    TERN_TRY(
        tern_motion_kinetic_energy(e->heat_groups, e->v, e->state->kinetic[(c->step + 1) % 2]));
    TERN_TRY(tern_download(ctx, state, e->state, e->state_size));
    tern_state_import(c, e->input->parameters.baths, state);
    state_field fields[MAX_STATE_FIELDS];
    const size_t field_count = tern_state_fields(c->group_count, fields);
    for (const state_field *f = fields; f < fields + field_count; f++) {
        const void *values = find(cpt, f->name, f->element, f->count);
        const bool narrow = f->element == TERN_ELEMENT_INT32 || f->element == TERN_ELEMENT_FLOAT;
        if (values)
            memcpy((char *)state + f->offset, values, f->count * (narrow ? 4 : 8));
    }
    const tern_energy_history *history = &c->energies;
    if (columns && history->column_count == columns->count && history->sample_count > 0) {
        state->ledger.sample_count = history->sample_count;
        for (size_t k = 0; k < columns->count; k++)
            state->ledger.quantities[columns->quantities[k]] =
                (tern_energy_value){0.0, history->sums[k], history->squares[k]};
    }
    const run_clock clock = {c->step, c->step};
    TERN_TRY(tern_copy(ctx, e->clock, &clock, sizeof clock));
    TERN_TRY(tern_copy(ctx, e->state, state, e->state_size));
    return tern_context_wait(ctx);
}

/* A checkpoint of mdrun has wrapped positions alone, and then molecules are made whole. */
static tern_status load_images(tern_engine *e, tern_pool *scratch, const tern_cpt *cpt)
{
    tern_context *ctx = e->pool.ctx;
    const tern_system *s = &e->input->system;
    const size_t bytes = s->atom_count * sizeof *e->x;
    const void *images = find(cpt, "images", TERN_ELEMENT_FLOAT, 3 * s->atom_count);
    if (images || s->unbounded_molecules)
        return images ? tern_copy(ctx, e->tracking.images, images, bytes) : TERN_OK;
    tern_molecules *molecules = NULL;
    TERN_TRY(tern_copy(ctx, e->tracking.continuous, e->x, bytes));
    TERN_TRY(tern_find_molecules(scratch, s, &molecules));
    const tern_status status = tern_molecules_make_whole(molecules, e->pbc, e->tracking.continuous);
    tern_molecules_destroy(molecules);
    TERN_TRY(status);
    return TERN_RUN(ctx, count_images, &e->tracking, s->atom_count);
}

tern_status tern_resume(tern_engine *e, const tern_cpt *cpt, const energy_columns *columns)
{
    const tern_checkpoint *c = tern_cpt_contents(cpt);
    const double rounded[6] = {c->box.xx, c->box.yx, c->box.zx, c->box.yy, c->box.zy, c->box.zz};
    const double *exact = find(cpt, "box", TERN_ELEMENT_DOUBLE, 6);
    e->schedule.resumed = c->step != e->schedule.first_step || !exact;
    e->schedule.first_step = c->step;
    e->schedule.half_done = c->half_done;
    TERN_TRY(rebuild_lists(e, cpt));
    TERN_TRY(load_configuration(e, exact ? exact : rounded, c->x));
    tern_pool scratch = tern_pool_of(e->pool.ctx);
    tern_status status = e->tracking.images ? load_images(e, &scratch, cpt) : TERN_OK;
    if (status == TERN_OK)
        status = load_state(e, &scratch, cpt, columns);
    tern_pool_clear(&scratch);
    return status == TERN_OK && e->steering ? tern_steering_resume(e->steering, cpt, e->x) : status;
}
