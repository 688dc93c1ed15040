/* From a set that has been checked to the arrays that kernels read. */
#include "colvar/layout.h"

typedef struct draft {
    tern_colvars *self;
    tern_pool *scratch;
    const tern_colvar_set *set;
    centre_layout *centres;
    variable_layout *variables;
} draft;

#define UPLOAD(d, array, count) tern_pool_upload(&(d)->self->pool, array, count, sizeof *(array))

static int32_t blocks_for(size_t entries)
{
    return (int32_t)((entries + BLOCK_ENTRIES - 1) / BLOCK_ENTRIES);
}

static void cut_into_blocks(const centre_layout *c, int32_t owner, entry_block *blocks)
{
    const int32_t end = c->first_entry + c->entry_count;
    for (int32_t first = c->first_entry; first < end; first += BLOCK_ENTRIES)
        *blocks++ = (entry_block){owner, first, min_int(first + BLOCK_ENTRIES, end)};
}

static void list_entries(const tern_centre *c, int32_t number, centre_entry *entries)
{
    const bool chain = c->imaging == TERN_IMAGING_CHAIN, equal = !c->weights || c->atom_count == 1;
    double total = 0.0, beyond = 0.0;
    for (size_t k = 0; k < c->atom_count; k++)
        total += equal ? 1.0 : c->weights[k];
    for (size_t k = c->atom_count; k-- > 0;) {
        const double share = (equal ? 1.0 : c->weights[k]) / total;
        beyond += share;
        entries[k] = (centre_entry){c->atoms[k], chain ? c->atoms[k - (k > 0)] : c->reference,
                                    number, share, chain ? beyond : share};
    }
}

static tern_status lay_centres(draft *d)
{
    colvars_view *v = &d->self->view;
    int32_t *block_count = &d->self->block_count;
    for (int32_t k = 0; k < v->centre_count; k++) {
        const tern_centre *c = &d->set->centres[k];
        const bool several = c->atom_count > 1;
        const int32_t first = c->atom_count > 0 ? c->atoms[0] : -1;
        d->centres[k] = (centre_layout){
            .first_entry = v->entry_count,
            .entry_count = (int32_t)c->atom_count,
            .first_block = *block_count,
            .block_count = several ? blocks_for(c->atom_count) : 0,
            .anchor = several && c->imaging != TERN_IMAGING_CHAIN ? c->reference : first,
            .first_end = -1,
            .follows = several && c->imaging == TERN_IMAGING_PREVIOUS};
        v->entry_count += d->centres[k].entry_count;
        *block_count += d->centres[k].block_count;
    }
    centre_entry *entries = tern_pool_host(d->scratch, (size_t)v->entry_count, sizeof *entries);
    entry_block *blocks = tern_pool_host(d->scratch, (size_t)*block_count, sizeof *blocks);
    TERN_TRY(d->scratch->status);
    for (int32_t k = 0; k < v->centre_count; k++) {
        list_entries(&d->set->centres[k], k, entries + d->centres[k].first_entry);
        if (d->centres[k].block_count > 0)
            cut_into_blocks(&d->centres[k], k, blocks + d->centres[k].first_block);
    }
    v->entries = UPLOAD(d, entries, (size_t)v->entry_count);
    v->blocks = UPLOAD(d, blocks, (size_t)*block_count);
    return d->self->pool.status;
}

/* A cylinder hands out the force on its first centre by itself. */
static void link_ends(draft *d, int32_t number)
{
    const tern_variable *given = &d->set->variables[number];
    d->variables[number] = (variable_layout){.given = *given, .first_argument = -1};
    for (int32_t end = given->kind == TERN_VARIABLE_CYLINDER; end < 2 * vector_count(given->kind);
         end++) {
        centre_layout *centre = &d->centres[given->centres[end]];
        d->variables[number].next_end[end] = centre->first_end;
        centre->first_end = MAX_ENDS * number + end;
    }
}

static tern_status lay_variables(draft *d)
{
    tern_colvars *self = d->self;
    colvars_view *v = &self->view;
    const size_t count = (size_t)v->variable_count;
    force_run *runs = tern_pool_host(d->scratch, count, sizeof *runs);
    contacts_view *contacts = tern_pool_host(d->scratch, count, sizeof *contacts);
    int32_t *owners = tern_pool_host(d->scratch, count, sizeof *owners);
    self->coordinations = tern_pool_host(&self->pool, count, sizeof(tern_coordination *));
    TERN_TRY(d->scratch->status);
    TERN_TRY(self->pool.status);
    self->force_count = v->entry_count;
    for (int32_t k = 0; k < v->variable_count; k++) {
        variable_layout *layout = &d->variables[k];
        link_ends(d, k);
        if (layout->given.kind == TERN_VARIABLE_CYLINDER) {
            const int32_t entries = d->centres[layout->given.centres[0]].entry_count;
            runs[v->run_count++] = (force_run){k, self->force_count};
            self->force_count += entries;
            layout->first_block = self->cylinder_block_count;
            self->cylinder_block_count += blocks_for((size_t)entries);
        } else if (layout->given.kind == TERN_VARIABLE_COORDINATION) {
            tern_coordination **made = &self->coordinations[v->contact_count];
            TERN_TRY(tern_coordination_create(self->pool.ctx, self->atom_count,
                                              layout->given.contacts, made));
            layout->contacts = v->contact_count++;
            owners[layout->contacts] = k;
            contacts[layout->contacts] = *tern_coordination_view(*made);
            runs[v->run_count++] = (force_run){k, self->force_count};
            self->force_count += contacts[layout->contacts].member_count;
        }
    }
    v->runs = UPLOAD(d, runs, (size_t)v->run_count);
    v->contacts = UPLOAD(d, contacts, (size_t)v->contact_count);
    v->contact_variables = UPLOAD(d, owners, (size_t)v->contact_count);
    return self->pool.status;
}

