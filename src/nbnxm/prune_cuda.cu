// Pruning on the GPU. A warp takes a cluster's outer run, with four lanes to an entry and two of
// its atoms to a lane.
#include "nbnxm/pairs_cuda.cuh"

namespace
{

constexpr int PRUNE_BLOCK = 128;
constexpr int ENTRY_LANES = CLUSTER / 2;
constexpr int ROUND = WARP / ENTRY_LANES; // entries

struct PruneArgs {
    tern_slots slots;
    pair_list list;
    const cluster_bounds *bounds;
    float inner_radius2;
};

struct Candidates {
    uint32_t entry, prunable;
};

// Positions beyond the run repeat its last entry.
__device__ __forceinline__ Candidates load_candidates(const PruneArgs &a, cluster_run run,
                                                      int32_t position)
{
    const uint32_t at = run.start + min_int(position, run.outer_count - 1);
    return {__ldg(a.list.outer + at), __ldg(a.list.prunable + at)};
}

// As unsigned integers, negative floats are the largest and keep their order reversed. So this is
// the least value if that is negative, and three go into one instruction.
__device__ __forceinline__ float least_if_negative(const float (&v)[CLUSTER - 1])
{
    uint32_t bits = __float_as_uint(v[0]);
    TERN_UNROLL
    for (int i = 1; i < CLUSTER - 1; i += 2)
        bits = __vimax3_u32(bits, __float_as_uint(v[i]), __float_as_uint(v[i + 1]));
    return fminf(__uint_as_float(bits), 0.0f);
}

__device__ __forceinline__ float nearest_distance2(const tern_vec4 (&probes)[CLUSTER - 1],
                                                   tern_vec3 p)
{
    float gains[CLUSTER - 1];
    TERN_UNROLL
    for (int i = 0; i < CLUSTER - 1; i++)
        gains[i] =
            fmaf(probes[i].x, p.x, fmaf(probes[i].y, p.y, fmaf(probes[i].z, p.z, probes[i].w)));
    return fmaf(vec3_norm2(p), PRUNE_SLACK, least_if_negative(gains));
}

__global__ void __launch_bounds__(PRUNE_BLOCK, 7) prune_kernel(const __grid_constant__ PruneArgs a)
{
    __shared__ tern_vec4 shifts[SHIFT_COUNT];
    const int32_t cluster = uniform(warp_index()), atom = lane_index() % ENTRY_LANES * 2;
    int32_t position = lane_index() / ENTRY_LANES;
    const cluster_run run = a.list.runs[cluster];
    const tern_vec4 *own = a.slots.xq + cluster * CLUSTER;
    const tern_vec3 origin = vec3_of(own[0]);
    const tern_vec4 probe = prune_probe(own, lane_index() % CLUSTER, a.bounds[cluster].atom_count);
    load_shifts(a.slots, shifts);
    if (run.outer_count == 0)
        return;
    // The list is read two rounds ahead and its atoms one round ahead.
    Candidates next = load_candidates(a, run, position);
    Candidates after = load_candidates(a, run, position + ROUND);
    tern_vec4 probes[CLUSTER - 1], atoms[2];
    TERN_UNROLL
    for (int i = 1; i < CLUSTER; i++)
        probes[i - 1] = {__shfl_sync(WHOLE_WARP, probe.x, i), __shfl_sync(WHOLE_WARP, probe.y, i),
                         __shfl_sync(WHOLE_WARP, probe.z, i), __shfl_sync(WHOLE_WARP, probe.w, i)};
    const tern_vec4 *column = opaque(a.slots.xq + atom);
    const auto fetch = [&] {
        const tern_vec4 *first = column + (next.entry >> SHIFT_BITS) * size_t{CLUSTER};
        atoms[0] = load_vec4(first), atoms[1] = load_vec4(first + 1);
    };
    fetch();

    uint32_t *inner = opaque(a.list.inner + run_inner_start(run));
    const uint32_t before = opaque((1u << lane_index()) - 1u), bit = opaque(1u << atom);
    uint32_t count = run.head_count;
    for (int32_t done = 0; done < run.outer_count; done += ROUND, position += ROUND) {
        const Candidates now = next;
        const tern_vec3 shift = vec3_of(shifts[entry_shift(now.entry)]);
        const tern_vec3 p[2] = {vec3_sub(vec3_add(vec3_of(atoms[0]), shift), origin),
                                vec3_sub(vec3_add(vec3_of(atoms[1]), shift), origin)};
        next = after;
        fetch();
        after = load_candidates(a, run, position + 2 * ROUND);
        const uint32_t prunable = position < run.outer_count ? now.prunable : 0u;
        const bool first =
            nearest_distance2(probes, p[0]) < (prunable & bit ? a.inner_radius2 : -INFINITY);
        const bool second =
            nearest_distance2(probes, p[1]) < (prunable & 2 * bit ? a.inner_radius2 : -INFINITY);
        const uint32_t entry = entry_atom(now.entry, atom);
        const uint32_t firsts = __ballot_sync(WHOLE_WARP, first),
                       seconds = __ballot_sync(WHOLE_WARP, second);
        uint32_t *to = inner + (count + __popc(firsts & before) + __popc(seconds & before));
        if (first)
            *to = entry;
        if (second)
            to[first] = entry + entry_pack(1, 0);
        count += __popc(firsts) + __popc(seconds);
    }
    if (lane_index() == 0)
        a.list.runs[cluster].inner_count = static_cast<int32_t>(count);
}

} // namespace

// The blocks divide a cell's eight warps, so every warp has a cluster.
tern_status tern_nbnxm_prune_cuda(tern_nbnxm *self)
{
    const float radius = static_cast<float>(self->options.inner_radius);
    const PruneArgs args = {self->workspace->slots, self->list, self->grid.bounds, radius * radius};
    return cuda_launch(self->pool.ctx, prune_kernel,
                       static_cast<size_t>(self->slot_count) / CLUSTER * WARP, PRUNE_BLOCK, args);
}
