// The host never learns how many pairs there are. It sorts the whole capacity, whose spare places
// get a key beyond all bricks.
#include <algorithm>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "density/bricks.h"
#include "gpu_utils/cuda.cuh"

constexpr int BLOCK = 256;

// A warp lists an atom. Each thread also clears a range and a spare place.
static __global__ void list_pairs_kernel(const __grid_constant__ brick_lists l)
{
    const int64_t thread = static_cast<int64_t>(blockIdx.x) * BLOCK + threadIdx.x;
    const int64_t total = l.starts[l.atom_count];
    const bool fits = total <= l.capacity;
    if (thread < brick_total(&l))
        l.ranges[thread] = pair_range{0, 0};
    if (thread < l.capacity && (thread >= total || !fits))
        l.keys[0][thread] = static_cast<uint32_t>(brick_total(&l));
    if (thread == 0 && !fits)
        fault_raise(l.faults, FAULT_BRICKS);
    const int32_t atom = warp_index();
    if (atom >= l.atom_count || !fits)
        return;
    const point_box box = l.boxes[atom];
    const int32_t start = static_cast<int32_t>(l.starts[atom]);
    const int32_t count = static_cast<int32_t>(l.counts[atom]);
    for (int32_t k = lane_index(); k < count; k += WARP) {
        uint32_t key = 0, pair = static_cast<uint32_t>(atom);
        int32_t rest = k, stride = 1;
        TERN_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const int32_t along = bricks_along(&l, axis, &box);
            const int32_t brick = unwrapped_brick(&l, axis, box.low[axis]) + rest % along;
            key += static_cast<uint32_t>(brick % l.bricks[axis] * stride);
            pair |= static_cast<uint32_t>(brick / l.bricks[axis]) << (IMAGE_SHIFT + 2 * axis);
            rest /= along, stride *= l.bricks[axis];
        }
        l.keys[0][start + k] = key, l.pairs[0][start + k] = pair;
    }
}

static __global__ void find_ranges_kernel(const __grid_constant__ brick_lists l)
{
    const int32_t k = thread_index();
    const uint32_t *keys = l.keys[1];
    if (k >= l.capacity || keys[k] >= static_cast<uint32_t>(brick_total(&l)))
        return;
    if (k == 0 || keys[k - 1] != keys[k])
        l.ranges[keys[k]].begin = k;
    if (k + 1 == l.capacity || keys[k + 1] != keys[k])
        l.ranges[keys[k]].end = k + 1;
}

// Without scratch memory, both only give the size that they need.
static tern_status scan(tern_context *ctx, const brick_lists *l, void *scratch, size_t *size)
{
    CUDA_TRY(ctx, cub::DeviceScan::ExclusiveSum(scratch, *size, l->counts, l->starts,
                                                l->atom_count + 1, cuda_stream(ctx)));
    return TERN_OK;
}

static tern_status sort(tern_context *ctx, const brick_lists *l, void *scratch, size_t *size)
{
    const int bits = 32 - __builtin_clz(static_cast<unsigned>(brick_total(l)));
    CUDA_TRY(ctx,
             cub::DeviceRadixSort::SortPairs(scratch, *size, l->keys[0], l->keys[1], l->pairs[0],
                                             l->pairs[1], l->capacity, 0, bits, cuda_stream(ctx)));
    return TERN_OK;
}

tern_status tern_bricks_measure_cuda(tern_context *ctx, brick_lists *l)
{
    size_t for_scan = 0, for_sort = 0;
    TERN_TRY(cuda_enter(ctx));
    TERN_TRY(scan(ctx, l, nullptr, &for_scan));
    TERN_TRY(sort(ctx, l, nullptr, &for_sort));
    l->scratch_size = std::max(for_scan, for_sort);
    return TERN_OK;
}

tern_status tern_bricks_sort_cuda(tern_context *ctx, const brick_lists *l)
{
    const size_t threads = std::max(static_cast<size_t>(std::max(l->capacity, brick_total(l))),
                                    static_cast<size_t>(l->atom_count) * WARP);
    size_t size = l->scratch_size;
    TERN_TRY(cuda_enter(ctx));
    TERN_TRY(scan(ctx, l, l->scratch, &size));
    TERN_TRY(cuda_launch(ctx, list_pairs_kernel, threads, BLOCK, *l));
    TERN_TRY(sort(ctx, l, l->scratch, &size));
    return cuda_launch(ctx, find_ranges_kernel, static_cast<size_t>(l->capacity), BLOCK, *l);
}
