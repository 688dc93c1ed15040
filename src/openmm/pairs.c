/* Makes charges, Lennard-Jones types, exclusions and 1-4 pairs of the non-bonded forces. */
#include "core/units.h"
#include "openmm/reader.h"

enum { SLOTS = 4 * MAX_TYPES };

typedef double triple[PARAMETERS];

typedef struct lj_type {
    double sigma, epsilon, row; /* the row is that of the table force */
} lj_type;

/* Numbers the different ones among records of one size. */
typedef struct record_set {
    int32_t count;
    int32_t slots[SLOTS]; /* a number plus one */
    const void *records[MAX_TYPES];
} record_set;

/* Returns -1 if the set is full. A record that is new must stay where it is. */
static int32_t number_of(record_set *set, const void *record, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)record + i, sizeof word);
        hash = (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15u;
    }
    size_t slot = (size_t)(hash >> 48) % SLOTS;
    while (set->slots[slot] && memcmp(set->records[set->slots[slot] - 1], record, size) != 0)
        slot = (slot + 1) % SLOTS;
    if (!set->slots[slot] && set->count < MAX_TYPES) {
        set->records[set->count] = record;
        set->slots[slot] = ++set->count;
    }
    return set->slots[slot] - 1;
}

static const pair_key *sort_exclusions(reader *o, list pairs, size_t line)
{
    const pair_key *keys = tern_openmm_sort_pairs(o, pairs, 2 * sizeof(int32_t));
    o->xml.line = line;
    for (size_t i = 1; keys && i < pairs.count; i++)
        if (same_pair(keys[i - 1], keys[i]))
            xml_mistake(&o->xml, "the force lists the pair of particles %d and %d twice",
                        keys[i].low, keys[i].high);
    return keys;
}

static void require_among(reader *o, const pair_key *keys, size_t count, list pairs)
{
    const int32_t(*pair)[2] = pairs.items;
    for (size_t i = 0; i < pairs.count && xml_ok(&o->xml); i++)
        if (!tern_openmm_find_pair(keys, count, key_of(pair[i][0], pair[i][1], 0)))
            xml_refuse(&o->xml,
                       "a CustomNonbondedForce whose exclusions are not the exceptions of "
                       "the NonbondedForce is not supported; only one has particles %d and %d",
                       pair[i][0], pair[i][1]);
}

void tern_openmm_build_exclusions(reader *o)
{
    const list own = o->nonbonded.excluded, other = o->table.excluded;
    if (!o->nonbonded.line && !o->table.line)
        xml_refuse(&o->xml, "a system without a NonbondedForce is not supported");
    const pair_key *own_keys = sort_exclusions(o, own, o->nonbonded.line);
    const pair_key *other_keys = sort_exclusions(o, other, o->table.line);
    if (o->nonbonded.line && o->table.line) {
        require_among(o, own_keys, own.count, other);
        require_among(o, other_keys, other.count, own);
    }
    const list pairs = o->nonbonded.line ? own : other;
    int32_t *kept = tern_openmm_keep(o, pairs.count, 2 * sizeof *kept);
    if (kept && pairs.count > 0)
        memcpy(kept, pairs.items, pairs.count * 2 * sizeof *kept);
    o->system->pairs.exclusion_count = pairs.count;
    o->system->pairs.exclusions = kept;
}

/* A copy of `count` entries with the offsets added. Those that the list lacks are zero. */
static triple *apply_offsets(reader *o, list base, size_t count, list offsets)
{
    triple *values = tern_pool_host(o->xml.scratch, count, sizeof *values);
    if (!values || base.count == 0)
        return values;
    memcpy(values, base.items, base.count * sizeof *values);
    const offset *shift = offsets.items;
    for (size_t i = 0; i < offsets.count; i++)
        for (int k = 0; k < PARAMETERS; k++)
            values[shift[i].target][k] += o->globals[shift[i].global].value * shift[i].scales[k];
    return values;
}

