/* Checks molecules, and derives their terms. */
#include <string.h>

#include "conformer/batch.h"

enum { MOST_BONDS = 12, MOST_COLOURS = 64, MOST_LISTED = 4096, MOST_ITEMS = 1 << 30 };

/* All molecules are packed twice: first without arrays, to learn their sizes. */
typedef struct packer {
    tern_context *ctx;
    bool double_precision;
    void *bounds;
    int32_t *stiff_starts;
    stiff_pair *stiff_pairs;
    quad_term *terms;
    geometry_check *checks;
    int64_t bound_count;
    int32_t start_count, stiff_count, term_count, check_count;

    const tern_molecule *given;
    packed_molecule made;
    int32_t degrees[TERN_MAX_MOLECULE_ATOMS];
    int16_t neighbours[TERN_MAX_MOLECULE_ATOMS][MOST_BONDS];
    uint64_t colours[TERN_MAX_MOLECULE_ATOMS]; /* of the terms that an atom is in */
} packer;

static double lower_bound(const tern_molecule *m, int32_t i, int32_t j)
{
    return m->bounds[max_int(i, j) * m->atom_count + min_int(i, j)];
}

static double upper_bound(const tern_molecule *m, int32_t i, int32_t j)
{
    return m->bounds[min_int(i, j) * m->atom_count + max_int(i, j)];
}

static int32_t shape_of(const tern_molecule *m, int32_t atom)
{
    return m->shapes ? m->shapes[atom] : TERN_SHAPE_OTHER;
}

static tern_status check_lists(tern_context *ctx, const tern_molecule *m)
{
    const size_t n = (size_t)m->atom_count;
    TERN_REQUIRE(ctx,
                 m->bond_count <= MOST_LISTED && m->torsion_count <= MOST_LISTED &&
                     m->centre_count <= MOST_LISTED && m->stereobond_count <= MOST_LISTED,
                 "one of its lists is longer than %d", MOST_LISTED);
    TERN_TRY(tern_check_atoms(ctx, "bond", m->bonds, m->bond_count, 2 * sizeof *m->bonds, 2, n));
    TERN_TRY(
        tern_check_atoms(ctx, "torsion", m->torsions, m->torsion_count, sizeof *m->torsions, 4, n));
    TERN_TRY(
        tern_check_atoms(ctx, "centre", m->centres, m->centre_count, sizeof *m->centres, 4, n));
    TERN_TRY(tern_check_atoms(ctx, "stereobond", m->stereobonds, m->stereobond_count,
                              sizeof *m->stereobonds, 4, n));
    for (size_t k = 0; k < 6 * m->torsion_count; k++)
        TERN_REQUIRE(ctx,
                     fabs(m->torsions[k / 6].heights[k % 6]) <= 1e6 &&
                         fabs(m->torsions[k / 6].signs[k % 6]) <= 1,
                     "torsion %zu has a height beyond 1e6 or a sign beyond 1", k / 6);
    for (const tern_stereocentre *c = m->centres; c != m->centres + m->centre_count; c++) {
        const bool handed = c->lower <= c->upper && c->lower * c->upper > 1e-12;
        TERN_REQUIRE(ctx,
                     c->centre >= 0 && c->centre < m->atom_count && isfinite(c->least_spread) &&
                         (handed || (c->lower == 0 && c->upper == 0)),
                     "centre %td is no atom, or its limits are out of order or differ in sign",
                     c - m->centres);
    }
    return TERN_OK;
}

static tern_status check_molecule(tern_context *ctx, const tern_molecule *m)
{
    TERN_REQUIRE(ctx, m->atom_count > 0 && m->atom_count <= TERN_MAX_MOLECULE_ATOMS,
                 "it has %d atoms, which is not in 1 to %d", m->atom_count,
                 TERN_MAX_MOLECULE_ATOMS);
    TERN_REQUIRE(ctx, m->bounds && m->conformer_count >= 0,
                 "its bounds are NULL, or its number of conformers is negative");
    for (int32_t i = 0; i < m->atom_count; i++) {
        for (int32_t j = 0; j < i; j++) {
            const double low = lower_bound(m, i, j), high = upper_bound(m, i, j);
            TERN_REQUIRE(ctx, low >= 0 && low <= high && high >= 1e-3 && high <= 1e6,
                         "the distance of atoms %d and %d has the bounds %g and %g", j, i, low,
                         high);
        }
    }
    return check_lists(ctx, m);
}

