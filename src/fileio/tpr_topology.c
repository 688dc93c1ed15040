/* The first pass over the topology of a .tpr file. What it accepts has its interactions and
 * exclusions within bounds. */
#include "core/units.h"
#include "fileio/tpr.h"

enum { MAX_ATOM_TYPES = 4096, MAX_MAP_SIZE = 1024 };

/* The ways in which atoms are grouped. */
enum {
    GROUPS_TEMPERATURE = 0,
    GROUPS_ENERGY = 1,
    GROUPS_FROZEN = 3,
    GROUPS_MOMENTUM = 6,
    GROUPS_COMPRESSED = 7,
    GROUPING_COUNT = 10
};

static tern_status read_symbols(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    r->symbol_count = tern_cursor_count(c, 8, "names");
    const uint8_t *start = c->at;
    size_t size = 0;
    for (size_t i = 0; i < r->symbol_count; i++)
        size += tern_cursor_text(c).length + 1;
    r->symbols = tpr_allocate(r, r->scratch, r->symbol_count, sizeof *r->symbols);
    char *letters = tpr_allocate(r, r->pool, size, 1);
    TERN_TRY(c->status);
    cursor_seek(c, start);
    for (size_t i = 0; i < r->symbol_count; i++) {
        const tern_text text = tern_cursor_text(c);
        r->symbols[i] = memcpy(letters, text.bytes, text.length);
        letters += text.length + 1;
    }
    return TERN_OK;
}

static tern_status read_types(tpr_reader *r, const uint8_t *numbers)
{
    tern_cursor *c = &r->cursor;
    int functions[FUNCTION_COUNT], function_count = 0;
    for (int f = 0; f < FUNCTION_COUNT; f++)
        if (r->version >= tern_tpr_function(f)->since)
            functions[function_count++] = f;
    r->types = tpr_allocate(r, r->scratch, r->type_count, sizeof *r->types);
    for (size_t i = 0; i < r->type_count && c->status == TERN_OK; i++) {
        const int32_t number = int_at(numbers, i);
        if (number < 0 || number >= function_count || !tern_tpr_function(functions[number])->name)
            return tern_cursor_damaged(c, "parameters of the unknown function %d", number);
        const tpr_function *f = tern_tpr_function(functions[number]);
        r->types[i] = (tpr_type){functions[number], c->at};
        tern_cursor_skip(c, (uint64_t)f->integers,
                         (uint64_t)(r->version < f->resized ? f->old_reals : f->reals));
    }
    return c->status;
}

/* The first types are the matrix of non-bonded parameters. */
static tern_status read_pair_matrix(tpr_reader *r, int32_t side)
{
    tern_cursor *c = &r->cursor;
    const size_t count = (size_t)side * (size_t)side;
    if (count == 0 || count > r->type_count)
        return tern_cursor_damaged(c, "%zu parameter sets for %d atom types", r->type_count, side);
    r->input->system.pairs.type_count = side;
    if (side > MAX_ATOM_TYPES)
        tern_cursor_defer(c, "%d atom types, over the limit of %d", side, MAX_ATOM_TYPES);
    if (r->types[0].function == FUNCTION_BUCKINGHAM) {
        tern_cursor_defer(c, "Buckingham potentials");
        return TERN_OK;
    }
    float *c6 = tpr_allocate(r, r->pool, count, sizeof *c6);
    float *c12 = tpr_allocate(r, r->pool, count, sizeof *c12);
    const uint8_t *next = c->at;
    cursor_seek(c, r->types[0].values);
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        if (r->types[i].function != FUNCTION_LJ)
            return tern_cursor_damaged(c, "a gap in its Lennard-Jones parameters");
        c6[i] = (float)tern_cursor_real(c, "C6");
        c12[i] = (float)tern_cursor_real(c, "C12");
    }
    cursor_seek(c, next);
    r->input->system.pairs = (tern_pair_topology){.type_count = side, .c6 = c6, .c12 = c12};
    return c->status;
}