static void set_charges(reader *o, triple *particles)
{
    float *charges = tern_openmm_keep(o, (size_t)o->atom_count, sizeof *charges);
    for (int32_t i = 0; i < o->atom_count && xml_ok(&o->xml); i++) {
        charges[i] = tern_openmm_narrow(o, particles[i][CHARGE]);
        if (charges[i] != 0 && o->nonbonded.method == METHOD_CUTOFF_PERIODIC)
            xml_refuse(&o->xml,
                       "a NonbondedForce with charges and the method CutoffPeriodic is not "
                       "supported: Tern's reaction field acts on excluded pairs too, and OpenMM's "
                       "does not; make the system with PME");
    }
    o->system->charges = charges;
}

static void choose_range(reader *o, bool has_own_lj)
{
    const nonbonded_force *f = &o->nonbonded;
    const lj_range a = f->range, b = o->range = o->table.line ? o->table.range : a;
    if (!f->line || !o->table.line)
        return;
    if (f->method == METHOD_LJ_PME)
        xml_refuse(&o->xml, "a CustomNonbondedForce beside LJPME is not supported");
    if (has_own_lj &&
        (a.cutoff != b.cutoff || a.switch_start != b.switch_start || a.corrected != b.corrected))
        xml_refuse(&o->xml,
                   "Lennard-Jones in both a NonbondedForce and a CustomNonbondedForce is "
                   "only supported with the same cut-off, switch and long-range correction");
    if (f->method == METHOD_PME && b.cutoff > a.cutoff)
        xml_refuse(&o->xml, "a CustomNonbondedForce with a longer cut-off than the NonbondedForce "
                            "is not supported");
}

static double look_up(reader *o, list table, const lj_type *a, const lj_type *b)
{
    if (!o->table.line)
        return 0.0;
    const double *values = table.items;
    const size_t n = (size_t)o->table.size, i = (size_t)a->row, j = (size_t)b->row;
    if (fabs(values[i * n + j] - values[j * n + i]) > 1e-7 * fabs(values[i * n + j]))
        xml_refuse(&o->xml,
                   "a CustomNonbondedForce whose tables are not symmetric is not "
                   "supported; see types %zu and %zu",
                   i, j);
    return 0.5 * (values[i * n + j] + values[j * n + i]);
}

/* C6 and C12 for every pair of the types. */
static void fill_square(reader *o, const record_set *types, float (*square)[2])
{
    const size_t n = (size_t)types->count;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            const lj_type *a = types->records[i], *b = types->records[j];
            const double sigma = 0.5 * (a->sigma + b->sigma), cube = sigma * sigma * sigma;
            const double c6 = 4.0 * sqrt(a->epsilon * b->epsilon) * cube * cube;
            square[i * n + j][0] = square[j * n + i][0] =
                tern_openmm_narrow(o, c6 + look_up(o, o->table.c6, a, b));
            square[i * n + j][1] = square[j * n + i][1] =
                tern_openmm_narrow(o, c6 * cube * cube + look_up(o, o->table.c12, a, b));
        }
    }
}

/* Types that act alike on all others become one. */
static void merge_types(reader *o, const record_set *given, int32_t *types)
{
    const size_t n = (size_t)given->count;
    float(*square)[2] = tern_pool_host(o->xml.scratch, n * n, sizeof *square);
    record_set *rows = tern_pool_host(o->xml.scratch, 1, sizeof *rows);
    int32_t *merged = tern_pool_host(o->xml.scratch, n, sizeof *merged);
    if (!xml_ok(&o->xml))
        return;
    fill_square(o, given, square);
    for (size_t i = 0; i < n; i++)
        merged[i] = number_of(rows, square + i * n, n * sizeof *square);
    const size_t m = (size_t)rows->count;
    float *c6 = tern_openmm_keep(o, m * m, sizeof *c6),
          *c12 = tern_openmm_keep(o, m * m, sizeof *c12);
    if (!xml_ok(&o->xml))
        return;
    for (size_t k = 0; k < n * n; k++) {
        const size_t place = (size_t)merged[k / n] * m + (size_t)merged[k % n];
        c6[place] = square[k][0], c12[place] = square[k][1];
    }
    for (int32_t atom = 0; atom < o->atom_count; atom++)
        types[atom] = merged[types[atom]];
    tern_pair_topology *t = &o->system->pairs;
    t->types = types, t->type_count = rows->count, t->c6 = c6, t->c12 = c12;
}