static tern_status link_atoms(packer *p)
{
    static const int32_t degrees[] = {-1, 2, 3, 3};
    const tern_molecule *m = p->given;
    memset(p->degrees, 0, sizeof p->degrees);
    for (size_t k = 0; k < 2 * m->bond_count; k++) {
        const int32_t atom = m->bonds[k], partner = m->bonds[k ^ 1];
        TERN_REQUIRE(p->ctx, p->degrees[atom] < MOST_BONDS, "atom %d has over %d bonds", atom,
                     MOST_BONDS);
        for (int32_t other = 0; other < p->degrees[atom]; other++)
            TERN_REQUIRE(p->ctx, p->neighbours[atom][other] != partner,
                         "atoms %d and %d are bonded twice", atom, partner);
        p->neighbours[atom][p->degrees[atom]++] = (int16_t)partner;
    }
    for (int32_t atom = 0; atom < m->atom_count; atom++) {
        const uint32_t shape = (uint32_t)shape_of(m, atom);
        TERN_REQUIRE(p->ctx,
                     shape == TERN_SHAPE_OTHER ||
                         (shape <= TERN_SHAPE_CARBONYL && p->degrees[atom] == degrees[shape]),
                     "atom %d has %d bonds, which does not suit its shape", atom, p->degrees[atom]);
    }
    return TERN_OK;
}

static void set_bound(const packer *p, int table, int32_t i, int32_t j, double value)
{
    const int64_t at = p->made.tables + (table * p->made.pitch + i) * p->made.pitch + j;
    if (p->double_precision)
        ((double *)p->bounds)[at] = value;
    else
        ((float *)p->bounds)[at] = (float)value;
}

static void add_bounds(packer *p)
{
    const int32_t pitch = p->made.pitch;
    p->made.tables = p->bound_count;
    p->bound_count += 2 * pitch * pitch;
    for (int32_t i = 0; p->bounds && i < pitch; i++) {
        for (int32_t j = 0; j < pitch; j++) {
            const bool is_pair = i != j && max_int(i, j) < p->made.atom_count;
            set_bound(p, 0, i, j, is_pair ? lower_bound(p->given, i, j) : 0);
            set_bound(p, 1, i, j, is_pair ? upper_bound(p->given, i, j) : NO_UPPER_BOUND);
        }
    }
}

static void leave_out(const packer *p, int32_t i, int32_t j)
{
    if (p->bounds)
        set_bound(p, 0, i, j, -fmax(lower_bound(p->given, i, j), 1e-15));
}

static void add_stiff_pair(packer *p, int32_t atom, int32_t partner, bool keeps_start)
{
    leave_out(p, atom, partner);
    if (p->stiff_pairs)
        p->stiff_pairs[p->stiff_count] = (stiff_pair){partner, keeps_start};
    p->stiff_count++;
}

/* In a small ring a pair is in several bonds and angles, and counts for each. */
static void add_stiff_pairs(packer *p)
{
    p->made.first_atom = p->start_count;
    for (int32_t atom = 0; atom <= p->made.pitch; atom++, p->start_count++) {
        if (p->stiff_starts)
            p->stiff_starts[p->start_count] = p->stiff_count;
        for (int32_t k = 0; atom < p->made.atom_count && k < p->degrees[atom]; k++) {
            const int32_t centre = p->neighbours[atom][k], shape = shape_of(p->given, centre);
            add_stiff_pair(p, atom, centre, true);
            for (int32_t other = 0; other < p->degrees[centre]; other++) {
                const int32_t end = p->neighbours[centre][other];
                if (end != atom && shape == TERN_SHAPE_LINEAR)
                    leave_out(p, atom, end);
                else if (end != atom)
                    add_stiff_pair(p, atom, end, shape == TERN_SHAPE_OTHER);
            }
        }
    }
}

