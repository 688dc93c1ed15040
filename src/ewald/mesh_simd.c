/* Spreading and gathering on the CPU. This file is compiled once per instruction set.
 *
 * Each thread owns a slab of the mesh and takes the atoms in one order, so the thread count changes
 * no bits. */
#include "core/simd.h"

#include "ewald/cpu_state.h"

/* An atom's loads would stall on its neighbour's stores, so this many cells take turns. */
enum { TURNS = 4, GROUP = TURNS * CELL_SLOTS };
enum { CELL_VECTORS = CELL_SLOTS / SIMD_WIDTH, PATCH_VECTORS = MAX_PATCH / SIMD_WIDTH };

/* What the kernels read all the time, where no store can change it. */
typedef struct mesh_shape {
    tern_triangular inverse;
    int32_t size[3];
    int32_t strip_size;
} mesh_shape;

/* Where the atoms of one vector lie, as mesh_locate() has it. */
typedef struct places {
    lanes t[3], charge;
    int_lanes plane, offset; /* of the first patch */
} places;

static mesh_shape shape_of(const mesh_task *task)
{
    const int32_t *size = task->pme->options.mesh;
    return (mesh_shape){task->pme->sources.lattice->inverse,
                        {size[0], size[1], size[2]},
                        (int32_t)task->state->strip_size};
}

/* Slots without charge, which may be far away, count as at the origin. */
TERN_INLINE places locate(const mesh_shape *shape, const tern_vec4 *xq, int order)
{
    const tern_triangular *m = &shape->inverse;
    lanes v[4];
    lanes_from_rows(&xq->x, 4, v);
    const lanes fractions[3] = {v[0] * m->xx + v[1] * m->yx + v[2] * m->zx,
                                v[1] * m->yy + v[2] * m->zy, v[2] * m->zz};
    places p = {.charge = v[3]};
    int_lanes base[3];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const lanes s = lanes_if_below(lanes_min(v[3], -v[3]), 0.0f, fractions[axis]);
        const lanes u = (s - lanes_round(s - 0.5f)) * (float)shape->size[axis];
        const lanes last = lanes_splat((float)(shape->size[axis] - 1));
        base[axis] =
            __builtin_convertvector(lanes_min(lanes_max(u, lanes_splat(0.0f)), last), int_lanes);
        p.t[axis] = u - __builtin_convertvector(base[axis], lanes);
    }
    p.plane = base[0];
    p.offset = base[2] * shape->strip_size + base[1] * order;
    return p;
}

/* Each stage takes a whole cell, because one vector's chain of instructions would leave the
 * processor waiting. Returns whether the cell has a charge. */
static bool locate_cell(const mesh_shape *shape, const tern_vec4 *xq, int order, places *restrict p)
{
    uint32_t charged = 0;
    for (size_t v = 0; v < CELL_VECTORS; v++) {
        p[v] = locate(shape, xq + v * SIMD_WIDTH, order);
        charged |= lanes_below(lanes_min(p[v].charge, -p[v].charge), 0.0f);
    }
    return charged != 0;
}

/* The weights and slopes of all points of an axis, for an atom in each lane. */
TERN_INLINE void weigh(const pme_window *window, int order, lanes t, lanes *weights, lanes *slopes)
{
    TERN_UNROLL
    for (int k = 0; k < order; k++) {
        lanes weight = lanes_splat(window->coefficients[window_degree(order)][k]), slope = weight;
        TERN_UNROLL
        for (int p = window_degree(order) - 1; p >= 0; p--) {
            weight = lanes_fma(weight, t, lanes_splat(window->coefficients[p][k]));
            slope = p > 0 ? lanes_fma(slope, t, weight) : slope;
        }
        weights[k] = weight, slopes[k] = slope;
    }
}

/* The weights along y (0) or z (1) for one atom, with an element of its patch in each lane. */
TERN_INLINE lanes weigh_patch(const cpu_state *state, int order, int axis, int first, float t)
{
    if (axis == 1 && SIMD_WIDTH % order == 0)
        first = 0;
    lanes weight = lanes_load(&state->patch[axis][window_degree(order)][first]);
    TERN_UNROLL
    for (int p = window_degree(order) - 1; p >= 0; p--)
        weight = lanes_fma(weight, lanes_splat(t), lanes_load(&state->patch[axis][p][first]));
    return weight;
}

static int plane_bit(int32_t plane, int32_t planes)
{
    return planes <= 64 ? plane : plane * 64 / planes;
}

