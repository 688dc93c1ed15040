/* Expands the interactions of a .tpr file and puts their parameters in Tern's form. */
#include "core/units.h"
#include "fileio/tpr.h"

enum { MAX_ARITY = 5, MAX_VALUES = 12 };

/* One interaction, with atoms counted through the system and its parameters as in the file. */
typedef struct entry {
    const tpr_block *block;
    int function;
    int32_t atoms[MAX_ARITY];
    double reals[MAX_VALUES];
    int32_t integer; /* the first, if there are any */
} entry;

/* The lists being filled. Each count is first a total, and then the next place. */
typedef struct lists {
    size_t bonded_count[TERN_TERM_COUNT];
    int32_t *atoms[TERN_TERM_COUNT];
    float *parameters[TERN_TERM_COUNT];
    size_t constraint_count;
    tern_constraint *constraints;
    size_t water_count;
    tern_water *waters;
    size_t vsite_count;
    tern_vsite *vsites;
} lists;

static size_t *count_of(lists *l, const tpr_function *f)
{
    switch (f->use) {
    case USE_CONSTRAINT:
        return &l->constraint_count;
    case USE_WATER:
        return &l->water_count;
    case USE_VSITE:
        return &l->vsite_count;
    default:
        return &l->bonded_count[f->kind];
    }
}

static tern_status count_block(tern_cursor *c, const tpr_block *b, lists *totals)
{
    const tpr_molecule *m = b->molecule;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const tpr_function *f = tern_tpr_function(function);
        const size_t count = b->copies * m->lists[function].count;
        if (count == 0)
            continue;
        if ((*count_of(totals, f) += count) > MAX_ENTRIES)
            return tern_cursor_refuse(c, "over %d %s", MAX_ENTRIES, f->name);
    }
    return TERN_OK;
}

static tern_status allocate_lists(tpr_reader *r, const lists *totals, lists *l)
{
    tern_system *s = &r->input->system;
    tern_bonded_list *bonded = tpr_allocate(r, r->pool, TERN_TERM_COUNT, sizeof *bonded);
    s->bonded = bonded, s->bonded_count = 0;
    for (int term = 0; bonded && term < TERN_TERM_COUNT; term++) {
        const size_t count = totals->bonded_count[term];
        if (count == 0)
            continue;
        const tern_term_info *info = tern_term_describe((tern_term)term);
        l->atoms[term] =
            tpr_allocate(r, r->pool, count * (size_t)info->atom_count, sizeof(int32_t));
        l->parameters[term] =
            tpr_allocate(r, r->pool, count * (size_t)info->parameter_count, sizeof(float));
        bonded[s->bonded_count++] =
            (tern_bonded_list){(tern_term)term, count, l->atoms[term], l->parameters[term]};
    }
    s->constraint_count = totals->constraint_count;
    s->constraints = l->constraints =
        tpr_allocate(r, r->pool, s->constraint_count, sizeof *l->constraints);
    s->water_count = totals->water_count;
    s->waters = l->waters = tpr_allocate(r, r->pool, s->water_count, sizeof *l->waters);
    s->vsite_count = totals->vsite_count;
    s->vsites = l->vsites = tpr_allocate(r, r->pool, s->vsite_count, sizeof *l->vsites);
    return r->cursor.status;
}

static void convert_pair(const tpr_reader *r, tern_term term, const entry *e, double *p)
{
    const double epsilon = r->input->parameters.pair_model.epsilon_r;
    const double unit = epsilon == 0.0 ? 0.0 : TERN_COULOMB / epsilon;
    const double *v = e->reals;
    const float *q = r->input->system.charges;
    if (e->function == FUNCTION_CHARGED_PAIR)
        p[0] = v[3], p[1] = v[4], p[2] = unit * v[0] * v[1] * v[2];
    else if (term == TERN_TERM_LISTED_PAIR)
        p[0] = v[2], p[1] = v[3], p[2] = unit * v[0] * v[1];
    else
        p[2] = unit * r->pair_charge_scale * q[e->atoms[0]] * q[e->atoms[1]];
}

static void read_row(tern_cursor *c, const uint8_t *rows, size_t row, double *out)
{
    cursor_seek(c, rows + row * 3 * c->real_size);
    for (int k = 0; k < 3; k++)
        out[k] = tern_cursor_real(c, "a restraint position");
}

/* grompp has made the reference fractional, or relative to a centre that is, as
 * refcoord-scaling asks, with or without a barostat. The centres go by comm-grps. */
