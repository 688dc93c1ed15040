/* Copies the molecules into the system, and puts their parameters in Tern's form. */
#include <math.h>

#include "core/units.h"
#include "prepare/top.h"

enum { MAX_ATOM_TYPES = 4096, MAX_ENTRIES = INT32_MAX / 8, MAX_PARAMETERS = 11 };

/* The lists, by term and then by the other uses. Each count is first a total, and then a place. */
enum { LIST_COUNT = TERN_TERM_COUNT + USE_VSITE + 1 };
typedef struct lists {
    size_t counts[LIST_COUNT];
    int32_t *atoms[TERN_TERM_COUNT];
    float *parameters[TERN_TERM_COUNT];
    tern_constraint *constraints;
    tern_water *waters;
    tern_vsite *vsites;
} lists;

static size_t list_of(const function *f)
{
    return f->use == USE_BONDED ? (size_t)f->kind : TERN_TERM_COUNT + (size_t)f->use;
}

/* Gives a number to each type in use. Those with the same parameters share one. */
static int32_t *number_types(topology *t)
{
    preparer *p = t->p;
    int32_t *numbers = SCRATCH(p, int32_t, t->type_numbers.count), *examples = NULL;
    dictionary known = {0};
    size_t count = 0;
    for (const block *b = t->blocks; numbers && b < t->blocks + t->block_count; b++) {
        const molecule *m = &t->molecules[b->molecule];
        for (size_t k = 0; k < 2 * m->atom_count && is_ok(p); k++) {
            const int32_t own = k % 2 ? m->atoms[k / 2].b.type : m->atoms[k / 2].type;
            const atom_type *type = &t->types[own];
            const bool absent = t->combination_rule != 1 && type->lj[1] == 0;
            const float key[3] = {absent ? 0.0f : type->lj[0], type->lj[1],
                                  type->has_own_pairs ? (float)own : -1.0f};
            numbers[own] = tern_look_up(&known, key, sizeof key);
            if (numbers[own] >= 0)
                continue;
            tern_enter(p, &known, key, sizeof key, numbers[own] = (int32_t)count);
            APPEND(p, examples, count, own);
        }
    }
    if (count > MAX_ATOM_TYPES)
        tern_refuse(p, "%zu different atom types, over the limit of %d", count, MAX_ATOM_TYPES);
    float *c6 = KEPT(p, float, count *count), *c12 = KEPT(p, float, count *count);
    for (size_t k = 0; c6 && c12 && k < count * count; k++) {
        const int32_t a = examples[k / count], b = examples[k % count];
        float lj[2];
        tern_combine_types(t, a, b, lj);
        tern_lj_coefficients(t, lj);
        if (!isfinite(lj[0]) || !isfinite(lj[1]))
            tern_mistake(p, "the Lennard-Jones parameters of %.60s and %.60s cannot be combined",
                         t->types[a].name, t->types[b].name);
        c6[k] = lj[0], c12[k] = lj[1];
    }
    p->input->system.pairs =
        (tern_pair_topology){.type_count = (int32_t)count, .c6 = c6, .c12 = c12};
    return is_ok(p) ? numbers : NULL;
}

/* GROMACS numbers molecules of one residue consecutively, after the residues of all others,
 * unless the system is a single molecule. */
static int32_t highest_kept_residue(const topology *t)
{
    int32_t highest = 0;
    for (const molecule *m = t->molecules; m < t->molecules + t->molecule_numbers.count; m++)
        for (size_t i = 0; m->used && m->has_several_residues && i < m->atom_count; i++)
            highest = max_int(highest, m->atoms[i].label.residue_number);
    return highest;
}