/* The planes from the cell's least to its greatest, counted round from its first atom's. */
static uint64_t cell_reach(const mesh_shape *shape, const tern_vec4 *xq)
{
    const int32_t planes = shape->size[0];
    int32_t bases[CELL_SLOTS], low = planes, high = -planes, first = 0;
    for (int i = 0; i < CELL_SLOTS; i += SIMD_WIDTH) {
        const places p = locate(shape, xq + i, 1);
        const int_lanes base = p.plane | (p.charge == 0.0f);
        memcpy(bases + i, &base, sizeof base);
    }
    while (first < CELL_SLOTS && bases[first] < 0)
        first++;
    if (first == CELL_SLOTS)
        return 0;
    const int32_t origin = bases[first];
    for (int i = 0; i < CELL_SLOTS; i++) {
        int32_t step = bases[i] < 0 ? 0 : bases[i] - origin;
        step += (2 * step < -planes ? planes : 0) - (2 * step > planes ? planes : 0);
        low = min_int(low, step), high = max_int(high, step);
    }
    if (2 * (high - low) > planes)
        return UINT64_MAX;
    const int32_t least = mesh_wrap(mesh_wrap(origin + low + planes, planes), planes);
    const int32_t greatest = mesh_wrap(origin + high, planes);
    const uint64_t from = UINT64_MAX << plane_bit(least, planes),
                   to = UINT64_MAX >> (63 - plane_bit(greatest, planes));
    return least <= greatest ? from & to : from | to;
}

void SIMD_NAME(tern_find_reach)(const mesh_task *task)
{
    const mesh_shape shape = shape_of(task);
    for (int32_t cell = task->begin; cell < task->end; cell++)
        task->state->reach[cell] =
            cell_reach(&shape, task->pme->sources.xq + (size_t)cell * CELL_SLOTS);
}

/* The atoms of a few cells, ready to be spread. */
typedef struct group {
    float x[MAX_ORDER][GROUP]; /* the weights, times the charge */
    float t[2][GROUP];
    int32_t plane[GROUP], offset[GROUP];
} group;

/* Returns a bit for each atom that reaches the task's planes. */
TERN_INLINE uint64_t load_cell(const mesh_task *task, const mesh_shape *shape, int32_t cell,
                               group *g, int32_t at, int order)
{
    const int32_t first = task->begin - order + 1, end = task->end;
    uint64_t wanted = 0;
    places all[CELL_VECTORS];
    (void)locate_cell(shape, task->pme->sources.xq + (size_t)cell * CELL_SLOTS, order, all);
    for (int v = 0; v < CELL_VECTORS; v++, at += SIMD_WIDTH) {
        const places p = all[v];
        const int_lanes reaches =
            ((p.plane >= first) & (p.plane < end)) | (p.plane >= first + shape->size[0]);
        wanted |= (uint64_t)lanes_below(
                      __builtin_convertvector(reaches & (p.charge != 0.0f), lanes), 0.0f)
                  << v * SIMD_WIDTH;
        lanes weights[MAX_ORDER], unused[MAX_ORDER];
        weigh(&task->pme->window, order, p.t[0], weights, unused);
        TERN_UNROLL
        for (int k = 0; k < order; k++)
            lanes_store(&g->x[k][at], weights[k] * p.charge);
        lanes_store(&g->t[0][at], p.t[1]);
        lanes_store(&g->t[1][at], p.t[2]);
        memcpy(&g->plane[at], &p.plane, sizeof p.plane);
        memcpy(&g->offset[at], &p.offset, sizeof p.offset);
    }
    return wanted;
}

TERN_INLINE void find_patches(const group *g, size_t atom, float *const *planes, int order,
                              float **patches)
{
    TERN_UNROLL
    for (int i = 0; i < order; i++)
        patches[i] = planes[(size_t)g->plane[atom] + i] + g->offset[atom];
}

TERN_INLINE void spread_atom(const cpu_state *state, const group *g, size_t atom,
                             float *const *patches, int order)
{
    lanes patch[PATCH_VECTORS];
    TERN_UNROLL
    for (int at = 0; at < order * order; at += SIMD_WIDTH)
        patch[at / SIMD_WIDTH] = weigh_patch(state, order, 0, at, g->t[0][atom]) *
                                 weigh_patch(state, order, 1, at, g->t[1][atom]);
    for (int i = 0; i < order; i++) {
        float *points = patches[i];
        const lanes weight = lanes_splat(g->x[i][atom]);
        TERN_UNROLL
        for (int at = 0; at < order * order; at += SIMD_WIDTH)
            lanes_store(points + at,
                        lanes_fma(patch[at / SIMD_WIDTH], weight, lanes_load(points + at)));
    }
}

/* An atom's addresses are found a turn early: a processor that does not speculate on stores would
 * hold up every load until it knew them. */
