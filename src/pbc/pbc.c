#include "pbc/pbc_kernels.h"

TERN_CPU_MAP(change_box)
TERN_CPU_MAP(wrap)
TERN_CPU_MAP(shorten)

static tern_status build(void *object, tern_pool *scratch, const void *box)
{
    (void)scratch;
    tern_pbc *self = object;
    self->cell = tern_pool_buffer(&self->pool, 1, sizeof *self->cell);
    TERN_TRY(self->pool.status);
    return tern_pbc_set_box(self, box);
}

static const tern_class pbc_class = {sizeof(tern_pbc), build, NULL};

tern_status tern_pbc_create(tern_context *ctx, const tern_triangular *box, tern_pbc **out)
{
    return tern_object_create(ctx, &pbc_class, box, out);
}

void tern_pbc_destroy(tern_pbc *self)
{
    tern_object_destroy(&pbc_class, self);
}

tern_status tern_pbc_set_box(tern_pbc *self, const tern_triangular *box)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, box, "the box is NULL");
    TERN_REQUIRE(ctx,
                 box->xx > 0 && box->yy > 0 && box->zz > 0 &&
                     fmaxf(box->xx, fmaxf(box->yy, box->zz)) <= 1e4f,
                 "the box's diagonal (%g, %g, %g) must be positive and at most 10000 nm", box->xx,
                 box->yy, box->zz);
    const float most = 0.75f;
    TERN_REQUIRE(ctx,
                 fabsf(box->yx) <= most * box->xx && fabsf(box->zx) <= most * box->xx &&
                     fabsf(box->zy) <= most * box->yy,
                 "the box is too skewed: yx = %g and zx = %g must be within 3/4 of xx = %g, and "
                 "zy = %g within 3/4 of yy = %g",
                 box->yx, box->zx, box->xx, box->zy, box->yy);
    const change_box_args args = {.cell = self->cell, .box = *box};
    TERN_TRY(TERN_RUN(ctx, change_box, &args, 1));
    return tern_pbc_reduce(self);
}

tern_status tern_pbc_get_box(const tern_pbc *self, tern_triangular *box)
{
    return tern_download(self->pool.ctx, box, &self->cell->lattice.box, sizeof *box);
}

tern_status tern_pbc_scale(tern_pbc *self, const tern_triangular *matrix)
{
    TERN_REQUIRE(self->pool.ctx, matrix, "the scaling matrix is NULL");
    const change_box_args args = {.cell = self->cell, .matrix = matrix};
    return TERN_RUN(self->pool.ctx, change_box, &args, 1);
}

tern_status tern_pbc_reduce(tern_pbc *self)
{
    const change_box_args args = {.cell = self->cell, .reduces = true};
    return TERN_RUN(self->pool.ctx, change_box, &args, 1);
}

static tern_status check_vectors(tern_context *ctx, size_t count, const tern_vec3 *vectors)
{
    TERN_REQUIRE(ctx, vectors || count == 0, "the vectors are NULL");
    return count ? tern_check_atom_count(ctx, count) : TERN_OK;
}

tern_status tern_pbc_wrap(const tern_pbc *self, size_t count, tern_vec3 *x)
{
    TERN_TRY(check_vectors(self->pool.ctx, count, x));
    const wrap_args args = {pbc_lattice(self), x};
    return TERN_RUN(self->pool.ctx, wrap, &args, count);
}

tern_status tern_pbc_minimum_image(const tern_pbc *self, size_t count, tern_vec3 *d)
{
    TERN_TRY(check_vectors(self->pool.ctx, count, d));
    const shorten_args args = {pbc_lattice(self), d};
    return TERN_RUN(self->pool.ctx, shorten, &args, count);
}

double tern_box_max_cutoff(const tern_triangular *box)
{
    return box_max_cutoff(box);
}