static tern_status add_term(packer *p, tern_stage_kind stage, const int32_t *atoms, quad_term term)
{
    uint64_t taken = 0;
    for (int k = 0; k < 4; k++)
        term.atoms[k] = (int16_t)atoms[k], taken |= p->colours[atoms[k]];
    TERN_REQUIRE(p->ctx, ~taken, "atoms %d, %d, %d and %d are in over %d terms", atoms[0], atoms[1],
                 atoms[2], atoms[3], MOST_COLOURS);
    term.colour = __builtin_ctzll(~taken);
    for (int k = 0; k < 4; k++)
        p->colours[atoms[k]] |= UINT64_C(1) << term.colour;
    p->made.colours[stage] = max_int(p->made.colours[stage], term.colour + 1);
    if (p->terms)
        p->terms[p->term_count] = term;
    p->made.terms[stage].end = ++p->term_count;
    return TERN_OK;
}

static void begin_terms(packer *p, tern_stage_kind stage)
{
    memset(p->colours, 0, sizeof p->colours);
    p->made.terms[stage] = (index_range){p->term_count, p->term_count};
}

static quad_term expand_torsion(const tern_torsion_preference *t)
{
    static const double cos_n_phi[6][7] = {{0, 0, 0, 0, 1},          {1, -2},
                                           {0, 0, 0, 0, 1, -4},      {1, -8, 8},
                                           {0, 0, 0, 0, 1, -12, 16}, {1, -18, 48, -32}};
    quad_term term = {.kind = TERM_TORSION};
    for (int n = 0; n < 6; n++)
        for (int k = 0; k < 7; k++)
            term.values[k] += t->heights[n] * ((k == 0) + t->signs[n] * cos_n_phi[n][k]);
    return term;
}

static tern_status add_terms(packer *p)
{
    const tern_molecule *m = p->given;
    begin_terms(p, TERN_STAGE_DG);
    for (const tern_stereocentre *c = m->centres; c != m->centres + m->centre_count; c++) {
        const quad_term term = {.kind = TERM_VOLUME, .values = {c->lower, c->upper}};
        TERN_TRY(c->lower != 0 ? add_term(p, TERN_STAGE_DG, c->atoms, term) : TERN_OK);
    }
    begin_terms(p, TERN_STAGE_ETK);
    for (const tern_torsion_preference *t = m->torsions; t != m->torsions + m->torsion_count; t++) {
        leave_out(p, t->atoms[0], t->atoms[3]), leave_out(p, t->atoms[3], t->atoms[0]);
        TERN_TRY(add_term(p, TERN_STAGE_ETK, t->atoms, expand_torsion(t)));
    }
    p->made.first_shape = p->term_count;
    for (int32_t atom = 0; atom < m->atom_count; atom++) {
        const int32_t shape = shape_of(m, atom);
        const bool linear = shape == TERN_SHAPE_LINEAR;
        const int16_t *around = p->neighbours[atom];
        const int32_t atoms[4] = {around[0], around[1], linear ? atom : around[2], atom};
        const quad_term term = {.kind = linear ? TERM_LINEAR : TERM_PLANAR,
                                .values = {shape == TERN_SHAPE_CARBONYL ? 500.0 / 3 : 20.0}};
        TERN_TRY(shape != TERN_SHAPE_OTHER ? add_term(p, TERN_STAGE_ETK, atoms, term) : TERN_OK);
    }
    return TERN_OK;
}

static void add_check(packer *p, check_kind kind, const int32_t *atoms, double low, double high)
{
    geometry_check check = {.kind = (int16_t)kind, .low = (float)low, .high = (float)high};
    for (int k = 0; k < 5; k++)
        check.atoms[k] = (int16_t)atoms[k];
    if (p->checks)
        p->checks[p->check_count] = check;
    p->check_count++;
}