TERN_INLINE void spread_group(const cpu_state *state, const group *g, uint64_t *atoms,
                              float *const *planes, int order)
{
    uint32_t list[GROUP + 1];
    size_t count = 0;
    for (uint32_t i = 0; i < CELL_SLOTS; i++) {
        TERN_UNROLL
        for (uint32_t k = 0; k < TURNS; k++) {
            list[count] = k * CELL_SLOTS + i;
            count += atoms[k] & 1;
            atoms[k] >>= 1;
        }
    }
    list[count] = list[0];
    float *next[MAX_ORDER];
    find_patches(g, list[0], planes, order, next);
    for (size_t i = 0; i < count; i++) {
        float *patches[MAX_ORDER];
        TERN_UNROLL
        for (int k = 0; k < order; k++)
            patches[k] = next[k];
        find_patches(g, list[i + 1], planes, order, next);
        spread_atom(state, g, list[i], patches, order);
    }
}

TERN_INLINE void spread_slab(const mesh_task *task, float *const *planes, int order)
{
    const mesh_shape shape = shape_of(task);
    const cpu_state state = *task->state;
    const int32_t cells = task->pme->sources.count / CELL_SLOTS;
    uint64_t wanted = 0;
    for (int32_t base = task->begin - order + 1; base < task->end; base++)
        wanted |= (uint64_t)1 << plane_bit(base < 0 ? base + shape.size[0] : base, shape.size[0]);
    for (int32_t first = 0; first < cells; first += TURNS) {
        _Alignas(lanes) group g;
        uint64_t atoms[TURNS] = {0}, any = 0;
        for (int32_t k = 0; k < min_int(cells - first, TURNS); k++)
            if (state.reach[first + k] & wanted)
                any |= atoms[k] = load_cell(task, &shape, first + k, &g, k * CELL_SLOTS, order);
        if (any)
            spread_group(&state, &g, atoms, planes, order);
    }
}

/* Lists the planes, and the first ones again. Those outside a range become `other`. */
static void list_planes(const mesh_task *task, int32_t begin, int32_t end, float *other,
                        float **planes)
{
    const int32_t count = task->pme->options.mesh[0];
    for (int32_t i = 0; i < count + task->pme->options.order; i++) {
        const int32_t x = mesh_wrap(i, count);
        planes[i] = x >= begin && x < end
                        ? task->state->strips + (size_t)x * task->state->plane_size
                        : other;
    }
}

void SIMD_NAME(tern_spread)(const mesh_task *task)
{
    float *planes[MAX_MESH + MAX_ORDER];
    list_planes(task, task->begin, task->end, task->scratch + 2 * task->state->buffer_size, planes);
    memset(task->state->strips + (size_t)task->begin * task->state->plane_size, 0,
           (size_t)(task->end - task->begin) * task->state->plane_size * sizeof(float));
    WITH_ORDER(task->pme->options.order, spread_slab, task, planes);
}

/* In floats. */
TERN_INLINE size_t patch_pitch(int order)
{
    return (size_t)(order * order + SIMD_WIDTH - 1) / SIMD_WIDTH * SIMD_WIDTH;
}

/* Per atom, sums its patches of the potential with the weights and with the slopes along x. */
TERN_INLINE void sum_patches(const places *p, const lanes *weights, const lanes *slopes,
                             float *const *planes, int order, float *sums)
{
#pragma GCC unroll 1
    for (int atom = 0; atom < SIMD_WIDTH; atom++, sums += 2 * patch_pitch(order)) {
        float *const *first = planes + p->plane[atom];
        const size_t offset = (size_t)p->offset[atom];
        for (int at = 0; at < order * order; at += SIMD_WIDTH) {
            const lanes potential = lanes_load(first[0] + offset + at);
            lanes sum = potential * weights[0][atom], slope = potential * slopes[0][atom];
            TERN_UNROLL
            for (int i = 1; i < order; i++) {
                const lanes next = lanes_load(first[i] + offset + at);
                sum = lanes_fma(next, lanes_splat(weights[i][atom]), sum);
                slope = lanes_fma(next, lanes_splat(slopes[i][atom]), slope);
            }
            lanes_store(sums + at, sum);
            lanes_store(sums + patch_pitch(order) + at, slope);
        }
    }
}

