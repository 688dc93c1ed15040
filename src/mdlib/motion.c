#include <tern/motion.h>

#include "core/adjacency.h"
#include "mdlib/checks.h"
#include "mdlib/motion_kernels.h"

TERN_CPU_TEAMS(kinetic)
TERN_CPU_SUM(momentum, 3)
TERN_CPU_MAP(stop)
TERN_CPU_SUM(spin, SPIN_SUMS)
TERN_CPU_MAP(unspin)

struct tern_motion {
    tern_pool pool;
    int32_t group_count;
    int32_t first[TERN_MAX_GROUPS + 1];
    double mass[TERN_MAX_GROUPS];
    const int32_t *atoms; /* by group */
    const group_stretch *stretches;
    int32_t stretch_count;
    const float *masses;
    size_t atom_count;
    const uint8_t *frozen;
    tern_sum *momenta; /* room for SPIN_SUMS per group */
};

typedef struct request {
    size_t atom_count;
    const float *masses;
    const tern_groups *groups;
} request;

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    tern_motion *self = object;
    const request *r = arguments;
    TERN_TRY(tern_check_masses(scratch->ctx, r->atom_count, r->masses));
    self->group_count = r->groups ? r->groups->count : 1;
    TERN_REQUIRE(scratch->ctx, self->group_count > 0 && self->group_count <= TERN_MAX_GROUPS,
                 "%d groups is not in 1 to %d", self->group_count, TERN_MAX_GROUPS);
    int32_t *keys = tern_pool_host(scratch, r->atom_count, sizeof *keys);
    int32_t *atoms = tern_pool_host(scratch, r->atom_count, sizeof *atoms);
    group_stretch *stretches = tern_pool_host(
        scratch, r->atom_count / KINETIC_STRETCH + TERN_MAX_GROUPS, sizeof *stretches);
    TERN_TRY(scratch->status);
    for (size_t i = 0; i < r->atom_count; i++) {
        keys[i] = r->groups && r->groups->of_atom ? r->groups->of_atom[i] : 0;
        self->mass[keys[i]] += r->masses[i];
    }
    tern_group_by_key(r->atom_count, keys, TERN_MAX_GROUPS, self->first, atoms);
    for (int32_t g = 0; g < self->group_count; g++)
        for (int32_t begin = self->first[g]; begin < self->first[g + 1]; begin += KINETIC_STRETCH)
            stretches[self->stretch_count++] =
                (group_stretch){g, begin, min_int(begin + KINETIC_STRETCH, self->first[g + 1])};
    self->stretches =
        tern_pool_upload(&self->pool, stretches, (size_t)self->stretch_count, sizeof *stretches);
    self->atoms = tern_pool_upload(&self->pool, atoms, r->atom_count, sizeof *atoms);
    self->masses = tern_pool_upload(&self->pool, r->masses, r->atom_count, sizeof *r->masses);
    self->atom_count = r->atom_count;
    self->momenta =
        tern_pool_buffer(&self->pool, SPIN_SUMS * (size_t)self->group_count, sizeof *self->momenta);
    return TERN_OK;
}

static const tern_class motion_class = {sizeof(tern_motion), build, NULL};

tern_status tern_motion_create(tern_context *ctx, size_t atom_count, const float *masses,
                               const tern_groups *groups, tern_motion **out)
{
    const request r = {atom_count, masses, groups};
    return tern_object_create(ctx, &motion_class, &r, out);
}

void tern_motion_destroy(tern_motion *self)
{
    tern_object_destroy(&motion_class, self);
}

tern_status tern_motion_kinetic_energy(tern_motion *self, const tern_vec3 *v, tern_sum *kinetic)
{
    tern_context *ctx = self->pool.ctx;
    TERN_REQUIRE(ctx, v && kinetic, "the velocities or the place for the result are NULL");
    TERN_TRY(
        tern_zero(ctx, kinetic, (size_t)self->group_count * TERN_COMPONENTS * sizeof *kinetic));
    const kinetic_args args = {self->stretches, self->atoms, self->masses, v, kinetic, ctx->faults};
    return TERN_RUN(ctx, kinetic, &args, self->stretch_count);
}

/* Removes the rotation if there are positions, and else the drift. */
static tern_status remove_motion(tern_motion *self, const tern_vec3 *x, tern_vec3 *v)
{
    tern_context *ctx = self->pool.ctx;
    const size_t width = x ? SPIN_SUMS : 3;
    TERN_REQUIRE(ctx, v, "the velocities are NULL");
    TERN_TRY(
        tern_zero(ctx, self->momenta, width * (size_t)self->group_count * sizeof *self->momenta));
    for (size_t g = 0; g < (size_t)self->group_count; g++) {
        if (self->mass[g] == 0.0)
            continue;
        const int32_t count = self->first[g + 1] - self->first[g];
        const motion_args args = {self->atoms + self->first[g],
                                  self->masses,
                                  1.0 / self->mass[g],
                                  v,
                                  v,
                                  self->momenta + width * g,
                                  self->frozen,
                                  x};
        TERN_TRY(x ? TERN_RUN(ctx, spin, &args, count) : TERN_RUN(ctx, momentum, &args, count));
        TERN_TRY(x ? TERN_RUN(ctx, unspin, &args, count) : TERN_RUN(ctx, stop, &args, count));
    }
    return TERN_OK;
}

tern_status tern_motion_remove_drift(tern_motion *self, tern_vec3 *v)
{
    return remove_motion(self, NULL, v);
}

tern_status tern_motion_remove_rotation(tern_motion *self, const tern_vec3 *x, tern_vec3 *v)
{
    TERN_REQUIRE(self->pool.ctx, x, "the positions are NULL");
    return remove_motion(self, x, v);
}

tern_status tern_motion_freeze(tern_motion *self, const uint8_t *frozen)
{
    TERN_REQUIRE(self->pool.ctx, frozen, "the masks are NULL");
    self->frozen = tern_pool_upload(&self->pool, frozen, self->atom_count, sizeof *frozen);
    return self->pool.status;
}
