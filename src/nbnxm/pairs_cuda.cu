// Pair forces on the GPU.
//
// A warp takes one cluster, and holds its eight atoms in registers. Every lane
// takes one listed atom per round, so that atom's force needs no reduction. Floats are summed in a
// fixed order within the warp and in fixed point beyond it.
#include "nbnxm/pairs_cuda.cuh"

#include "nbnxm/pair_scalar.h"

namespace
{

constexpr int PAIR_BLOCK = 64;

enum { FORCES, VIRIAL, ENERGIES }; // what a kernel gives

// The usual case of LJ_SWITCHED.
constexpr int LJ_BRIEFLY_SWITCHED = -1;

struct PairArgs {
    tern_slots slots;
    tern_sum *planes[3]; // of the forces
    pair_list list;
    const cluster_bounds *bounds;
    const int32_t *slot_type;
    lj_table lj;
    pair_constants constants;
};

struct Listed {
    uint32_t entry;
    tern_vec4 xq;
    int32_t type;
};

// Reads a lane's share of a run: the list two rounds ahead, and its atoms one. Lanes beyond the end
// repeat the last entry.
class RunReader
{
public:
    __device__ __forceinline__ RunReader(const PairArgs &args, cluster_run run)
        : a(args), inner(opaque(args.list.inner + run_inner_start(run))), last(run.inner_count - 1)
    {
        ahead.entry = entry_at(lane_index());
        entry_after = entry_at(lane_index() + WARP);
        fetch();
    }

    __device__ __forceinline__ const Listed &peek() const
    {
        return ahead;
    }

    // The caller must be done with what it has peeked at.
    __device__ __forceinline__ void advance(int32_t position)
    {
        ahead.entry = entry_after;
        fetch();
        entry_after = entry_at(position + 2 * WARP);
    }

private:
    __device__ __forceinline__ uint32_t entry_at(int32_t position) const
    {
        return __ldg(inner + static_cast<uint32_t>(min_int(position, last)));
    }

    __device__ __forceinline__ void fetch()
    {
        ahead.xq = load_atom(a.slots, ahead.entry >> SHIFT_BITS);
        ahead.type = __ldg(a.slot_type + (ahead.entry >> SHIFT_BITS));
    }

    const PairArgs &a;
    const uint32_t *inner;
    const int32_t last;
    Listed ahead;
    uint32_t entry_after;
};

// Adds force d to both sums if r2 is below the limit. Predicates save the selection of a zero.
__device__ __forceinline__ void add_within(float r2, float limit, float force, const float *d,
                                           tern_vec3 &f, float *pull)
{
    asm("{ .reg .pred within; setp.lt.f32 within, %10, %11;"
        "@within fma.rn.f32 %0, %6, %7, %0; @within fma.rn.f32 %3, %6, %7, %3;"
        "@within fma.rn.f32 %1, %6, %8, %1; @within fma.rn.f32 %4, %6, %8, %4;"
        "@within fma.rn.f32 %2, %6, %9, %2; @within fma.rn.f32 %5, %6, %9, %5; }"
        : "+f"(f.x), "+f"(f.y), "+f"(f.z), "+f"(pull[0]), "+f"(pull[1]), "+f"(pull[2])
        : "f"(force), "f"(d[0]), "f"(d[1]), "f"(d[2]), "f"(r2), "f"(limit));
}

template <int Degree, int Form, int Out>
class ClusterForces
{
public:
    __device__ __forceinline__ ClusterForces(const PairArgs &args, const tern_vec4 *shifts,
                                             int32_t cluster, cluster_run run, float *tally)
        : a(args), shifts(shifts), reader(args, run), count(run.inner_count), next(lane_index()),
          tally(tally)
    {
        TERN_UNROLL
        for (int i = 0; i < CLUSTER; i++) {
            const tern_vec4 xq = load_atom(a.slots, cluster * CLUSTER + i);
            own[i] = {uniform(xq.x), uniform(xq.y), uniform(xq.z), uniform(xq.w)};
            row[i] = uniform(__ldg(a.slot_type + cluster * CLUSTER + i) * a.lj.stride);
        }
    }

