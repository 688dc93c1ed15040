/* Expands the molecules of a .tpr file into per-atom arrays and exclusions. */
#include "fileio/tpr.h"

enum { PARTICLE_SHELL = 2, PARTICLE_KINDS = 5 };

typedef struct atom_arrays {
    float *masses;
    float *charges;
    int32_t *types;
    tern_atom_label *labels;
} atom_arrays;

/* GROMACS numbers molecules of one residue consecutively, after the residues of all others,
 * unless the system is a single molecule. */
static bool is_renumbered(const tpr_reader *r, const tpr_molecule *m)
{
    return m->residue_count <= 1 && !(r->block_count == 1 && r->blocks[0].copies == 1);
}

static int32_t highest_kept_residue(const tpr_reader *r)
{
    int32_t highest = 0;
    for (size_t i = 0; i < r->molecule_count; i++) {
        const tpr_molecule *m = &r->molecules[i];
        for (size_t k = 0; k < m->residue_count && !is_renumbered(r, m); k++) {
            const int32_t number = int_at(m->residues + k * residue_size(&r->cursor), 1);
            highest = number > highest ? number : highest;
        }
    }
    return highest;
}

static tern_status read_atom(tpr_reader *r, const tpr_molecule *m, size_t index,
                             const atom_arrays *a, size_t to)
{
    tern_cursor *c = &r->cursor;
    cursor_seek(c, m->atoms + index * atom_size(c));
    const size_t before = r->in_state_b, after = !r->in_state_b; /* the values of the other state */
    tern_cursor_skip(c, 0, 2 * before);
    a->masses[to] = (float)tern_cursor_real(c, "a mass");
    a->charges[to] = (float)tern_cursor_real(c, "a charge");
    tern_cursor_skip(c, 0, 2 * after);
    tern_cursor_take(c, before, cursor_width(c, 2));
    const uint64_t type = tern_cursor_unsigned(c, cursor_width(c, 2));
    tern_cursor_take(c, after, cursor_width(c, 2));
    if (type >= (uint64_t)r->input->system.pairs.type_count)
        tern_cursor_damaged(c, "an atom of the unknown type %u", (unsigned)type);
    a->types[to] = (int32_t)type;
    if (tern_cursor_index(c, PARTICLE_KINDS, "a particle type") == PARTICLE_SHELL)
        tern_cursor_defer(c, "shell particles, in molecule %.64s", m->name);
    const size_t residue = (size_t)tern_cursor_index(c, m->residue_count, "an atom's residue");
    cursor_seek(c, m->residues + residue * residue_size(c));
    a->labels[to].residue = tpr_symbol(r);
    a->labels[to].residue_number = tern_cursor_int(c);
    cursor_seek(c, m->atom_names + 4 * index);
    a->labels[to].name = tpr_symbol(r);
    return c->status;
}

static tern_status expand_block(tpr_reader *r, const tpr_block *b, const atom_arrays *a,
                                uint32_t *last_residue)
{
    const size_t size = b->molecule->atom_count, first = b->first_atom;
    if (b->copies == 0)
        return TERN_OK;
    for (size_t i = 0; i < size; i++)
        TERN_TRY(read_atom(r, b->molecule, i, a, first + i));
    for (size_t i = first + size; i < first + b->copies * size; i++) {
        a->masses[i] = a->masses[i - size];
        a->charges[i] = a->charges[i - size];
        a->types[i] = a->types[i - size];
        a->labels[i] = a->labels[i - size];
    }
    for (size_t copy = 0; copy < b->copies && is_renumbered(r, b->molecule); copy++) {
        ++*last_residue;
        for (size_t i = 0; i < size; i++)
            a->labels[first + copy * size + i].residue_number = (int32_t)*last_residue;
    }
    return TERN_OK;
}

static int32_t *add_exclusions(const tpr_molecule *m, int32_t first_atom, int32_t *out)
{
    for (size_t i = 0, k = 0; i < m->atom_count; i++) {
        for (; k < (size_t)int_at(m->exclusion_starts, i + 1); k++) {
            const int32_t other = int_at(m->excluded, k);
            if ((size_t)other > i) {
                *out++ = first_atom + (int32_t)i;
                *out++ = first_atom + other;
            }
        }
    }
    return out;
}

static tern_status expand_exclusions(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    size_t count = 0;
    for (size_t i = 0; i < r->block_count; i++)
        count += r->blocks[i].copies * r->blocks[i].molecule->exclusion_count;
    if (count > MAX_ENTRIES)
        return tern_cursor_refuse(c, "%zu exclusions, over the limit of %d", count, MAX_ENTRIES);
    int32_t *pairs = tpr_allocate(r, r->pool, 2 * count, sizeof *pairs);
    if (!pairs)
        return c->status;
    r->input->system.pairs.exclusion_count = count;
    r->input->system.pairs.exclusions = pairs;
    for (const tpr_block *b = r->blocks; b < r->blocks + r->block_count; b++)
        for (size_t copy = 0; copy < b->copies; copy++)
            pairs = add_exclusions(
                b->molecule, (int32_t)(b->first_atom + copy * b->molecule->atom_count), pairs);
    return TERN_OK;
}

tern_status tern_tpr_expand_atoms(tpr_reader *r)
{
    tern_system *s = &r->input->system;
    atom_arrays a;
    s->masses = a.masses = tpr_allocate(r, r->pool, s->atom_count, sizeof *a.masses);
    s->charges = a.charges = tpr_allocate(r, r->pool, s->atom_count, sizeof *a.charges);
    s->pairs.types = a.types = tpr_allocate(r, r->pool, s->atom_count, sizeof *a.types);
    s->labels = a.labels = tpr_allocate(r, r->pool, s->atom_count, sizeof *a.labels);
    TERN_TRY(r->cursor.status);
    uint32_t last_residue = (uint32_t)highest_kept_residue(r);
    for (size_t i = 0; i < r->block_count; i++)
        TERN_TRY(expand_block(r, &r->blocks[i], &a, &last_residue));
    return r->in_state_b ? TERN_OK : expand_exclusions(r);
}
