// Pruning and pair forces on the GPU.
//
// A warp takes one cluster. Every lane holds all eight of its atoms in registers and takes one
// listed atom at a time, so that atom's force needs no reduction. Floats are summed in a fixed
// order within the warp and in fixed point beyond it.
#include "nbnxm/pairs_cuda.cuh"

#include "gpu_utils/cuda.cuh"
#include "nbnxm/excluded_pair.h"
#include "nbnxm/pair_scalar.h"

namespace
{

constexpr int PRUNE_BLOCK = 128;
constexpr int PAIR_BLOCK = 128;
constexpr int PAIR_BLOCKS_PER_SM = 3;

struct PairArgs {
    tern_slots slots;
    pair_list list;
    const cluster_bounds *bounds;
    const int32_t *slot_type;
    lj_table lj;
    exclusion_table exclusions;
    pair_constants constants;
    float inner_radius2;
};

__device__ __forceinline__ void load_shifts(const PairArgs &a, tern_vec4 *shifts)
{
    for (int shift = static_cast<int>(threadIdx.x); shift < SHIFT_COUNT;
         shift += static_cast<int>(blockDim.x))
        shifts[shift] = vec4(shift_vector(&a.slots.lattice->box, shift), 0.0f);
    __syncthreads();
}

__device__ __forceinline__ tern_vec4 load_atom(const PairArgs &a, int32_t slot)
{
    const float4 xq = __ldg(reinterpret_cast<const float4 *>(a.slots.xq) + slot);
    return {xq.x, xq.y, xq.z, xq.w};
}

__global__ void __launch_bounds__(PRUNE_BLOCK) prune_kernel(const __grid_constant__ PairArgs a)
{
    __shared__ tern_vec4 shifts[SHIFT_COUNT];
    load_shifts(a, shifts);
    const int32_t cluster = warp_index(), lane = lane_index();
    const cluster_run run = a.list.runs[cluster];
    if (run.outer_count == 0)
        return;
    const tern_vec4 *own = a.slots.xq + cluster * CLUSTER;
    const tern_vec3 origin = vec3_of(own[0]);
    tern_vec4 probes[CLUSTER];
    TERN_UNROLL
    for (int i = 1; i < CLUSTER; i++)
        probes[i] = prune_probe(own, i, a.bounds[cluster].atom_count);

    uint32_t *inner = a.list.inner + run_inner_start(run);
    int32_t count = run.head_count;
    for (int32_t batch = 0; batch < run.outer_count; batch += WARP) {
        const bool listed = batch + lane < run.outer_count;
        const uint32_t outer = listed ? a.list.outer[run.start + batch + lane] : 0u;
        const uint32_t prunable = listed ? a.list.prunable[run.start + batch + lane] : 0u;
        // Each round takes four outer entries; all loads are issued before any is used.
        uint32_t entries[CLUSTER];
        tern_vec4 atoms[CLUSTER];
        TERN_UNROLL
        for (int round = 0; round < CLUSTER; round++) {
            entries[round] = entry_atom(
                __shfl_sync(WHOLE_WARP, outer, round * (WARP / CLUSTER) + lane / CLUSTER),
                lane % CLUSTER);
            atoms[round] = load_atom(a, entry_index(entries[round]));
        }
        TERN_UNROLL
        for (int round = 0; round < CLUSTER; round++) {
            if (batch + round * (WARP / CLUSTER) >= run.outer_count)
                break;
            const uint32_t candidates =
                __shfl_sync(WHOLE_WARP, prunable, round * (WARP / CLUSTER) + lane / CLUSTER);
            const tern_vec3 p = vec3_sub(
                vec3_add(vec3_of(atoms[round]), vec3_of(shifts[entry_shift(entries[round])])),
                origin);
            float least = 0.0f;
            TERN_UNROLL
            for (int i = 1; i < CLUSTER; i++)
                least =
                    fminf(least, fmaf(probes[i].x, p.x,
                                      fmaf(probes[i].y, p.y, fmaf(probes[i].z, p.z, probes[i].w))));
            const bool kept = (candidates >> lane % CLUSTER & 1u) &&
                              fmaf(vec3_norm2(p), PRUNE_SLACK, least) < a.inner_radius2;
            const uint32_t votes = __ballot_sync(WHOLE_WARP, kept);
            if (kept)
                inner[count + __popc(votes & ((1u << lane) - 1u))] = entries[round];
            count += __popc(votes);
        }
    }
    if (lane == 0)
        a.list.runs[cluster].inner_count = count;
}

template <int Degree, int Form, bool Energy>
class ClusterForces
{
public:
    __device__ __forceinline__ ClusterForces(const PairArgs &args, const tern_vec4 *shifts,
                                             int32_t cluster, cluster_run run)
        : a(args), shifts(shifts), inner(args.list.inner + run_inner_start(run)),
          count(run.inner_count), next(lane_index())
    {
        entry = entry_at(next);
        entry_after = entry_at(next + WARP);
        TERN_UNROLL
        for (int i = 0; i < CLUSTER; i++) {
            own[i] = load_atom(a, cluster * CLUSTER + i);
            own[i].w *= a.constants.prefactor;
            row[i] = __ldg(a.slot_type + cluster * CLUSTER + i) * a.lj.stride;
        }
        fetch();
    }

