/* The correction for excluded pairs on the CPU, a vector of pairs at a time. This file is compiled
 * once per instruction set. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/excluded_pair.h"
#include "nbnxm/pair_math.h"

enum { VECTORS = EXCLUDED_BLOCK / SIMD_WIDTH, INTERLEAVED = 4 };

typedef struct pair_block {
    lanes d[VECTORS][3], r2[VECTORS], qq[VECTORS];
    lanes force[VECTORS], energy[VECTORS]; /* of unit charges */
} pair_block;

/* lattice_between(), for a vector of differences. */
TERN_INLINE void take_nearest(const tern_lattice *lattice, lanes *d)
{
    const tern_triangular *box = &lattice->box;
    const lanes z = lanes_round(d[2] * lattice->inverse.zz);
    const lanes y = lanes_round((d[1] - z * box->zy) * lattice->inverse.yy);
    const lanes x = lanes_round((d[0] - z * box->zx - y * box->yx) * lattice->inverse.xx);
    d[0] -= x * box->xx + y * box->yx + z * box->zx;
    d[1] -= y * box->yy + z * box->zy;
    d[2] -= z * box->zz;
}

/* A pair that is beyond the cut-off, or whose shortest image takes a search. */
static void redo_pair(const pair_constants *c, const tern_lattice *lattice, pair_block *b,
                      int32_t v, int lane)
{
    tern_vec3 d = vec3(b->d[v][0][lane], b->d[v][1][lane], b->d[v][2][lane]);
    const bool near = excluded_pair_is_near(c, lattice, &d);
    const lanes r2 = lanes_splat(vec3_norm2(d));
    lanes forces, energies;
    pair_polynomial(c->centre, c->force, DEGREE_HIGH, 1, &r2, &forces);
    pair_polynomial(c->centre, c->energy, DEGREE_HIGH, 1, &r2, &energies);
    float force = forces[0], energy = energies[0];
    if (!near)
        excluded_pair_far(c, r2[0], &force, &energy);
    b->d[v][0][lane] = d.x, b->d[v][1][lane] = d.y, b->d[v][2][lane] = d.z;
    b->force[v][lane] = force, b->energy[v][lane] = energy;
}

static void tally_block(const tern_slots *slots, const pair_block *b, int32_t count)
{
    double tally[TALLY_SIZE] = {0};
    for (int32_t k = 0; k < count; k++) {
        const int32_t v = k / SIMD_WIDTH, lane = k % SIMD_WIDTH;
        const tern_vec3 d = vec3(b->d[v][0][lane], b->d[v][1][lane], b->d[v][2][lane]);
        tally[TALLY_FIRST] += b->energy[v][lane] * b->qq[v][lane];
        virial_add(tally, d, vec3_scale(d, b->force[v][lane] * b->qq[v][lane]));
    }
    tally_add(slots, tally, TERN_TERM_COULOMB, TERN_TERM_LJ);
}

/* The lists are readable to the end of a block, and name slots throughout. */
static void evaluate(const tern_nbnxm *self, const uint32_t *const *ends, bool energy,
                     pair_block *restrict b)
{
    const pair_constants *c = &self->constants;
    const tern_lattice lattice = *self->workspace->slots.lattice;
    for (size_t v = 0; v < VECTORS; v++) {
        lanes p[4], q[4];
        lanes_load_quads(self->workspace->slots.xq, ends[0] + v * SIMD_WIDTH, p);
        lanes_load_quads(self->workspace->slots.xq, ends[1] + v * SIMD_WIDTH, q);
        lanes d[3] = {p[0] - q[0], p[1] - q[1], p[2] - q[2]};
        take_nearest(&lattice, d);
        b->d[v][0] = d[0], b->d[v][1] = d[1], b->d[v][2] = d[2];
        b->r2[v] = pair_distance2(d[0], d[1], d[2], MIN_DISTANCE2);
        b->qq[v] = p[3] * q[3] * c->prefactor;
    }
    for (int v = 0; v < VECTORS; v += INTERLEAVED) {
        if (c->degree == DEGREE_HIGH)
            pair_polynomial(c->centre, c->force, DEGREE_HIGH, INTERLEAVED, b->r2 + v, b->force + v);
        else if (c->degree == DEGREE_SHORT)
            pair_polynomial(0.0f, c->force, DEGREE_SHORT, INTERLEAVED, b->r2 + v, b->force + v);
        else
            pair_polynomial(c->centre, c->force, DEGREE_LOW, INTERLEAVED, b->r2 + v, b->force + v);
        if (energy)
            pair_polynomial(c->centre, c->energy, DEGREE_HIGH, INTERLEAVED, b->r2 + v,
                            b->energy + v);
    }
    for (int32_t v = 0; v < VECTORS; v++)
        for (uint32_t far = lanes_below(b->r2[v], c->cutoff2) ^ ALL_LANES; far; far &= far - 1)
            redo_pair(c, &lattice, b, v, __builtin_ctz(far));
}

static void apply(const pair_block *b, const uint32_t *const *ends, int32_t count, char *force)
{
    quad forces[VECTORS][SIMD_WIDTH];
    for (int32_t v = 0; v < VECTORS; v++) {
        const lanes scale = b->force[v] * b->qq[v];
        const lanes f[3] = {b->d[v][0] * scale, b->d[v][1] * scale, b->d[v][2] * scale};
        lanes_store_quads(f, forces[v]);
    }
    const uint32_t *near_ends = ends[0], *far_ends = ends[1];
    for (uint32_t k = 0; k < (uint32_t)count; k++) {
        const quad f = forces[k / SIMD_WIDTH][lanes_stored_at(k % SIMD_WIDTH)];
        char *p = force + near_ends[k], *q = force + far_ends[k];
        quad_store(p, quad_load(p) + f);
        quad_store(q, quad_load(q) - f);
    }
}

void SIMD_NAME(tern_excluded_forces)(const tern_nbnxm *self, const cpu_state *state,
                                     const cpu_task *task, bool energy)
{
    for (int32_t first = task->first_excluded; first < task->end_excluded;
         first += EXCLUDED_BLOCK) {
        const uint32_t *const ends[2] = {state->excluded[0] + first, state->excluded[1] + first};
        const int32_t count = min_int(task->end_excluded - first, EXCLUDED_BLOCK);
        pair_block block;
        evaluate(self, ends, energy, &block);
        apply(&block, ends, count, (char *)task->force);
        if (energy)
            tally_block(&self->workspace->slots, &block, count);
    }
}