static void convert_anchor(tpr_reader *r, const entry *e, double *p)
{
    tern_cursor *c = &r->cursor;
    const size_t atom = (size_t)e->atoms[0], row = atom - e->block->first_atom;
    const uint8_t *groups = r->input->system.momentum_groups.of_atom;
    const size_t centre = groups && r->version >= TPX_RESTRAINT_CENTRES ? groups[atom] : 0;
    const int state =
        r->in_state_b && e->block->anchor_counts[1] > 0 && e->function != FUNCTION_FLAT_BOTTOM;
    if (row >= e->block->anchor_counts[state] ||
        (r->anchoring == ANCHOR_CENTRED && centre >= r->centre_count)) {
        tern_cursor_damaged(c, "a position restraint without a reference position");
        return;
    }
    for (int k = 0; k < 3; k++)
        p[3 + k] = p[6 + k] = 0.0;
    read_row(c, e->block->anchors[state], row, r->anchoring == ANCHOR_SCALED ? p + 6 : p + 3);
    if (r->anchoring == ANCHOR_CENTRED)
        read_row(c, r->centres, centre + (size_t)state * r->centre_count, p + 6);
}

static void convert_flat_bottom(tpr_reader *r, const entry *e, double *p)
{
    if (!set_flat_bottom_axes(e->integer, p)) {
        tern_cursor_damaged(&r->cursor, "a flat-bottomed restraint of geometry %d", e->integer);
        return;
    }
    p[9] = e->reals[3], p[10] = e->reals[4];
    convert_anchor(r, e, p);
}

/* `p` begins as a copy of the file's parameters, which most terms take as they are. */
static void convert(tpr_reader *r, tern_term term, const entry *e, double *p)
{
    const double *v = e->reals;
    switch (term) {
    case TERN_TERM_ANGLE:
    case TERN_TERM_UREY_BRADLEY:
    case TERN_TERM_RESTRICTED_ANGLE:
    case TERN_TERM_QUARTIC_ANGLE:
    case TERN_TERM_RESTRICTED_DIHEDRAL:
    case TERN_TERM_IMPROPER:
        p[0] *= TERN_DEGREE;
        break;
    case TERN_TERM_DIHEDRAL_RESTRAINT:
        p[0] *= TERN_DEGREE, p[1] *= TERN_DEGREE;
        break;
    case TERN_TERM_LINEAR_ANGLE:
        p[0] = v[1], p[1] = v[0];
        break;
    case TERN_TERM_ANGLE_RESTRAINT:
    case TERN_TERM_Z_RESTRAINT:
    case TERN_TERM_PROPER:
    case TERN_TERM_PERIODIC_IMPROPER:
        p[0] *= TERN_DEGREE;
        p[2] = e->integer;
        break;
    case TERN_TERM_FOURIER: /* stored as Ryckaert-Bellemans coefficients */
        p[0] = -2.0 * v[1] - 1.5 * v[3];
        p[1] = -v[2] - v[4];
        p[2] = -0.5 * v[3];
        p[3] = -0.25 * v[4];
        break;
    case TERN_TERM_CMAP:
        if (e->integer < 0 || e->integer >= r->input->system.cmap.map_count)
            tern_cursor_damaged(&r->cursor, "a CMAP term without a grid");
        p[0] = e->integer;
        break;
    case TERN_TERM_PAIR_14:
    case TERN_TERM_LISTED_PAIR:
        convert_pair(r, term, e, p);
        break;
    case TERN_TERM_POSITION_RESTRAINT:
        memcpy(p, v + 3, 3 * sizeof *v);
        convert_anchor(r, e, p);
        break;
    case TERN_TERM_FLAT_BOTTOM:
        convert_flat_bottom(r, e, p);
        break;
    default:
        break;
    }
}

static void add_bonded(tpr_reader *r, tern_term term, const entry *e, size_t place, lists *l)
{
    const tern_term_info *info = tern_term_describe(term);
    const size_t arity = (size_t)info->atom_count, count = (size_t)info->parameter_count;
    double p[MAX_VALUES];
    memcpy(p, e->reals, sizeof p);
    convert(r, term, e, p);
    memcpy(l->atoms[term] + place * arity, e->atoms, arity * sizeof *e->atoms);
    for (size_t k = 0; k < count; k++)
        l->parameters[term][place * count + k] = (float)p[k];
}