/* Finishes the gradients in mesh coordinates, with an atom in each lane again. */
TERN_INLINE void sum_gradients(const pme_window *window, const places *p, int order,
                               const float *sums, lanes *restrict gradient)
{
    const size_t pitch = patch_pitch(order);
    lanes y[MAX_ORDER], dy[MAX_ORDER], z[MAX_ORDER], dz[MAX_ORDER];
    weigh(window, order, p->t[1], y, dy);
    weigh(window, order, p->t[2], z, dz);
    gradient[0] = gradient[1] = gradient[2] = lanes_splat(0.0f);
    for (int j = 0; j < order; j++) {
        lanes values[MAX_ORDER], slopes[MAX_ORDER];
        TERN_UNROLL
        for (int k = 0; k < order; k += 4) {
            lanes_from_rows(sums + (j * order + k), 2 * pitch, values + k);
            lanes_from_rows(sums + pitch + (j * order + k), 2 * pitch, slopes + k);
        }
        lanes plain = values[0] * z[0], by_z = values[0] * dz[0], by_x = slopes[0] * z[0];
        TERN_UNROLL
        for (int k = 1; k < order; k++) {
            plain = lanes_fma(values[k], z[k], plain);
            by_z = lanes_fma(values[k], dz[k], by_z);
            by_x = lanes_fma(slopes[k], z[k], by_x);
        }
        gradient[0] = lanes_fma(by_x, y[j], gradient[0]);
        gradient[1] = lanes_fma(plain, dy[j], gradient[1]);
        gradient[2] = lanes_fma(by_z, y[j], gradient[2]);
    }
}

TERN_INLINE uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* As slots_add_force() of mesh_force(). Adding `magic` leaves a rounded number in the low bits. */
static void add_forces(const mesh_shape *shape, const tern_slots *slots, int32_t first,
                       const lanes *gradient, const lanes *charge)
{
    const double magic = 0x1.8p52;
    const tern_triangular *m = &shape->inverse;
    lanes g[3];
    TERN_UNROLL
    for (int axis = 0; axis < 3; axis++)
        g[axis] = gradient[axis] * (*charge * (float)-shape->size[axis]);
    const lanes f[3] = {g[0] * m->xx, g[0] * m->yx + g[1] * m->yy,
                        g[0] * m->zx + g[1] * m->zy + g[2] * m->zz};
    if (lanes_below(f[0] * f[0] + f[1] * f[1] + f[2] * f[2], 1e18f) != ALL_LANES) {
        float each[3][SIMD_WIDTH];
        memcpy(each, f, sizeof each);
        for (int lane = 0; lane < SIMD_WIDTH; lane++)
            slots_add_force(slots, first + lane, vec3(each[0][lane], each[1][lane], each[2][lane]));
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        uint64_t *sums = (uint64_t *)slots->force + (axis * slots->capacity + first);
        float scaled[SIMD_WIDTH];
        lanes_store(scaled, f[axis] * (float)TERN_SUM_SCALE);
#pragma omp simd
        for (int lane = 0; lane < SIMD_WIDTH; lane++)
            sums[lane] += double_bits(scaled[lane] + magic) - double_bits(magic);
    }
}

TERN_INLINE void gather_cells(const mesh_task *task, float *const *planes, int order)
{
    const mesh_shape shape = shape_of(task);
    const pme_window *window = &task->pme->window;
    const tern_slots slots = task->pme->sources;
    const size_t per_vector = SIMD_WIDTH * 2 * patch_pitch(order);
    _Alignas(lanes) float sums[CELL_SLOTS * 2 * MAX_PATCH];
    for (int32_t slot = task->begin * CELL_SLOTS; slot < task->end * CELL_SLOTS;
         slot += CELL_SLOTS) {
        places p[CELL_VECTORS];
        lanes x[CELL_VECTORS][2][MAX_ORDER], gradients[CELL_VECTORS][3];
        if (!locate_cell(&shape, slots.xq + slot, order, p))
            continue;
        for (int v = 0; v < CELL_VECTORS; v++)
            weigh(window, order, p[v].t[0], x[v][0], x[v][1]);
#pragma GCC unroll 1
        for (int v = 0; v < CELL_VECTORS; v++)
            sum_patches(&p[v], x[v][0], x[v][1], planes, order, sums + v * per_vector);
#pragma GCC unroll 1
        for (int v = 0; v < CELL_VECTORS; v++)
            sum_gradients(window, &p[v], order, sums + v * per_vector, gradients[v]);
        for (int v = 0; v < CELL_VECTORS; v++)
            add_forces(&shape, &slots, slot + v * SIMD_WIDTH, gradients[v], &p[v].charge);
    }
}

void SIMD_NAME(tern_gather)(const mesh_task *task)
{
    float *planes[MAX_MESH + MAX_ORDER];
    list_planes(task, 0, task->pme->options.mesh[0], NULL, planes);
    WITH_ORDER(task->pme->options.order, gather_cells, task, planes);
}