/* The pair may pass its bounds by that part of the upper one. */
static void check_distance(packer *p, int32_t i, int32_t j, double part)
{
    const double high = upper_bound(p->given, i, j);
    add_check(p, CHECK_DISTANCE, (const int32_t[5]){i, j},
              lower_bound(p->given, i, j) - part * high, high + part * high);
}

static void check_centres(packer *p, bool last)
{
    const tern_molecule *m = p->given;
    bool marked[TERN_MAX_MOLECULE_ATOMS] = {false};
    for (const tern_stereocentre *c = m->centres; c != m->centres + m->centre_count; c++) {
        const int32_t atoms[5] = {c->atoms[0], c->atoms[1], c->atoms[2], c->atoms[3], c->centre};
        const bool handed = c->lower != 0, surrounded = c->centre != c->atoms[3];
        if (handed)
            add_check(p, CHECK_HAND, atoms, 0.8 * (c->lower > 0 ? c->lower : c->upper), 0);
        if (surrounded && handed == last)
            add_check(p, CHECK_INSIDE, atoms, last ? 0.1 : 0.3, 0);
        if (surrounded && !handed && !last)
            add_check(p, CHECK_SPREAD, atoms, c->least_spread, 0);
        for (int k = 0; k < 5; k++)
            marked[atoms[k]] |= surrounded && handed && last;
    }
    for (int32_t i = 0; i < m->atom_count; i++)
        for (int32_t j = 0; marked[i] && j < i; j++)
            if (marked[j])
                check_distance(p, i, j, 0.1);
}

/* An angle must not be straight unless its bounds allow that. */
static void check_bonds(packer *p, int32_t atom)
{
    const tern_molecule *m = p->given;
    for (int32_t k = 0; k < p->degrees[atom]; k++) {
        const int32_t a = p->neighbours[atom][k];
        if (a < atom)
            check_distance(p, a, atom, 0.25);
        for (int32_t other = 0; other < k && p->degrees[atom] <= 3; other++) {
            const int32_t b = p->neighbours[atom][other];
            const double straight = lower_bound(m, a, atom) + lower_bound(m, b, atom);
            if (shape_of(m, atom) != TERN_SHAPE_LINEAR && upper_bound(m, a, b) < 0.98 * straight)
                add_check(p, CHECK_ANGLE, (const int32_t[5]){a, atom, b}, 0, 0);
        }
    }
}

static void add_checks(packer *p)
{
    const tern_molecule *m = p->given;
    p->made.checks[0].begin = p->check_count;
    check_centres(p, false);
    p->made.checks[0].end = p->made.checks[1].begin = p->check_count;
    check_centres(p, true);
    for (int32_t atom = 0; atom < m->atom_count; atom++)
        check_bonds(p, atom);
    for (size_t k = 0; k < m->stereobond_count; k++) {
        const int32_t *a = m->stereobonds[k].atoms;
        add_check(p, CHECK_SIDE, (const int32_t[5]){a[0], a[1], a[2], a[3]},
                  m->stereobonds[k].is_trans ? -1 : 1, 0);
    }
    p->made.checks[1].end = p->check_count;
}

static tern_status pack(packer *p, const tern_molecule *m)
{
    TERN_TRY(p->bounds ? TERN_OK : check_molecule(p->ctx, m));
    p->given = m;
    p->made = (packed_molecule){.atom_count = m->atom_count,
                                .pitch = (m->atom_count + ROW_UNIT - 1) / ROW_UNIT * ROW_UNIT};
    TERN_TRY(link_atoms(p));
    add_bounds(p);
    add_stiff_pairs(p);
    TERN_TRY(add_terms(p));
    add_checks(p);
    TERN_REQUIRE(p->ctx,
                 max_int(max_int(p->start_count, p->stiff_count),
                         max_int(p->term_count, p->check_count)) < MOST_ITEMS,
                 "it makes the batch too large");
    return TERN_OK;
}