static void add_entry(tpr_reader *r, const entry *e, lists *l)
{
    const tpr_function *f = tern_tpr_function(e->function);
    const int32_t *a = e->atoms;
    const float v[3] = {(float)e->reals[0], (float)e->reals[1], (float)e->reals[2]};
    const size_t place = (*count_of(l, f))++;
    switch (f->use) {
    case USE_CONSTRAINT:
        if (v[0] == 0.0f)
            tern_cursor_refuse(&r->cursor, "a flexible constraint, between atoms %d and %d",
                               a[0] + 1, a[1] + 1);
        l->constraints[place] = (tern_constraint){{a[0], a[1]}, v[0]};
        break;
    case USE_WATER:
        l->waters[place] = (tern_water){{a[0], a[1], a[2]}, v[0], v[1]};
        break;
    case USE_VSITE:
        l->vsites[place] = (tern_vsite){
            {a[0], a[1], a[2], a[3], a[4]}, (tern_vsite_kind)f->kind, v[0], v[1], v[2]};
        break;
    default:
        add_bonded(r, (tern_term)f->kind, e, place, l);
    }
}

/* Whether the second half of a function's reals repeats the first for state B. */
static bool has_state_b(const tpr_function *f)
{
    if (f->use != USE_BONDED)
        return f->use == USE_CONSTRAINT;
    switch (f->kind) {
    case TERN_TERM_CUBIC_BOND:
    case TERN_TERM_FENE:
    case TERN_TERM_BOND_BOND:
    case TERN_TERM_BOND_ANGLE:
    case TERN_TERM_QUARTIC_ANGLE:
    case TERN_TERM_LISTED_PAIR:
    case TERN_TERM_FLAT_BOTTOM:
        return false;
    default:
        return f != tern_tpr_function(FUNCTION_CHARGED_PAIR);
    }
}

static void read_parameters(tpr_reader *r, const tpr_type *type, entry *e)
{
    tern_cursor *c = &r->cursor;
    const tpr_function *f = tern_tpr_function(e->function);
    const bool integer_first =
        f->use == USE_VSITE || (f->use == USE_BONDED && f->kind == TERN_TERM_FLAT_BOTTOM);
    const int real_count = r->version < f->resized ? f->old_reals : f->reals;
    cursor_seek(c, type->values);
    if (f->integers > 0 && integer_first)
        e->integer = tern_cursor_int(c);
    for (int k = 0; k < real_count; k++)
        e->reals[k] = tern_cursor_real(c, f->name);
    if (f->integers > 0 && !integer_first)
        e->integer = tern_cursor_int(c);
    const int half = real_count / 2;
    for (int k = 0; k < half && r->in_state_b && has_state_b(f) && real_count == f->reals; k++)
        e->reals[k] = e->reals[half + k];
}

static tern_status add_list(tpr_reader *r, const tpr_block *b, int function, size_t first_atom,
                            lists *l)
{
    tern_cursor *c = &r->cursor;
    const tpr_function *f = tern_tpr_function(function);
    const tpr_list *list = &b->molecule->lists[function];
    entry e = {.block = b, .function = function};
    for (size_t i = 0, at = 0; i < list->count && c->status == TERN_OK; i++) {
        read_parameters(r, &r->types[int_at(list->entries, at++)], &e);
        for (int k = 0; k < f->arity; k++)
            e.atoms[k] = (int32_t)first_atom + int_at(list->entries, at++);
        add_entry(r, &e, l);
    }
    return c->status;
}

/* Goes molecule by molecule, so that each list stays in the order of the atoms. */
static tern_status add_block(tpr_reader *r, const tpr_block *b, lists *l)
{
    int present[FUNCTION_COUNT], count = 0;
    for (int function = 0; function < FUNCTION_COUNT; function++)
        if (b->molecule->lists[function].count > 0)
            present[count++] = function;
    for (size_t copy = 0; copy < b->copies; copy++)
        for (int k = 0; k < count; k++)
            TERN_TRY(add_list(r, b, present[k], b->first_atom + copy * b->molecule->atom_count, l));
    return TERN_OK;
}

tern_status tern_tpr_expand_interactions(tpr_reader *r)
{
    lists totals = {0}, filled = {0};
    for (size_t i = 0; i <= r->block_count; i++)
        TERN_TRY(count_block(&r->cursor, &r->blocks[i], &totals));
    TERN_TRY(allocate_lists(r, &totals, &filled));
    for (size_t i = 0; i <= r->block_count; i++)
        TERN_TRY(add_block(r, &r->blocks[i], &filled));
    return TERN_OK;
}