static tern_status lay_cylinders(draft *d)
{
    const size_t count = (size_t)d->self->cylinder_block_count;
    entry_block *blocks = tern_pool_host(d->scratch, count, sizeof *blocks);
    TERN_TRY(d->scratch->status);
    for (int32_t k = 0; k < d->set->variable_count; k++) {
        const variable_layout *v = &d->variables[k];
        if (v->given.kind == TERN_VARIABLE_CYLINDER)
            cut_into_blocks(&d->centres[v->given.centres[0]], k, blocks + v->first_block);
    }
    d->self->view.cylinder_blocks = UPLOAD(d, blocks, count);
    return d->self->pool.status;
}

static tern_status lay_biases(draft *d)
{
    tern_colvars *self = d->self;
    self->biases = tern_pool_host(&self->pool, (size_t)d->set->bias_count, sizeof *self->biases);
    TERN_TRY(self->pool.status);
    self->state_count = 3 * (size_t)d->set->centre_count;
    for (int32_t k = 0; k < d->set->bias_count; k++) {
        bias_layout *b = &self->biases[k];
        *b = (bias_layout){.given = d->set->biases[k], .state = self->state_count};
        for (int32_t axis = 0; axis < argument_count(&b->given); axis++) {
            variable_layout *variable = &d->variables[argument_of(&b->given, axis)];
            b->periodic[axis] = variable->given.kind == TERN_VARIABLE_DIHEDRAL;
            b->next_argument[axis] = variable->first_argument;
            variable->first_argument = MAX_AXES * k + axis;
        }
        if (b->given.waypoint_count > 0) {
            b->given.waypoints = UPLOAD(d, b->given.waypoints, (size_t)b->given.waypoint_count);
            self->state_count += MOVING_STATE;
        } else if (b->given.kind == TERN_BIAS_METADYNAMICS) {
            self->state_count += STATE_GRID + (size_t)(1 + argument_count(&b->given)) *
                                                  (size_t)(grid_points(b, 0) * grid_points(b, 1));
        }
    }
    self->view.biases = UPLOAD(d, self->biases, (size_t)d->set->bias_count);
    return self->pool.status;
}

static tern_status make_room(tern_colvars *self, const tern_colvar_set *set)
{
    tern_pool *pool = &self->pool;
    colvars_view *v = &self->view;
    v->block_sums = tern_pool_buffer(pool, (size_t)self->block_count, sizeof *v->block_sums);
    v->cylinder_block_sums =
        tern_pool_buffer(pool, (size_t)self->cylinder_block_count, sizeof(cylinder_sums));
    v->work = tern_pool_buffer(pool, (size_t)v->variable_count, sizeof *v->work);
    v->argument_forces = tern_pool_buffer(pool, MAX_AXES * (size_t)v->bias_count, sizeof(double));
    v->centre_forces = tern_pool_buffer(pool, (size_t)v->centre_count, sizeof(dvec));
    v->totals = tern_pool_buffer(pool, 1, sizeof *v->totals);
    self->report_count = CENTRE_REPORT(set, set->centre_count);
    double *report = tern_pool_buffer(pool, self->report_count, sizeof *report);
    TERN_TRY(pool->status);
    v->variable_reports = (tern_variable_report *)report;
    v->bias_reports = (tern_bias_report *)(report + BIAS_REPORT(set, 0, energy));
    v->places = (dvec *)(report + CENTRE_REPORT(set, 0));
    return TERN_OK;
}

tern_status tern_colvars_lay_out(tern_colvars *self, tern_pool *scratch, const tern_colvar_set *set)
{
    colvars_view *v = &self->view;
    v->centre_count = set->centre_count;
    v->variable_count = set->variable_count;
    v->bias_count = set->bias_count;
    draft d = {self, scratch, set,
               tern_pool_host(scratch, (size_t)set->centre_count, sizeof *d.centres),
               tern_pool_host(scratch, (size_t)set->variable_count, sizeof *d.variables)};
    TERN_TRY(scratch->status);
    TERN_TRY(lay_centres(&d));
    TERN_TRY(lay_variables(&d));
    TERN_TRY(lay_cylinders(&d));
    TERN_TRY(lay_biases(&d));
    v->centres = UPLOAD(&d, d.centres, (size_t)set->centre_count);
    v->variables = UPLOAD(&d, d.variables, (size_t)set->variable_count);
    return make_room(self, set);
}