static void expand_atoms(topology *t, tern_system *s)
{
    preparer *p = t->p;
    const int32_t *numbers = number_types(t);
    float *masses = KEPT(p, float, s->atom_count), *charges = KEPT(p, float, s->atom_count);
    int32_t *types = KEPT(p, int32_t, s->atom_count), residue = highest_kept_residue(t);
    tern_atom_label *labels = KEPT(p, tern_atom_label, s->atom_count);
    uint8_t *restrained = SCRATCH(p, uint8_t, s->atom_count);
    if (!numbers || !masses || !charges || !types || !labels || !restrained)
        return;
    size_t i = 0;
    double charge = 0.0;
    for (const block *b = t->blocks; b < t->blocks + t->block_count; b++) {
        const molecule *m = &t->molecules[b->molecule];
        const bool renumbered = !m->has_several_residues && m->atom_count < s->atom_count;
        for (size_t copy = 0; copy < b->copies; copy++) {
            residue += renumbered;
            for (const atom *a = m->atoms; a < m->atoms + m->atom_count; a++, i++) {
                masses[i] = t->in_state_b ? a->b.mass : a->mass;
                charge += charges[i] = t->in_state_b ? a->b.charge : a->charge;
                types[i] = numbers[t->in_state_b ? a->b.type : a->type];
                labels[i] = a->label, restrained[i] = m->restrained;
                labels[i].residue_number = renumbered ? residue : a->label.residue_number;
            }
        }
        p->restrained = m->restrained ? restrained : p->restrained;
    }
    s->masses = masses, s->charges = charges, s->pairs.types = types, s->labels = labels;
    if (fabs(charge) > 0.01 + 1e-7 * (double)s->atom_count)
        tern_remark(p, "%s has a net charge of %.2f", t->in_state_b ? "state B" : "the system",
                    charge);
}

static const float *values_of(const topology *t, const entry *e)
{
    return t->in_state_b && e->f->b_values > 0 ? e->b : e->values;
}

static void convert_pair(const topology *t, const entry *e, const int32_t *atoms, double *out)
{
    const double epsilon = t->p->input->parameters.pair_model.epsilon_r;
    const double unit = epsilon == 0.0 ? 0.0 : TERN_COULOMB / epsilon;
    const float *q = t->p->input->system.charges, *v = values_of(t, e);
    const int factors = e->f->values - 2;
    float lj[2] = {v[factors], v[factors + 1]};
    tern_lj_coefficients(t, lj);
    out[0] = lj[0], out[1] = lj[1];
    out[2] = factors ? unit : unit * t->charge_scale * q[atoms[0]] * q[atoms[1]];
    for (int k = 0; k < factors; k++)
        out[2] *= v[k];
}

/* `out` begins as a copy of the values, which most terms take as they are. */
static void convert(const topology *t, const entry *e, const int32_t *atoms, double *out)
{
    out[0] *= e->f->traits & IN_DEGREES ? TERN_DEGREE : 1.0;
    switch (e->f->kind) {
    case TERN_TERM_GROMOS_BOND:
        out[0] *= out[0];
        break;
    case TERN_TERM_GROMOS_ANGLE:
        out[0] = cos(out[0]);
        break;
    case TERN_TERM_DIHEDRAL_RESTRAINT:
        out[1] *= TERN_DEGREE;
        break;
    case TERN_TERM_FLAT_BOTTOM:
        out[9] = out[1], out[10] = out[2];
        set_flat_bottom_axes(e->values[0], out);
        break;
    case TERN_TERM_PAIR_14:
    case TERN_TERM_LISTED_PAIR:
        convert_pair(t, e, atoms, out);
        break;
    default:
        break;
    }
}

static void add_entry(topology *t, const entry *e, int32_t first_atom, lists *l)
{
    const function *f = e->f;
    const float *v = values_of(t, e);
    const size_t at = l->counts[list_of(f)]++;
    int32_t a[MAX_ARITY] = {0}, *atoms = f->use == USE_BONDED ? l->atoms[f->kind] : NULL;
    float *parameters = atoms ? l->parameters[f->kind] : NULL;
    for (int k = 0; k < f->arity; k++)
        a[k] = first_atom + e->atoms[k];
    if (f->use == USE_CONSTRAINT) {
        l->constraints[at] = (tern_constraint){{a[0], a[1]}, v[0]};
    } else if (f->use == USE_WATER) {
        l->waters[at] = (tern_water){{a[0], a[1], a[2]}, v[0], v[1]};
    } else if (f->use == USE_VSITE) {
        tern_vsite *site = &l->vsites[at];
        *site = (tern_vsite){
            {a[0], a[1], a[2], a[3], a[4]}, (tern_vsite_kind)f->kind, v[0], v[1], v[2]};
        if (f->kind == TERN_VSITE_3FAD) /* from an angle and a distance */
            site->a = (float)(v[1] * cos(v[0] * TERN_DEGREE)),
            site->b = (float)(v[1] * sin(v[0] * TERN_DEGREE));
    } else if (atoms && parameters) {
        const size_t count = (size_t)tern_term_describe((tern_term)f->kind)->parameter_count;
        double out[MAX_PARAMETERS] = {v[0], v[1], v[2], v[3], v[4], v[5]};
        convert(t, e, a, out);
        memcpy(atoms + at * (size_t)f->arity, a, (size_t)f->arity * sizeof *a);
        for (size_t k = 0; k < count; k++)
            if (!isfinite(parameters[at * count + k] = (float)out[k]))
                tern_mistake(t->p, "%s of atom %d has a parameter out of range", f->name, a[0] + 1);
    }
}