static tern_status pack_all(packer *p, size_t count, const tern_molecule *molecules,
                            packed_molecule *out)
{
    p->bound_count = p->start_count = p->stiff_count = p->term_count = p->check_count = 0;
    for (size_t k = 0; k < count; k++) {
        if (pack(p, &molecules[k]) != TERN_OK) {
            char cause[sizeof p->ctx->message];
            memcpy(cause, p->ctx->message, sizeof cause);
            return tern_fail(p->ctx, TERN_ERR_ARGUMENT, "molecule %zu: %.900s", k, cause);
        }
        out[k] = p->made;
    }
    return TERN_OK;
}

static tern_status place_conformers(tern_pool *pool, tern_pool *scratch, size_t count,
                                    const tern_molecule *molecules, batch_view *out)
{
    size_t total = 0;
    for (size_t k = 0; k < count; k++)
        total += (size_t)molecules[k].conformer_count;
    TERN_REQUIRE(pool->ctx, total <= 1 << 24, "a batch of %zu conformers is over the limit of %d",
                 total, 1 << 24);
    conformer_place *places = tern_pool_host(scratch, total, sizeof *places), *next = places;
    TERN_TRY(scratch->status);
    int64_t atom = 0;
    for (size_t k = 0; k < count; k++)
        for (int32_t number = 0; number < molecules[k].conformer_count; number++)
            *next++ = (conformer_place){(int32_t)k, number, atom}, atom += molecules[k].atom_count;
    out->conformer_count = (int32_t)total;
    out->places = tern_pool_upload(pool, places, total, sizeof *places);
    return pool->status;
}

tern_status tern_pack_molecules(tern_pool *pool, tern_pool *scratch, bool double_precision,
                                size_t count, const tern_molecule *molecules, batch_view *out)
{
    const size_t size = double_precision ? sizeof(double) : sizeof(float);
    TERN_REQUIRE(pool->ctx, count > 0 && molecules, "there are no molecules");
    packer *p = tern_pool_host(scratch, 1, sizeof *p);
    packed_molecule *made = tern_pool_host(scratch, count, sizeof *made);
    TERN_TRY(scratch->status);
    p->ctx = pool->ctx, p->double_precision = double_precision;
    TERN_TRY(pack_all(p, count, molecules, made));
    const size_t bounds = (size_t)p->bound_count, starts = (size_t)p->start_count;
    const size_t stiff = (size_t)p->stiff_count, terms = (size_t)p->term_count;
    p->bounds = tern_pool_host(scratch, bounds, size);
    p->stiff_starts = tern_pool_host(scratch, starts, sizeof *p->stiff_starts);
    p->stiff_pairs = tern_pool_host(scratch, stiff, sizeof *p->stiff_pairs);
    p->terms = tern_pool_host(scratch, terms, sizeof *p->terms);
    p->checks = tern_pool_host(scratch, (size_t)p->check_count, sizeof *p->checks);
    TERN_TRY(scratch->status);
    TERN_TRY(pack_all(p, count, molecules, made));
    out->molecules = tern_pool_upload(pool, made, count, sizeof *made);
    out->bounds = tern_pool_upload(pool, p->bounds, bounds, size);
    out->stiff_starts = tern_pool_upload(pool, p->stiff_starts, starts, sizeof *p->stiff_starts);
    out->stiff_pairs = tern_pool_upload(pool, p->stiff_pairs, stiff, sizeof *p->stiff_pairs);
    out->terms = tern_pool_upload(pool, p->terms, terms, sizeof *p->terms);
    out->checks = tern_pool_upload(pool, p->checks, (size_t)p->check_count, sizeof *p->checks);
    for (size_t k = 0; k < count; k++)
        out->widest_pitch = max_int(out->widest_pitch, made[k].pitch);
    return place_conformers(pool, scratch, count, molecules, out);
}