    // Goes on through the list to `end`. Only the first LjCount atoms have Lennard-Jones.
    template <int LjCount, bool Masked>
    __device__ __forceinline__ void walk(int32_t end, const uint8_t *masks)
    {
        for (; next - lane_index() < end; next += WARP) {
            const int32_t slot = entry_index(entry), type = other_type;
            const uint32_t mask = Masked && next < end ? masks[next] : 0u;
            tern_vec4 j =
                vec4(vec3_add(vec3_of(other), vec3_of(shifts[entry_shift(entry)])), other.w);
            j.x = next < count ? j.x : -FAR_AWAY;
            entry = entry_after;
            fetch();
            entry_after = entry_at(next + 2 * WARP);
            tern_vec3 f = vec3_zero();
            TERN_UNROLL
            for (int i = 0; i < CLUSTER; i++)
                interact(i, i < LjCount, Masked && (mask >> i & 1u), j, type, f);
            if (next < count)
                slots_add_checked_force(&a.slots, slot, f, true);
        }
    }

    __device__ __forceinline__ void finish(int32_t cluster)
    {
        // Every pair's force is in one of these sums, so this checks the listed atoms' too.
        float size = 0.0f;
        TERN_UNROLL
        for (int k = 0; k < 3 * CLUSTER; k++)
            size += fabsf(pull[k]);
        if (!fixed_fits(size))
            fault_raise(a.slots.faults, FAULT_FORCE);
        // Halve the values thrice, each lane keeping one half: four lanes end with one atom.
        TERN_UNROLL
        for (int level = 0; level < 3; level++) {
            const int half = 3 * CLUSTER / 2 >> level, distance = WARP / 2 >> level;
            const bool upper = lane_index() & distance;
            TERN_UNROLL
            for (int k = 0; k < 3 * CLUSTER / 2; k++) {
                if (k < half) {
                    const float low = pull[k], high = pull[k + half];
                    pull[k] = (upper ? high : low) +
                              __shfl_xor_sync(WHOLE_WARP, upper ? low : high, distance);
                }
            }
        }
        const float x = warp_sum<4>(pull[0]), y = warp_sum<4>(pull[1]), z = warp_sum<4>(pull[2]);
        const int axis = lane_index() % 4;
        if (axis < 3)
            fixed_add_atomic(a.slots.force +
                                 (axis * a.slots.capacity + cluster * CLUSTER + lane_index() / 4),
                             fixed_from_float(-(axis == 0   ? x
                                                : axis == 1 ? y
                                                            : z)));
        if (Energy) {
            TERN_UNROLL
            for (int k = 0; k < TERN_COMPONENTS; k++)
                tally[k] *= -0.5f;
            tern_force_sums *sums = a.slots.sums;
            warp_add_sums(
                tally,
                [=](int i) { return tally_target(sums, i, TERN_TERM_COULOMB, TERN_TERM_LJ); },
                a.slots.faults);
        }
    }

private:
    __device__ __forceinline__ uint32_t entry_at(int32_t k) const
    {
        return k < count ? __ldg(inner + k) : 0u;
    }