static void allocate_lists(preparer *p, const size_t *totals, lists *l)
{
    tern_system *s = &p->input->system;
    tern_bonded_list *bonded = KEPT(p, tern_bonded_list, TERN_TERM_COUNT);
    s->bonded = bonded, s->bonded_count = 0;
    for (int term = 0; bonded && term < TERN_TERM_COUNT; term++) {
        const tern_term_info *info = tern_term_describe((tern_term)term);
        if (totals[term] == 0)
            continue;
        l->atoms[term] = KEPT(p, int32_t, totals[term] * (size_t)info->atom_count);
        l->parameters[term] = KEPT(p, float, totals[term] * (size_t)info->parameter_count);
        bonded[s->bonded_count++] =
            (tern_bonded_list){(tern_term)term, totals[term], l->atoms[term], l->parameters[term]};
    }
    s->constraint_count = totals[TERN_TERM_COUNT + USE_CONSTRAINT];
    s->water_count = totals[TERN_TERM_COUNT + USE_WATER];
    s->vsite_count = totals[TERN_TERM_COUNT + USE_VSITE];
    s->constraints = l->constraints = KEPT(p, tern_constraint, s->constraint_count);
    s->waters = l->waters = KEPT(p, tern_water, s->water_count);
    s->vsites = l->vsites = KEPT(p, tern_vsite, s->vsite_count);
}

/* The interactions between molecules are one more block, which spans the system. */
static const molecule *molecule_of(const topology *t, size_t number, block *b)
{
    *b = number < t->block_count ? t->blocks[number] : (block){.copies = 1};
    return number < t->block_count ? &t->molecules[b->molecule] : &t->between;
}

static void expand_state(topology *t)
{
    preparer *p = t->p;
    tern_system *s = &p->input->system;
    p->at = (place){p->sources.topology, 0};
    size_t totals[LIST_COUNT] = {0}, *exclusions = &s->pairs.exclusion_count;
    *exclusions = 0;
    expand_atoms(t, s);
    block b;
    for (size_t k = 0; k <= t->block_count && is_ok(p); k++) {
        const molecule *m = molecule_of(t, k, &b);
        bool fits = (*exclusions += b.copies * m->exclusion_count / 2) <= MAX_ENTRIES;
        for (size_t i = 0; i < m->entry_count; i++)
            fits &= (totals[list_of(m->entries[i].f)] += b.copies) <= MAX_ENTRIES;
        if (!fits)
            tern_refuse(p, "over %d exclusions, or interactions of one kind", MAX_ENTRIES);
    }
    lists l = {0};
    allocate_lists(p, totals, &l);
    int32_t *excluded = KEPT(p, int32_t, 2 * *exclusions);
    s->pairs.exclusions = excluded;
    for (size_t k = 0; excluded && k <= t->block_count; k++) {
        const molecule *m = molecule_of(t, k, &b);
        for (size_t copy = 0; copy < b.copies; copy++) {
            const int32_t first = (int32_t)(b.first_atom + copy * m->atom_count);
            for (size_t i = 0; i < m->entry_count; i++)
                add_entry(t, &m->entries[i], first, &l);
            for (size_t i = 0; i < m->exclusion_count; i++)
                *excluded++ = first + m->exclusions[i];
        }
    }
}

void tern_expand(topology *t)
{
    preparer *p = t->p;
    tern_system *b = p->alchemy ? KEPT(p, tern_system, 1) : NULL;
    if (b) {
        t->in_state_b = true;
        expand_state(t);
        t->in_state_b = false, *b = p->input->system, p->alchemy->b = b;
    }
    expand_state(t);
    tern_make_cmap(t);
}
