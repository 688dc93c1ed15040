/* The correction for excluded pairs on the CPU, a vector of pairs at a time. This file is compiled
 * once per instruction set. */
#include "core/simd.h"

#include "nbnxm/cpu_state.h"
#include "nbnxm/excluded_pair.h"
#include "nbnxm/pair_math.h"

enum { VECTORS = 4, BATCH = VECTORS * SIMD_WIDTH };

/* Each pair's vector, with the product of its charges as a fourth component. */
typedef struct pair_batch {
    quad pairs[BATCH];
    int32_t slots[BATCH][2];
} pair_batch;

static void apply(const cpu_task *task, const int32_t *slots, quad pair, float force, float energy,
                  double *tally)
{
    const quad f = (quad){pair[0], pair[1], pair[2], 0.0f} * force;
    quad_store(&task->force[slots[0]], quad_load(&task->force[slots[0]]) + f);
    quad_store(&task->force[slots[1]], quad_load(&task->force[slots[1]]) - f);
    if (tally) {
        tally[TALLY_FIRST] += energy;
        virial_add(tally, vec3(pair[0], pair[1], pair[2]), vec3(f[0], f[1], f[2]));
    }
}

static void run_batch(const pair_constants *c, const cpu_task *task, const pair_batch *batch,
                      int count, double *tally)
{
    lanes r2[VECTORS], qq[VECTORS], forces[VECTORS], energies[VECTORS] = {0};
    for (size_t v = 0; v < VECTORS; v++) {
        lanes d[4];
        lanes_from_quads(batch->pairs + v * SIMD_WIDTH, d);
        r2[v] = pair_distance2(d[0], d[1], d[2], MIN_DISTANCE2);
        qq[v] = d[3] * c->prefactor;
    }
    if (c->degree == DEGREE_HIGH)
        pair_polynomial(c->centre, c->force, DEGREE_HIGH, VECTORS, r2, forces);
    else if (c->degree == DEGREE_SHORT)
        pair_polynomial(c->centre, c->force, DEGREE_SHORT, VECTORS, r2, forces);
    else
        pair_polynomial(c->centre, c->force, DEGREE_LOW, VECTORS, r2, forces);
    if (tally)
        pair_polynomial(c->centre, c->energy, DEGREE_HIGH, VECTORS, r2, energies);
    for (int v = 0; v < VECTORS; v++)
        forces[v] *= qq[v], energies[v] *= qq[v];
    for (int k = 0; k < count; k++)
        apply(task, batch->slots[k], batch->pairs[k], ((const float *)forces)[k],
              ((const float *)energies)[k], tally);
}

static void run_block(const tern_nbnxm *self, const cpu_state *state, const cpu_task *task,
                      int32_t first, bool energy)
{
    const tern_slots slots = self->workspace->slots;
    const pair_constants *c = &self->constants;
    const tern_lattice lattice = *slots.lattice;
    double sums[TALLY_SIZE] = {0}, *tally = energy ? sums : NULL;
    pair_batch batch = {0};
    int count = 0;
    for (int32_t k = first; k < min_int(first + EXCLUDED_BLOCK, task->end_excluded); k++) {
        const int32_t *pair = state->excluded_slots + 2 * (size_t)k;
        const tern_vec4 a = slots.xq[pair[0]], b = slots.xq[pair[1]];
        tern_vec3 d = vec3_sub(vec3_of(a), vec3_of(b));
        const bool near = excluded_pair_is_near(c, &lattice, &d);
        const quad staged = {d.x, d.y, d.z, a.w * b.w};
        if (near) {
            batch.pairs[count] = staged;
            memcpy(batch.slots[count++], pair, sizeof batch.slots[0]);
        } else {
            float force, potential;
            excluded_pair_far(c, vec3_norm2(d), &force, &potential);
            apply(task, pair, staged, c->prefactor * staged[3] * force,
                  c->prefactor * staged[3] * potential, tally);
        }
        if (count == BATCH) {
            run_batch(c, task, &batch, count, tally);
            count = 0;
        }
    }
    run_batch(c, task, &batch, count, tally);
    if (tally)
        tally_add(&slots, tally, TERN_TERM_COULOMB, TERN_TERM_LJ);
}

void SIMD_NAME(tern_excluded_forces)(const tern_nbnxm *self, const cpu_state *state,
                                     const cpu_task *task, bool energy)
{
    for (int32_t first = task->first_excluded; first < task->end_excluded; first += EXCLUDED_BLOCK)
        run_block(self, state, task, first, energy);
}
