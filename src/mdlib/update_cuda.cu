// The update on the GPU. Four lanes take a star or a water, with an atom each, so that a warp's
// loads and stores lie close together. Each of the four solves the unit's constraints for itself.
#include "gpu_utils/kernel.cuh"
#include "mdlib/update_kernels.h"
#include "mdlib/vsites_kernels.h"

namespace
{

constexpr int UPDATE_BLOCK = 128;
constexpr int UNITS_PER_WARP = WARP / STAR_SIZE;
constexpr int SITE_LANE = 3; // of a water

__device__ __forceinline__ int corner()
{
    return lane_index() % STAR_SIZE;
}

template <typename T>
__device__ __forceinline__ T from_corner(T value, int k)
{
    return __shfl_sync(WHOLE_WARP, value, k, STAR_SIZE);
}

__device__ __forceinline__ tern_vec3 from_corner(tern_vec3 v, int k)
{
    return vec3(from_corner(v.x, k), from_corner(v.y, k), from_corner(v.z, k));
}

template <int Count, typename T>
__device__ __forceinline__ void share(T value, int first, T (&values)[Count])
{
    TERN_UNROLL
    for (int k = 0; k < Count; k++)
        values[k] = from_corner(value, first + k);
}

// Indexing by lane would put the array into local memory.
template <int Count>
__device__ __forceinline__ tern_vec3 own_vector(const tern_vec3 (&vectors)[Count])
{
    tern_vec3 own = vectors[0];
    TERN_UNROLL
    for (int k = 1; k < Count; k++) {
        const bool mine = corner() == k;
        own = vec3(mine ? vectors[k].x : own.x, mine ? vectors[k].y : own.y,
                   mine ? vectors[k].z : own.z);
    }
    return own;
}

// The force on a water's atom with its share of the site's, rounded as spread_site() rounds.
__device__ __forceinline__ tern_vec3 force_with_site(const update_args &a, water_site site,
                                                     int32_t slot)
{
    float f[3];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const tern_sum own = a.slots.force[axis * static_cast<size_t>(a.slots.capacity) + slot];
        const float whole = from_corner(fixed_to_float(own), SITE_LANE);
        const float first = whole * site.weights[0], second = whole * site.weights[1];
        const float part = corner() == 0 ? whole - first - second : corner() == 1 ? first : second;
        f[axis] = fixed_to_float(site.atom < 0 ? own : own + fixed_from_float(part));
    }
    return vec3(f[0], f[1], f[2]);
}

__device__ __forceinline__ void place_water_site(const update_args &a, const tern_lattice &lattice,
                                                 water_site site, const atom_step &step,
                                                 tern_vec3 x, bool active)
{
    tern_vec3 atoms[3];
    share(x, 0, atoms);
    if (!active || corner() != SITE_LANE || site.atom < 0)
        return;
    const tern_vec3 offset =
        vec3_add_scaled(vec3_scale(lattice_between(&lattice, atoms[1], atoms[0]), site.weights[0]),
                        lattice_between(&lattice, atoms[2], atoms[0]), site.weights[1]);
    slots_clear_force(&a.slots, step.place.slot);
    place_site(&a.slots, &lattice, step.place, step.x, vec3_add(atoms[0], offset), &a.x[site.atom],
               &a.v[site.atom], a.inverse_step);
}

// Lanes beyond the last unit repeat it and store nothing.
template <bool General>
__device__ __forceinline__ void update_water_atom(const update_args &a, int32_t index, double *sums)
{
    const bool active = index < a.water_count;
    index = min_int(index, a.water_count - 1);
    const water_unit unit = a.waters.units[index];
    const water_site site = a.water_sites ? a.water_sites[index] : water_site{-1, {}};
    const int k = corner();
    const int32_t atom = k == 1                             ? unit.atoms[1]
                         : k == 2                           ? unit.atoms[2]
                         : k == SITE_LANE && site.atom >= 0 ? site.atom
                                                            : unit.atoms[0];
    const tern_lattice lattice = lattice_load(a.lattice);
    const water_shape shape = a.waters.shapes[unit.shape];
    atom_step step = step_load(&a, atom, General);
    const bool stirred = General && a.noise.friction;
    const tern_vec3 normal =
        stirred ? random_normal_vector(noise_stream(&a), static_cast<uint32_t>(atom)) : vec3_zero();
    step_kick(&a, atom, &step,
              a.water_sites ? force_with_site(a, site, step.place.slot)
                            : step_force(&a, atom, &step));
    tern_vec3 bonds[2], moves[3], corrections[3];
    share(lattice_between(&lattice, step.x, from_corner(step.x, 0)), 1, bonds);
    bool solved = true;
#pragma unroll 1
    for (int round = 0; round <= stirred; round++) {
        if (round > 0)
            step_stir(&a, atom, &step, own_vector(corrections), normal);
        share(step_move(&a, &step), 0, moves);
        solved &= settle_solve(&shape, bonds, moves, corrections);
        if (!sums || round > 0)
            continue;
        const bool frozen = General && (from_corner(step.frozen, 0) & from_corner(step.frozen, 1) &
                                        from_corner(step.frozen, 2)) == FROZEN_WHOLLY;
        if (active && k == 0 && !frozen)
            settle_add_virial(&shape, bonds, corrections, a.inverse_step, sums);
    }
    if (active && !solved)
        fault_raise(a.rule.faults, FAULT_CONSTRAINT);
    tern_vec3 x = step.x;
    if (active && k != SITE_LANE)
        x = step_end(&a, atom, &step, own_vector(corrections), false);
    if (a.water_sites)
        place_water_site(a, lattice, site, step, x, active);
}

