#ifndef TERN_PBC_PBC_KERNELS_H
#define TERN_PBC_PBC_KERNELS_H

#include "gpu_utils/kernel.h"
#include "pbc/cell.h"

/* Sets the box to `box`, or multiplies it by `matrix` if there is one, or reduces it. */
typedef struct change_box_args {
    tern_cell *cell;
    tern_triangular box;
    const tern_triangular *matrix;
    bool reduces;
} change_box_args;

TERN_INLINE void change_box_item(const change_box_args *a, int32_t i)
{
    (void)i;
    tern_cell c = *a->cell;
    if (a->reduces) {
        cell_reduce(&c);
    } else if (a->matrix) {
        const tern_triangular m = *a->matrix;
        c.zx = c.zx * m.xx + c.zy * m.yx + c.zz * m.zx;
        c.zy = c.zy * m.yy + c.zz * m.zy;
        c.zz *= m.zz;
        c.yx = c.yx * m.xx + c.yy * m.yx;
        c.yy *= m.yy;
        c.xx *= m.xx;
    } else {
        c.xx = a->box.xx, c.yx = a->box.yx, c.zx = a->box.zx;
        c.yy = a->box.yy, c.zy = a->box.zy, c.zz = a->box.zz;
    }
    c.lattice = cell_lattice(c);
    *a->cell = c;
}
TERN_KERNEL(change_box);

typedef struct wrap_args {
    const tern_lattice *lattice;
    tern_vec3 *x;
} wrap_args;

/* Rounding can leave a coordinate just outside. NaN stays NaN. */
TERN_INLINE float confine(float x, float length)
{
    return x < 0.0f ? 0.0f : x > length ? length : x;
}

TERN_INLINE void wrap_item(const wrap_args *a, int32_t i)
{
    const tern_triangular *box = &a->lattice->box;
    const tern_vec3 x = lattice_remove(a->lattice, a->x[i], lattice_image(a->lattice, a->x[i]));
    a->x[i] = vec3(confine(x.x, box->xx), confine(x.y, box->yy), confine(x.z, box->zz));
}
TERN_KERNEL(wrap);

typedef wrap_args shorten_args;

TERN_INLINE void shorten_item(const shorten_args *a, int32_t i)
{
    a->x[i] = lattice_shortest(a->lattice, a->x[i]);
}
TERN_KERNEL(shorten);

/* An edge of a molecule's spanning tree. A parent comes before its children. */
typedef struct molecule_edge {
    int32_t parent, child;
} molecule_edge;

typedef struct make_whole_args {
    const tern_lattice *lattice;
    const int32_t *first_edge;
    const molecule_edge *edges;
    tern_vec3 *x;
} make_whole_args;

TERN_INLINE void make_whole_item(const make_whole_args *a, int32_t molecule)
{
    for (int32_t e = a->first_edge[molecule]; e < a->first_edge[molecule + 1]; e++) {
        tern_vec3 *child = &a->x[a->edges[e].child];
        const tern_vec3 bond = vec3_sub(*child, a->x[a->edges[e].parent]);
        *child = lattice_remove(a->lattice, *child, lattice_nearest(a->lattice, bond));
    }
}
TERN_KERNEL(make_whole);

#endif