    __device__ __forceinline__ void fetch()
    {
        other = load_atom(a, entry_index(entry));
        other_type = __ldg(a.slot_type + entry_index(entry));
    }

    __device__ __forceinline__ void interact(int i, bool has_lj, bool skip, tern_vec4 j,
                                             int32_t type, tern_vec3 &f)
    {
        const pair_constants *c = &a.constants;
        const float d[3] = {j.x - own[i].x, j.y - own[i].y, j.z - own[i].z};
        const float r2 = pair_distance2(d[0], d[1], d[2], c->least_distance2),
                    inv_r = inverse_sqrt(r2), qq = j.w * own[i].w;
        const bool counts = r2 < c->cutoff2 && !skip;
        float smooth;
        pair_polynomial(c->centre, c->force, Degree, 1, &r2, &smooth);
        float force = pair_coulomb_force(inv_r, smooth, qq);
        if (has_lj) {
            const uint32_t types = static_cast<uint32_t>(row[i] + type);
            const float2 lj = __ldg(reinterpret_cast<const float2 *>(a.lj.pairs) + types);
            if (Form == LJ_GENERAL) {
                const float c6_mesh = c->has_lj_mesh ? __ldg(a.lj.c6_mesh + types) : 0.0f;
                const pair_terms terms = pair_general_lj(c, r2, inv_r, lj.x, lj.y, c6_mesh);
                force += terms.force;
                if (Energy)
                    tally[TALLY_SECOND] += counts ? terms.energy : 0.0f;
            } else {
                force = pair_add_lj_force(c, Form == LJ_SWITCHED, r2, inv_r, lj.x, lj.y, force);
                if (Energy)
                    tally[TALLY_SECOND] +=
                        counts ? pair_lj_energy(c, Form == LJ_SWITCHED, r2, inv_r, lj.x, lj.y)
                               : 0.0f;
            }
        }
        force = counts ? force : 0.0f;
        f = vec3_add_scaled(f, vec3(d[0], d[1], d[2]), force);
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++)
            pull[3 * i + axis] = fmaf(force, d[axis], pull[3 * i + axis]);
        if (Energy) {
            const float energy = pair_coulomb_energy(c, Degree, r2, inv_r, qq);
            tally[TALLY_FIRST] += counts ? energy : 0.0f;
            pair_add_outer(tally, d, force);
        }
    }

    const PairArgs &a;
    const tern_vec4 *shifts;
    const uint32_t *inner;
    const int32_t count;
    // The list is read two rounds ahead and its atoms one round ahead.
    int32_t next;
    uint32_t entry, entry_after;
    tern_vec4 other;
    int32_t other_type;
    tern_vec4 own[CLUSTER];
    int32_t row[CLUSTER];
    float pull[3 * CLUSTER] = {}; // the forces that the cluster's atoms exert
    float tally[TALLY_SIZE] = {};
};

template <int Degree, int Form, bool Energy>
__global__ void __launch_bounds__(PAIR_BLOCK, PAIR_BLOCKS_PER_SM)
    pair_kernel(const __grid_constant__ PairArgs a)
{
    __shared__ tern_vec4 shifts[SHIFT_COUNT];
    const int32_t cluster = warp_index();
    const cluster_run run = a.list.runs[cluster];
    const int32_t lj_count = a.bounds[cluster].lj_count;
    load_shifts(a, shifts);
    if (run.inner_count == 0)
        return;
    ClusterForces<Degree, Form, Energy> forces(a, shifts, cluster, run);
    forces.template walk<CLUSTER, true>(run.head_count, a.list.masks + run_inner_start(run));
    if (!Energy && lj_count <= 3)
        forces.template walk<3, false>(run.inner_count, nullptr);
    else if (!Energy && lj_count <= 5)
        forces.template walk<5, false>(run.inner_count, nullptr);
    else
        forces.template walk<CLUSTER, false>(run.inner_count, nullptr);
    forces.finish(cluster);
}