static tern_status read_force_field(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const int32_t atom_types = tern_cursor_index(c, INT32_MAX, "the number of atom types");
    r->type_count = tern_cursor_count(c, 4, "parameter sets");
    const uint8_t *numbers = tern_cursor_take(c, r->type_count, 4);
    const double power = tern_cursor_floating(c, sizeof(double), "the repulsion power");
    r->pair_charge_scale = tern_cursor_real(c, "fudgeQQ");
    TERN_TRY(read_types(r, numbers));
    TERN_TRY(read_pair_matrix(r, atom_types));
    if (power != 12.0)
        tern_cursor_defer(c, "a repulsion power (reppow) of %g instead of 12", power);
    return c->status;
}

static tern_status read_list(tpr_reader *r, int function, tpr_molecule *m)
{
    tern_cursor *c = &r->cursor;
    const tpr_function *f = tern_tpr_function(function);
    const size_t length = tern_cursor_count(c, 4, "interaction entries");
    const size_t stride = (size_t)f->arity + 1;
    if (length > 0 && (!f->name || length % stride != 0))
        return tern_cursor_damaged(c, "a broken list for interaction function %d", function);
    m->lists[function] = (tpr_list){length / stride, c->at};
    for (size_t i = 0; i < length && c->status == TERN_OK; i += stride) {
        const int32_t type = tern_cursor_index(c, r->type_count, "a parameter set");
        if (r->types[type].function != function)
            return tern_cursor_damaged(c, "%s with the parameters of something else", f->name);
        for (int k = 0; k < f->arity; k++)
            tern_cursor_index(c, m->atom_count, "an atom of an interaction");
    }
    return c->status;
}

static tern_status read_lists(tpr_reader *r, tpr_molecule *m)
{
    for (int f = 0; f < FUNCTION_COUNT; f++)
        if (r->version >= tern_tpr_function(f)->since)
            TERN_TRY(read_list(r, f, m));
    return TERN_OK;
}

static tern_status read_exclusions(tern_cursor *c, tpr_molecule *m)
{
    const size_t rows = tern_cursor_count(c, 4, "exclusion lists");
    const size_t length = tern_cursor_count(c, 4, "exclusions");
    m->exclusion_starts = tern_cursor_take(c, rows + 1, 4);
    m->excluded = c->at;
    TERN_TRY(c->status);
    bool ordered = rows == m->atom_count && int_at(m->exclusion_starts, 0) == 0 &&
                   (size_t)int_at(m->exclusion_starts, rows) == length;
    for (size_t i = 0; i < rows && ordered; i++)
        ordered = int_at(m->exclusion_starts, i) <= int_at(m->exclusion_starts, i + 1);
    if (!ordered)
        return tern_cursor_damaged(c, "broken exclusion lists in molecule %.64s", m->name);
    /* grompp lists each pair under both of its atoms. */
    for (size_t i = 0, k = 0; i < rows; i++)
        for (; k < (size_t)int_at(m->exclusion_starts, i + 1); k++)
            m->exclusion_count += (size_t)tern_cursor_index(c, rows, "an excluded atom") > i;
    return c->status;
}

static tern_status read_molecule(tpr_reader *r, tpr_molecule *m)
{
    tern_cursor *c = &r->cursor;
    m->name = tpr_symbol(r);
    m->atom_count = tern_cursor_count(c, atom_size(c), "atoms in a molecule");
    m->residue_count = tern_cursor_count(c, residue_size(c), "residues");
    m->atoms = tern_cursor_take(c, m->atom_count, atom_size(c));
    m->atom_names = tern_cursor_take(c, m->atom_count, 3 * 4); /* then those of their two types */
    m->residues = tern_cursor_take(c, m->residue_count, residue_size(c));
    TERN_TRY(read_lists(r, m));
    tern_cursor_skip(c, tern_cursor_count(c, 4, "charge groups") + 1, 0);
    return read_exclusions(c, m);
}

static tern_status read_molecules(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    r->molecule_count = tern_cursor_count(c, 4 * FUNCTION_COUNT, "molecule types");
    r->molecules = tpr_allocate(r, r->scratch, r->molecule_count, sizeof *r->molecules);
    for (size_t i = 0; i < r->molecule_count && c->status == TERN_OK; i++)
        read_molecule(r, &r->molecules[i]);
    return c->status;
}