    // Goes on through the list to `end`. Only the first LjCount atoms have Lennard-Jones.
    template <int LjCount, bool Masked>
    __device__ __forceinline__ void walk(int32_t end, const uint8_t *masks)
    {
        for (; next - lane_index() < end; next += WARP) {
            const uint32_t mask = Masked && next < end ? masks[next] : 0u;
            const Listed listed = reader.peek();
            const uint32_t slot = listed.entry >> SHIFT_BITS;
            tern_vec4 j =
                vec4(vec3_add(vec3_of(listed.xq), vec3_of(shifts[entry_shift(listed.entry)])),
                     listed.xq.w * a.constants.prefactor);
            j.x = next < count ? j.x : -FAR_AWAY;
            reader.advance(next);
            tern_vec3 f = vec3_zero();
            TERN_UNROLL
            for (int i = 0; i < CLUSTER; i++)
                interact(i, i < LjCount, Masked && (mask >> i & 1u), j, listed.type, f);
            if (next < count) {
                fixed_add_atomic(a.planes[0] + slot, fixed_from_float(f.x));
                fixed_add_atomic(a.planes[1] + slot, fixed_from_float(f.y));
                fixed_add_atomic(a.planes[2] + slot, fixed_from_float(f.z));
            }
            if (Out != FORCES)
                add_moment(vec3_of(j), f);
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
        const tern_vec3 f =
            vec3(-warp_sum<4>(pull[0]), -warp_sum<4>(pull[1]), -warp_sum<4>(pull[2]));
        const int32_t axis = lane_index() % 4, slot = cluster * CLUSTER + lane_index() / 4;
        if (axis < 3)
            fixed_add_atomic(a.slots.force + (axis * a.slots.capacity + slot),
                             fixed_from_float(axis == 0   ? f.x
                                              : axis == 1 ? f.y
                                                          : f.z));
        if (Out != FORCES && axis == 0)
            add_moment(vec3_of(load_atom(a.slots, slot)), f);
    }

private:
    // The forces add up to zero, so the virial may count positions from the cluster's first atom.
    __device__ __forceinline__ void add_moment(tern_vec3 position, tern_vec3 f)
    {
        const tern_vec3 r = vec3_sub(position, vec3_of(own[0]));
        tally[TERN_XX] = fmaf(r.x, f.x, tally[TERN_XX]);
        tally[TERN_YY] = fmaf(r.y, f.y, tally[TERN_YY]);
        tally[TERN_ZZ] = fmaf(r.z, f.z, tally[TERN_ZZ]);
        tally[TERN_XY] = fmaf(r.x, f.y, tally[TERN_XY]);
        tally[TERN_XZ] = fmaf(r.x, f.z, tally[TERN_XZ]);
        tally[TERN_YZ] = fmaf(r.y, f.z, tally[TERN_YZ]);
    }

    __device__ __forceinline__ void interact(int i, bool has_lj, bool skip, tern_vec4 j,
                                             uint32_t type, tern_vec3 &f)
    {
        const pair_constants *c = &a.constants;
        const float d[3] = {j.x - own[i].x, j.y - own[i].y, j.z - own[i].z};
        const float r2 = pair_distance2(d[0], d[1], d[2], c->least_distance2),
                    inv_r = inverse_sqrt(r2), qq = j.w * own[i].w;
        const float limit = skip ? 0.0f : c->cutoff2;
        float smooth, lj_energy = 0.0f;
        pair_polynomial(c->centre, c->force, Degree, 1, &r2, &smooth);
        float force = pair_coulomb_force(inv_r, smooth, qq);
        if (has_lj) {
            const lj_pair *place = a.lj.pairs + (row[i] + type);
            const float2 lj = __ldg(reinterpret_cast<const float2 *>(place));
            if (Form == LJ_GENERAL) {
                const float c6_mesh =
                    c->has_lj_mesh ? __ldg(a.lj.c6_mesh + (place - a.lj.pairs)) : 0.0f;
                const pair_terms terms = pair_general_lj(c, r2, inv_r, lj.x, lj.y, c6_mesh);
                force += terms.force, lj_energy = terms.energy;
            } else {
                force =
                    Form == LJ_BRIEFLY_SWITCHED
                        ? pair_add_brief_switch(c, r2, inv_r, lj.x, lj.y, force)
                        : pair_add_lj_force(c, Form == LJ_SWITCHED, r2, inv_r, lj.x, lj.y, force);
                lj_energy = pair_lj_energy(c, Form != LJ_PLAIN, r2, inv_r, lj.x, lj.y);
            }
        }
        add_within(r2, limit, force, d, f, &pull[3 * i]);
        if constexpr (Out == ENERGIES) {
            const float energy = pair_coulomb_energy(c, Degree, r2, inv_r, qq);
            tally[TALLY_FIRST] += r2 < limit ? energy : 0.0f;
            tally[TALLY_SECOND] += r2 < limit ? lj_energy : 0.0f;
        }
    }

    const PairArgs &a;
    const tern_vec4 *shifts;
    RunReader reader;
    const int32_t count;
    int32_t next;
    tern_vec4 own[CLUSTER];
    uint32_t row[CLUSTER];
    float pull[3 * CLUSTER] = {}; // the forces that the cluster's atoms exert
    float *tally;
};

// `Warps` of it fit on a multiprocessor.
template <int Degree, int Form, int Out, int Warps = 16>
__global__ void __launch_bounds__(PAIR_BLOCK, Warps *WARP / PAIR_BLOCK)
    pair_kernel(const __grid_constant__ PairArgs a)
{
    __shared__ tern_vec4 shifts[SHIFT_COUNT];
    const int32_t cluster = uniform(warp_index());
    const cluster_run run = a.list.runs[cluster];
    const int32_t lj_count = a.bounds[cluster].lj_count;
    load_shifts(a.slots, shifts);
    float tally[Out == ENERGIES ? TALLY_SIZE : TALLY_FIRST] = {};
    if (run.inner_count > 0) {
        ClusterForces<Degree, Form, Out> forces(a, shifts, cluster, run, tally);
        forces.template walk<CLUSTER, true>(run.head_count, a.list.masks + run_inner_start(run));
        if (Out != ENERGIES && lj_count <= 3)
            forces.template walk<3, false>(run.inner_count, nullptr);
        else if (Out != ENERGIES && lj_count <= 5)
            forces.template walk<5, false>(run.inner_count, nullptr);
        else
            forces.template walk<CLUSTER, false>(run.inner_count, nullptr);
        forces.finish(cluster);
    }
    if constexpr (Out != FORCES) {
        TERN_UNROLL
        for (int k = 0; k < TERN_COMPONENTS; k++)
            tally[k] *= -0.5f;
        block_add_sums<PAIR_BLOCK>(
            tally,
            [&](int i) { return tally_target(a.slots.sums, i, TERN_TERM_COULOMB, TERN_TERM_LJ); },
            a.slots.faults);
    }
}

using Kernel = void (*)(PairArgs);

// The rarer models have no kernel for the virial alone.
template <int Degree, int Form>
Kernel pick_output(int output)
{
    constexpr int virial = Degree <= DEGREE_SHORT ? VIRIAL : ENERGIES;
    return output == FORCES   ? pair_kernel<Degree, Form, FORCES>
           : output == VIRIAL ? pair_kernel<Degree, Form, virial>
                              : pair_kernel<Degree, Form, ENERGIES>;
}

template <int Degree>
Kernel pick_form(const pair_constants &c, int output)
{
    if (c.lj_form == LJ_PLAIN)
        return pick_output<Degree, LJ_PLAIN>(output);
    if constexpr (Degree <= DEGREE_SHORT)
        if (c.lj_cutoff2 == c.cutoff2 && sqrtf(c.cutoff2) - c.lj_switch < 0.99f)
            return pick_output<Degree, LJ_BRIEFLY_SWITCHED>(output);
    return pick_output<Degree, LJ_SWITCHED>(output);
}

// The lightest kernel gains from more warps with fewer registers, unless all of them would then
// start at once and keep the mesh's kernels waiting to the end.
Kernel pick_kernel(const pair_constants &c, int output, int32_t warps_per_processor)
{
    constexpr int MANY = 24;
    if (c.lj_form == LJ_GENERAL)
        return pick_output<DEGREE_HIGH, LJ_GENERAL>(output);
    if (c.degree == DEGREE_SHORT && c.lj_form == LJ_PLAIN && output == FORCES &&
        warps_per_processor > 3 * MANY / 2)
        return pair_kernel<DEGREE_SHORT, LJ_PLAIN, FORCES, MANY>;
    const auto pick = c.degree == DEGREE_FLAT    ? pick_form<DEGREE_FLAT>
                      : c.degree == DEGREE_SHORT ? pick_form<DEGREE_SHORT>
                      : c.degree == DEGREE_LOW   ? pick_form<DEGREE_LOW>
                                                 : pick_form<DEGREE_HIGH>;
    return pick(c, output);
}

} // namespace

// The blocks divide a cell's eight warps, so every warp has a cluster.
tern_status tern_nbnxm_pairs_cuda(tern_nbnxm *self, uint32_t flags)
{
    tern_context *ctx = self->pool.ctx;
    const int output = !(flags & TERN_COMPUTE_ENERGY)     ? FORCES
                       : flags & TERN_COMPUTE_VIRIAL_ONLY ? VIRIAL
                                                          : ENERGIES;
    const tern_slots &slots = self->workspace->slots;
    const size_t plane = slots.capacity;
    const int32_t clusters = self->slot_count / CLUSTER;
    const PairArgs args = {slots,
                           {slots.force, slots.force + plane, slots.force + 2 * plane},
                           self->list,
                           self->grid.bounds,
                           self->grid.slot_type,
                           self->lj,
                           self->constants};
    const Kernel kernel =
        pick_kernel(self->constants, output, clusters / ctx->info.processor_count);
    return cuda_launch(ctx, kernel, static_cast<size_t>(clusters) * WARP, PAIR_BLOCK, args);
}