// Four threads share a slot's excluded pairs, and take the slot's own half of each.
template <bool Energy>
__global__ void __launch_bounds__(PAIR_BLOCK) excluded_kernel(const __grid_constant__ PairArgs a)
{
    constexpr int SHARERS = WARP / CLUSTER;
    const pair_constants *c = &a.constants;
    const int32_t slot = thread_index() / SHARERS, share = thread_index() % SHARERS;
    const tern_vec4 own = load_atom(a, slot);
    const int32_t atom = max_int(a.slots.atom[slot], 0);
    const int32_t end = own.w != 0.0f ? a.exclusions.first[atom + 1] : 0;
    tern_vec3 f = vec3_zero();
    double tally[TALLY_SIZE] = {};
    for (int32_t e = a.exclusions.first[atom] + share; e < end; e += SHARERS) {
        const tern_vec4 other = load_atom(a, a.slots.place[a.exclusions.partners[e]].slot);
        tern_vec3 d = vec3_sub(vec3_of(own), vec3_of(other));
        const bool near = excluded_pair_is_near(c, a.slots.lattice, &d);
        const float r2 = vec3_norm2(d), qq = c->prefactor * own.w * other.w;
        float force = 0.0f, energy = 0.0f;
        if (near) {
            pair_polynomial(c->centre, c->force, DEGREE_HIGH, 1, &r2, &force);
            pair_polynomial(c->centre, c->energy, DEGREE_HIGH, 1, &r2, &energy);
        } else {
            excluded_pair_far(c, r2, &force, &energy);
        }
        f = vec3_add_scaled(f, d, qq * force);
        tally[TALLY_FIRST] += 0.5f * qq * energy;
        virial_add(tally, d, vec3_scale(d, 0.5f * qq * force));
    }
    f = vec3(warp_sum<SHARERS>(f.x), warp_sum<SHARERS>(f.y), warp_sum<SHARERS>(f.z));
    if (share == 0 && end > 0)
        slots_add_force(&a.slots, slot, f);
    tern_force_sums *sums = a.slots.sums;
    if (Energy)
        warp_add_sums(
            tally, [=](int i) { return tally_target(sums, i, TERN_TERM_COULOMB, TERN_TERM_LJ); },
            a.slots.faults);
}

using Kernel = void (*)(PairArgs);

template <int Degree>
Kernel pick_kernel(int form, bool energy)
{
    if (form == LJ_GENERAL)
        return energy ? pair_kernel<DEGREE_HIGH, LJ_GENERAL, true>
                      : pair_kernel<DEGREE_HIGH, LJ_GENERAL, false>;
    if (form == LJ_SWITCHED)
        return energy ? pair_kernel<Degree, LJ_SWITCHED, true>
                      : pair_kernel<Degree, LJ_SWITCHED, false>;
    return energy ? pair_kernel<Degree, LJ_PLAIN, true> : pair_kernel<Degree, LJ_PLAIN, false>;
}

// The blocks divide a cell's eight warps, so every warp has a cluster.
tern_status launch(tern_nbnxm *self, Kernel kernel, int block_size)
{
    const float radius = static_cast<float>(self->options.inner_radius);
    const PairArgs args = {self->workspace->slots, self->list,     self->grid.bounds,
                           self->grid.slot_type,   self->lj,       self->exclusions,
                           self->constants,        radius * radius};
    return cuda_launch(self->pool.ctx, kernel,
                       static_cast<size_t>(self->slot_count) / CLUSTER * WARP, block_size, args);
}

} // namespace

tern_status tern_nbnxm_prune_cuda(tern_nbnxm *self)
{
    return launch(self, prune_kernel, PRUNE_BLOCK);
}

tern_status tern_nbnxm_compute_cuda(tern_nbnxm *self, uint32_t flags)
{
    const bool energy = flags & TERN_COMPUTE_ENERGY;
    const pair_constants &c = self->constants;
    const auto pick = c.degree == DEGREE_FLAT    ? pick_kernel<DEGREE_FLAT>
                      : c.degree == DEGREE_SHORT ? pick_kernel<DEGREE_SHORT>
                      : c.degree == DEGREE_LOW   ? pick_kernel<DEGREE_LOW>
                                                 : pick_kernel<DEGREE_HIGH>;
    TERN_TRY(launch(self, pick(c.lj_form, energy), PAIR_BLOCK));
    if (!nbnxm_corrects_exclusions(self, energy))
        return TERN_OK;
    return launch(self, energy ? excluded_kernel<true> : excluded_kernel<false>, PAIR_BLOCK);
}