static tern_status read_blocks(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const size_t atom_count = r->input->system.atom_count;
    r->block_count = tern_cursor_count(c, 20, "molecule blocks");
    r->blocks = tpr_allocate(r, r->scratch, r->block_count + 1, sizeof *r->blocks);
    uint64_t total = 0;
    for (size_t i = 0; i < r->block_count && total <= atom_count; i++) {
        const int32_t molecule = tern_cursor_index(c, r->molecule_count, "a molecule type");
        TERN_TRY(c->status);
        tpr_block *b = &r->blocks[i];
        b->molecule = &r->molecules[molecule];
        b->copies = (size_t)tern_cursor_index(c, INT32_MAX, "a number of molecules");
        if (b->molecule->atom_count == 0)
            b->copies = 0;
        b->first_atom = (size_t)total;
        total += (uint64_t)b->copies * b->molecule->atom_count;
        tern_cursor_skip(c, 1, 0); /* the size of the molecule again */
        for (int state = 0; state < 2; state++) {
            b->anchor_counts[state] = tern_cursor_count(c, 12, "restraint positions");
            b->anchors[state] = tern_cursor_take(c, b->anchor_counts[state], 3 * c->real_size);
        }
    }
    if (total != atom_count || (size_t)tern_cursor_int(c) != atom_count)
        tern_cursor_damaged(c, "molecules that do not add up to its %zu atoms", atom_count);
    TERN_TRY(c->status);
    r->whole.atom_count = atom_count;
    r->blocks[r->block_count] = (tpr_block){.molecule = &r->whole, .copies = 1};
    return tern_cursor_bool(c) ? read_lists(r, &r->whole) : c->status;
}

static tern_status read_maps(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    const size_t count = tern_cursor_count(c, 16, "CMAP grids");
    const int32_t size = tern_cursor_index(c, MAX_MAP_SIZE + 1, "the size of CMAP grids");
    if (count == 0)
        return c->status;
    const size_t nodes = count * (size_t)size * (size_t)size;
    cursor_seek(c, tern_cursor_take(c, nodes, 4 * c->real_size));
    float *values = tpr_allocate(r, r->pool, 4 * nodes, sizeof *values);
    TERN_TRY(c->status);
    /* The file's derivatives are per degree. */
    static const double scales[4] = {1.0, 1.0 / TERN_DEGREE, 1.0 / TERN_DEGREE,
                                     1.0 / (TERN_DEGREE * TERN_DEGREE)};
    for (size_t i = 0; i < 4 * nodes; i++)
        values[i] = (float)(scales[i % 4] * tern_cursor_real(c, "a CMAP grid"));
    r->input->system.cmap = (tern_cmap){(int32_t)count, size, values};
    return c->status;
}

/* A way of grouping atoms, as it lies in the file. */
typedef struct grouping {
    size_t count;
    const uint8_t *names; /* indices into the list of group names */
    size_t member_count;
    const uint8_t *members;
} grouping;

static tern_status keep_groups(tpr_reader *r, const grouping *g, size_t name_count,
                               const char *const *all_names, tern_groups *out)
{
    tern_cursor *c = &r->cursor;
    if (g->count == 0 || g->count > TERN_MAX_GROUPS ||
        (g->member_count != 0 && g->member_count != r->input->system.atom_count))
        return tern_cursor_damaged(c, "%zu groups over %zu atoms", g->count, g->member_count);
    const char **names = tpr_allocate(r, r->pool, g->count, sizeof *names);
    uint8_t *members = g->member_count ? tpr_allocate(r, r->pool, g->member_count, 1) : NULL;
    TERN_TRY(c->status);
    for (size_t i = 0; i < g->count; i++) {
        const int32_t name = int_at(g->names, i);
        if (name < 0 || (size_t)name >= name_count)
            return tern_cursor_damaged(c, "a group without a name");
        names[i] = all_names[name];
    }
    const size_t width = cursor_width(c, 1);
    for (size_t i = 0; i < g->member_count; i++)
        members[i] = g->members[(i + 1) * width - 1];
    *out = (tern_groups){(int32_t)g->count, names, members};
    return TERN_OK;
}

