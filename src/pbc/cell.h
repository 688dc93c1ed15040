/* The periodic cell as kernels see it. */
#ifndef TERN_PBC_CELL_H
#define TERN_PBC_CELL_H

#include <tern/pbc.h>

#include "core/vec.h"
#include "gpu_utils/pool.h"

typedef struct tern_lattice {
    tern_triangular box;
    tern_triangular inverse; /* takes a position to fractions of the box */
} tern_lattice;

typedef struct tern_cell {
    tern_lattice lattice;
    double xx, yx, zx, yy, zy, zz; /* the box unrounded, so that scaling keeps its shape */
} tern_cell;

struct tern_pbc {
    tern_pool pool;
    tern_cell *cell;
};

/* NULL stands for no periodicity. */
static inline const tern_lattice *pbc_lattice(const tern_pbc *pbc)
{
    return pbc ? &pbc->cell->lattice : NULL;
}

/* A kernel cannot read a cell in another context's memory. Accepts NULL. */
static inline tern_status pbc_check_context(tern_context *ctx, const tern_pbc *pbc)
{
    TERN_REQUIRE(ctx, !pbc || pbc->pool.ctx == ctx, "the cell belongs to another context");
    return TERN_OK;
}

/* The margin keeps a box that sits at the limit, as a dodecahedron does, from flipping. */
TERN_INLINE double excess_tilt(double tilt, double length)
{
    return fabs(tilt) > 0.5 * 1.001 * length ? rint(tilt / length) : 0.0;
}

TERN_INLINE void cell_reduce(tern_cell *c)
{
    const double rows = excess_tilt(c->zy, c->yy);
    c->zy -= rows * c->yy;
    c->zx -= rows * c->yx;
    c->zx -= excess_tilt(c->zx, c->xx) * c->xx;
    c->yx -= excess_tilt(c->yx, c->xx) * c->xx;
}

TERN_INLINE tern_lattice cell_lattice(tern_cell c)
{
    const tern_lattice lattice = {
        {(float)c.xx, (float)c.yx, (float)c.zx, (float)c.yy, (float)c.zy, (float)c.zz},
        {(float)(1.0 / c.xx), (float)(-c.yx / (c.xx * c.yy)),
         (float)((c.yx * c.zy - c.yy * c.zx) / (c.xx * c.yy * c.zz)), (float)(1.0 / c.yy),
         (float)(-c.zy / (c.yy * c.zz)), (float)(1.0 / c.zz)}};
    return lattice;
}

/* A copy for a kernel's registers. NULL gives the lattice in which nothing has an image. */
TERN_INLINE tern_lattice lattice_load(const tern_lattice *lattice)
{
    const tern_lattice none = {{0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0}};
    return lattice ? *lattice : none;
}

/* The box vectors to take from d to make it short. That is its shortest image if it has one
 * within half the box's least width, as bonded atoms do. */
TERN_INLINE tern_vec3 lattice_nearest(const tern_lattice *lattice, tern_vec3 d)
{
    const tern_triangular *box = &lattice->box;
    const float z = round_small(d.z * lattice->inverse.zz);
    const float y = round_small(multiply_add(-z, box->zy, d.y) * lattice->inverse.yy);
    const float x = round_small(multiply_add(-y, box->yx, multiply_add(-z, box->zx, d.x)) *
                                lattice->inverse.xx);
    return vec3(x, y, z);
}

/* The box vectors to take from a position to bring it into the rectangular unit cell. */
TERN_INLINE tern_vec3 lattice_image(const tern_lattice *lattice, tern_vec3 p)
{
    const tern_triangular *box = &lattice->box;
    const float z = floorf(p.z / box->zz);
    const float y = floorf((p.y - z * box->zy) / box->yy);
    const float x = floorf((p.x - z * box->zx - y * box->yx) / box->xx);
    return vec3(x, y, z);
}

TERN_INLINE tern_vec3 lattice_remove(const tern_lattice *lattice, tern_vec3 p, tern_vec3 image)
{
    return vec3_sub(p, vec3_transform(image, &lattice->box));
}

/* a - b for bonded atoms. */
TERN_INLINE tern_vec3 lattice_between(const tern_lattice *lattice, tern_vec3 a, tern_vec3 b)
{
    const tern_vec3 d = vec3_sub(a, b);
    return lattice_remove(lattice, d, lattice_nearest(lattice, d));
}

/* The shortest image of any vector, for results shorter than the box's least width. */
TERN_INLINE tern_vec3 lattice_shortest(const tern_lattice *lattice, tern_vec3 d)
{
    const tern_triangular *box = &lattice->box;
    const tern_vec3 start = lattice_remove(lattice, d, lattice_nearest(lattice, d));
    tern_vec3 best = start;
    for (int z = -1; z <= 1; z++) {
        const float middle = round_small((start.y - (float)z * box->zy) * lattice->inverse.yy);
        for (int y = -1; y <= 1; y++) {
            tern_vec3 other =
                lattice_remove(lattice, start, vec3(0.0f, middle + (float)y, (float)z));
            other.x -= round_small(other.x * lattice->inverse.xx) * box->xx;
            if (vec3_norm2(other) < vec3_norm2(best))
                best = other;
        }
    }
    return best;
}

/* Half the shortest lattice vector, which in a flat box may hold a box vector several times. The
 * search is bounded; beyond its reach the result errs low. */
TERN_INLINE float box_max_cutoff(const tern_triangular *box)
{
    const int reach = 32;
    const float unsearched = (float)reach * fminf(box->yy, box->zz);
    float shortest = fminf(box->xx, unsearched);
    for (int z = 0; z <= reach && (float)z * box->zz < shortest; z++) {
        const float middle = round_small((float)-z * box->zy / box->yy);
        const int rows = clamped_index(shortest / box->yy + 0.5f, reach);
        for (int y = z > 0 ? -rows : 1; y <= rows; y++) {
            tern_vec3 d = vec3_transform(vec3(0.0f, middle + (float)y, (float)z), box);
            d.x -= round_small(d.x / box->xx) * box->xx;
            shortest = fminf(shortest, sqrtf(vec3_norm2(d)));
        }
    }
    return 0.5f * shortest;
}

#endif