template <bool General>
__device__ __forceinline__ void update_star_atom(const update_args &a, int32_t index, double *sums)
{
    const star_unit *place = &a.stars[min_int(index, a.star_count - 1)], unit = *place;
    const int k = corner();
    const int32_t atom = place->atoms[k];
    const bool active = index < a.star_count && k < unit.size;
    const constraint_goal goal = {a.goal.iterations, General ? a.goal.tolerance : 0.0f, false};
    const tern_lattice lattice = lattice_load(a.lattice);
    atom_step step = step_begin(&a, atom, General);
    const bool stirred = General && a.noise.friction;
    const tern_vec3 normal =
        stirred ? random_normal_vector(noise_stream(&a), static_cast<uint32_t>(atom)) : vec3_zero();
    const tern_vec3 bond = lattice_between(&lattice, step.x, from_corner(step.x, 0));
    tern_vec3 bonds[MAX_SATELLITES], moves[STAR_SIZE], corrections[STAR_SIZE];
    float inverse_masses[STAR_SIZE];
    share(bond, 1, bonds);
    share(step.inverse_mass, 0, inverse_masses);
    bool solved = true;
#pragma unroll 1
    for (int round = 0; round <= stirred; round++) {
        if (round > 0)
            step_stir(&a, atom, &step, own_vector(corrections), normal);
        __syncwarp(); // a tolerance takes each star its own number of passes
        share(step_move(&a, &step), 0, moves);
        solved &= star_solve(unit.lengths, inverse_masses, goal, bonds, moves, corrections);
        if (sums && round == 0 && active && k > 0)
            satellite_add_sums(&a, &step, bond, place->lengths[k - 1],
                               vec3_sub(step_move(&a, &step), moves[0]), own_vector(corrections),
                               corrections[0], sums);
    }
    if (active && !solved)
        fault_raise(a.rule.faults, FAULT_CONSTRAINT);
    if (active)
        step_end(&a, atom, &step, own_vector(corrections), false);
}

__host__ __device__ int32_t warps_for(int32_t units)
{
    return (units + UNITS_PER_WARP - 1) / UNITS_PER_WARP;
}

// Whole warps take the stars, then the waters, then the single atoms.
template <bool General, bool Sums>
__global__ void __launch_bounds__(UPDATE_BLOCK)
    update_kernel(const __grid_constant__ update_args a, int32_t single_count)
{
    const int32_t water_warp = warp_index() - warps_for(a.star_count);
    const int32_t single = (water_warp - warps_for(a.water_count)) * WARP + lane_index();
    const int32_t unit = lane_index() / STAR_SIZE;
    double totals[CONSTRAINT_SUMS] = {}, *sums = Sums ? totals : nullptr;
    if (water_warp < 0)
        update_star_atom<General>(a, warp_index() * UNITS_PER_WARP + unit, sums);
    else if (single < 0)
        update_water_atom<General>(a, water_warp * UNITS_PER_WARP + unit, sums);
    else if (single < single_count)
        update_single(&a, a.first_single + single, General);
    if (Sums)
        block_add_sums<UPDATE_BLOCK>(
            totals, [&](int i) { return a.sums + i; }, a.rule.faults);
}

} // namespace

tern_status tern_update_cuda(tern_context *ctx, const update_args *args, int32_t count)
{
    const int32_t singles = count - args->star_count - args->water_count;
    const size_t warps = warps_for(args->star_count) + warps_for(args->water_count);
    const auto plain = args->sums ? update_kernel<false, true> : update_kernel<false, false>;
    const auto general = args->sums ? update_kernel<true, true> : update_kernel<true, false>;
    return cuda_launch(ctx, update_is_general(args) ? general : plain, warps * WARP + singles,
                       UPDATE_BLOCK, *args, singles);
}