/* grompp gives the atoms that these groupings leave out a group of their own. */
static tern_status require_cover(tpr_reader *r, const tern_groups *g, const char *name)
{
    for (size_t i = 0; g->of_atom && i < r->input->system.atom_count; i++)
        if (g->of_atom[i] >= g->count)
            return tern_cursor_damaged(&r->cursor, "an atom in none of the %s", name);
    return TERN_OK;
}

static tern_status read_groups(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    grouping all[GROUPING_COUNT];
    for (int k = 0; k < GROUPING_COUNT; k++) {
        all[k].count = tern_cursor_count(c, 4, "groups");
        all[k].names = tern_cursor_take(c, all[k].count, 4);
    }
    const size_t count = tern_cursor_count(c, 4, "group names");
    const char **names = tpr_allocate(r, r->scratch, count, sizeof *names);
    for (size_t i = 0; names && i < count; i++)
        names[i] = tpr_symbol(r);
    for (int k = 0; k < GROUPING_COUNT; k++) {
        all[k].member_count = tern_cursor_count(c, 1, "group members");
        all[k].members = tern_cursor_take(c, all[k].member_count, cursor_width(c, 1));
    }
    TERN_TRY(c->status);
    tern_system *s = &r->input->system;
    TERN_TRY(keep_groups(r, &all[GROUPS_TEMPERATURE], count, names, &s->temperature_groups));
    TERN_TRY(keep_groups(r, &all[GROUPS_ENERGY], count, names, &s->energy_groups));
    TERN_TRY(keep_groups(r, &all[GROUPS_FROZEN], count, names, &r->freeze_groups));
    TERN_TRY(keep_groups(r, &all[GROUPS_MOMENTUM], count, names, &s->momentum_groups));
    TERN_TRY(keep_groups(r, &all[GROUPS_COMPRESSED], count, names, &s->compressed_groups));
    TERN_TRY(require_cover(r, &s->temperature_groups, "tc-grps"));
    TERN_TRY(require_cover(r, &s->energy_groups, "energygrps"));
    return require_cover(r, &r->freeze_groups, "freezegrps");
}

tern_status tern_tpr_read_topology(tpr_reader *r)
{
    tern_cursor *c = &r->cursor;
    TERN_TRY(read_symbols(r));
    r->input->system.title = tpr_symbol(r);
    TERN_TRY(read_force_field(r));
    TERN_TRY(read_molecules(r));
    TERN_TRY(read_blocks(r));
    if (r->version < TPX_ELEMENTS_GONE) { /* their elements, and once their Born parameters */
        const size_t count = tern_cursor_count(c, 4, "atom types");
        tern_cursor_skip(c, count, r->version < TPX_IMPLICIT_SOLVENT_GONE ? 5 * count : 0);
    }
    TERN_TRY(read_maps(r));
    TERN_TRY(read_groups(r));
    if (r->version >= TPX_EXCLUSION_GROUP) {
        const uint64_t count = tern_cursor_unsigned(c, 8);
        if (count > 0)
            tern_cursor_defer(c, "an intermolecular exclusion group");
        tern_cursor_skip(c, count, 0);
    }
    return c->status;
}

void tern_tpr_check_functions(tpr_reader *r)
{
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const tpr_function *f = tern_tpr_function(function);
        for (size_t i = 0; i <= r->block_count && f->use == USE_REFUSED; i++) {
            const tpr_molecule *m = r->blocks[i].molecule;
            if (r->blocks[i].copies == 0 || m->lists[function].count == 0)
                continue;
            if (m->name)
                tern_cursor_defer(&r->cursor, "%s, in molecule %.64s", f->name, m->name);
            else
                tern_cursor_defer(&r->cursor, "%s, between molecules", f->name);
            break;
        }
    }
}
