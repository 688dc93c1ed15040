// The excluded pairs on the GPU. A thread takes one slot's own half of each of its pairs.
#include "nbnxm/excluded_pair.h"
#include "nbnxm/pair_scalar.h"
#include "nbnxm/pairs_cuda.cuh"

namespace
{

constexpr int EXCLUDED_BLOCK = CELL_SLOTS;
constexpr int BATCH = 4; // of loads that are under way at once

struct ExcludedArgs {
    tern_slots slots;
    exclusion_table exclusions;
    ExcludedSlots *excluded;
    int32_t *rest;
    pair_constants constants;
};

__global__ void list_excluded_kernel(const __grid_constant__ ExcludedArgs a)
{
    const int32_t slot = thread_index(), atom = a.slots.atom[slot];
    ExcludedSlots list = {0, {slot, slot}, 0};
    if (a.slots.xq[slot].w != 0.0f) {
        list.rest = a.exclusions.first[atom];
        const int32_t end = a.exclusions.first[atom + 1];
        for (int32_t e = list.rest; e < end; e++) {
            const int32_t other = __ldg(&a.slots.place[__ldg(a.exclusions.partners + e)].slot);
            if (load_atom(a.slots, other).w == 0.0f)
                continue;
            if (list.count == 0)
                list.first[0] = other;
            else if (list.count == 1)
                list.first[1] = other;
            else
                a.rest[list.rest + list.count - 2] = other;
            list.count++;
        }
    }
    a.excluded[slot] = list;
}

struct FarTerms {
    tern_vec3 d;
    float force, energy;
};

// Rare, and long.
__device__ __noinline__ FarTerms beyond_the_cell(const ExcludedArgs &a, tern_vec3 d)
{
    FarTerms terms = {d, 0.0f, 0.0f};
    if (!excluded_pair_is_near(&a.constants, a.slots.lattice, &terms.d))
        excluded_pair_far(&a.constants, vec3_norm2(terms.d), &terms.force, &terms.energy);
    return terms;
}

template <int Degree, bool Energy>
__device__ __forceinline__ void add_pair(const ExcludedArgs &a, tern_vec4 own, tern_vec4 other,
                                         tern_vec3 &f, double *tally)
{
    const pair_constants *c = &a.constants;
    FarTerms terms = {vec3_sub(vec3_of(own), vec3_of(other)), 0.0f, 0.0f};
    if (!(vec3_norm2(terms.d) < c->cutoff2))
        terms = beyond_the_cell(a, terms.d);
    const float r2 = vec3_norm2(terms.d), qq = c->prefactor * own.w * other.w;
    if (r2 < c->cutoff2) {
        pair_polynomial(c->centre, c->force, Degree, 1, &r2, &terms.force);
        pair_polynomial(Degree == DEGREE_SHORT ? 0.0f : c->centre, c->energy,
                        Degree == DEGREE_SHORT ? Degree + 1 : Degree, 1, &r2, &terms.energy);
    }
    f = vec3_add_scaled(f, terms.d, qq * terms.force);
    if (Energy) {
        tally[TALLY_FIRST] += 0.5f * qq * terms.energy;
        virial_add(tally, terms.d, vec3_scale(terms.d, 0.5f * qq * terms.force));
    }
}

template <int Degree, bool Energy>
__global__ void __launch_bounds__(EXCLUDED_BLOCK)
    excluded_kernel(const __grid_constant__ ExcludedArgs a)
{
    const int32_t slot = thread_index();
    const ExcludedSlots list = a.excluded[slot];
    const tern_vec4 own = load_atom(a.slots, slot);
    const tern_vec4 first[2] = {load_atom(a.slots, list.first[0]),
                                load_atom(a.slots, list.first[1])};
    tern_vec3 f = vec3_zero();
    double tally[TALLY_SIZE] = {};
    TERN_UNROLL
    for (int k = 0; k < 2; k++)
        if (k < list.count)
            add_pair<Degree, Energy>(a, own, first[k], f, tally);
    for (int32_t done = 2; done < list.count; done += BATCH) {
        tern_vec4 others[BATCH];
        TERN_UNROLL
        for (int k = 0; k < BATCH; k++)
            others[k] =
                load_atom(a.slots, a.rest[list.rest + min_int(done + k, list.count - 1) - 2]);
        TERN_UNROLL
        for (int k = 0; k < BATCH; k++)
            if (done + k < list.count)
                add_pair<Degree, Energy>(a, own, others[k], f, tally);
    }
    if (list.count > 0)
        slots_add_force(&a.slots, slot, f);
    tern_force_sums *sums = a.slots.sums;
    if (Energy)
        block_add_sums<EXCLUDED_BLOCK>(
            tally, [=](int i) { return tally_target(sums, i, TERN_TERM_COULOMB, TERN_TERM_LJ); },
            a.slots.faults);
}

tern_status launch(tern_nbnxm *self, void (*kernel)(ExcludedArgs))
{
    const CudaState &state = cuda_state(self);
    const ExcludedArgs args = {self->workspace->slots, self->exclusions, state.excluded,
                               state.excluded_rest, self->constants};
    return cuda_launch(self->pool.ctx, kernel, self->slot_count, EXCLUDED_BLOCK, args);
}

} // namespace

tern_status tern_nbnxm_list_excluded_cuda(tern_nbnxm *self)
{
    return self->has_exclusions ? launch(self, list_excluded_kernel) : TERN_OK;
}

tern_status tern_nbnxm_excluded_cuda(tern_nbnxm *self, bool energy)
{
    if (!nbnxm_corrects_exclusions(self, energy))
        return TERN_OK;
    if (self->constants.degree == DEGREE_SHORT)
        return launch(self, energy ? excluded_kernel<DEGREE_SHORT, true>
                                   : excluded_kernel<DEGREE_SHORT, false>);
    return launch(self, energy ? excluded_kernel<DEGREE_HIGH, true>
                               : excluded_kernel<DEGREE_HIGH, false>);
}