static void set_types(reader *o, triple *particles)
{
    xml_reader *r = &o->xml;
    int32_t *types = tern_openmm_keep(o, (size_t)o->atom_count, sizeof *types);
    record_set *set = tern_pool_host(r->scratch, 1, sizeof *set);
    lj_type *kinds = tern_pool_host(r->scratch, MAX_TYPES + 1, sizeof *kinds);
    const int32_t *rows = o->table.types.items;
    bool has_own_lj = false;
    for (int32_t i = 0; i < o->atom_count && xml_ok(r); i++) {
        const double *p = particles[i];
        if (p[EPSILON] < 0)
            xml_mistake(r, "offsets make the epsilon of particle %d negative", i);
        has_own_lj |= p[EPSILON] > 0;
        kinds[set->count] =
            (lj_type){p[EPSILON] > 0 ? p[SIGMA] : 0, p[EPSILON], rows ? rows[i] : 0};
        types[i] = number_of(set, &kinds[set->count], sizeof *kinds);
        if (types[i] < 0)
            xml_refuse(r, "over %d Lennard-Jones types are not supported", MAX_TYPES);
    }
    if (o->table.line && r->line)
        r->line = o->table.line;
    choose_range(o, has_own_lj);
    if (xml_ok(r))
        merge_types(o, set, types);
}

/* An exception and a custom bond on the same pair become one term. */
static void set_listed_pairs(reader *o, triple *exceptions)
{
    const list custom = o->terms[TERN_TERM_PAIR_14];
    const int32_t(*atoms)[2] = o->nonbonded.excluded.items;
    list all = {0}, joined = {0};
    for (size_t i = 0; i < o->nonbonded.excluded.count; i++) {
        const double *p = exceptions[i], six = pow(p[SIGMA], 6), c6 = 4.0 * p[EPSILON] * six;
        const term_entry e = {{atoms[i][0], atoms[i][1]},
                              {tern_openmm_narrow(o, c6), tern_openmm_narrow(o, c6 * six),
                               tern_openmm_narrow(o, TERN_COULOMB * p[CHARGE])}};
        if (c6 != 0 || p[CHARGE] != 0)
            tern_openmm_append(o, &all, &e, sizeof e);
    }
    for (size_t i = 0; i < custom.count; i++)
        tern_openmm_append(o, &all, (const term_entry *)custom.items + i, sizeof(term_entry));
    const pair_key *keys = tern_openmm_sort_pairs(o, all, sizeof(term_entry));
    const term_entry *entries = all.items;
    for (size_t i = 0; keys && i < all.count;) {
        term_entry e = {{keys[i].low, keys[i].high}, {0}};
        for (const size_t first = i; i < all.count && same_pair(keys[first], keys[i]); i++)
            for (int k = 0; k < 3; k++)
                e.values[k] = tern_openmm_narrow(o, e.values[k] + entries[keys[i].place].values[k]);
        tern_openmm_append(o, &joined, &e, sizeof e);
    }
    o->system->bonded_count = o->own_list_count;
    tern_openmm_export_terms(o, TERN_TERM_PAIR_14, joined);
}

void tern_openmm_build_pairs(reader *o)
{
    const nonbonded_force *f = &o->nonbonded;
    triple *particles = apply_offsets(o, f->particles, (size_t)o->atom_count, f->particle_offsets);
    triple *exceptions = apply_offsets(o, f->exceptions, f->exceptions.count, f->exception_offsets);
    if (!particles || !exceptions)
        return;
    o->xml.line = o->xml.path == o->system_path ? f->line : 0;
    set_charges(o, particles);
    set_listed_pairs(o, exceptions);
    set_types(o, particles);
}
