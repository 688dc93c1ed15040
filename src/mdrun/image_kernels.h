/* Continuous positions, from wrapped ones and the box vectors that each was moved by. */
#ifndef TERN_MDRUN_IMAGE_KERNELS_H
#define TERN_MDRUN_IMAGE_KERNELS_H

#include "gpu_utils/kernel.h"
#include "pbc/cell.h"

typedef struct image_args {
    const tern_lattice *lattice;
    const tern_vec3 *x;
    tern_vec3 *images, *continuous;
    tern_vec3 *box_rows;
} image_args;

typedef image_args unwrap_args, count_images_args;

TERN_INLINE void unwrap_item(const image_args *a, int32_t atom)
{
    const tern_triangular *box = &a->lattice->box;
    a->continuous[atom] = vec3_add(a->x[atom], vec3_transform(a->images[atom], box));
    if (atom == 0) {
        a->box_rows[0] = vec3(box->xx, 0.0f, 0.0f);
        a->box_rows[1] = vec3(box->yx, box->yy, 0.0f);
        a->box_rows[2] = vec3(box->zx, box->zy, box->zz);
    }
}
TERN_KERNEL(unwrap);

TERN_INLINE void count_images_item(const image_args *a, int32_t atom)
{
    a->images[atom] = lattice_nearest(a->lattice, vec3_sub(a->continuous[atom], a->x[atom]));
}
TERN_KERNEL(count_images);

#endif
