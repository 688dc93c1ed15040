#include "mdlib/checks.h"

tern_status tern_check_time_step(tern_context *ctx, double time_step)
{
    TERN_REQUIRE(ctx, time_step >= 1e-9 && time_step <= 1e3,
                 "a time step of %g ps is not in 1e-9 to 1000", time_step);
    return TERN_OK;
}

tern_status tern_check_masses(tern_context *ctx, size_t atom_count, const float *masses)
{
    TERN_TRY(tern_check_atom_count(ctx, atom_count));
    TERN_REQUIRE(ctx, masses, "the masses are NULL");
    for (size_t i = 0; i < atom_count; i++)
        TERN_REQUIRE(ctx, masses[i] >= 0 && isfinite(masses[i]),
                     "atom %zu has the mass %g, which is negative or not finite", i, masses[i]);
    return TERN_OK;
}

tern_status tern_check_constraints(tern_context *ctx, size_t atom_count, const float *masses,
                                   size_t count, const tern_constraint *constraints)
{
    TERN_TRY(tern_check_atoms(ctx, "constraint", constraints, count, sizeof *constraints, 2,
                              atom_count));
    for (size_t i = 0; i < count; i++) {
        const tern_constraint *c = &constraints[i];
        TERN_REQUIRE(ctx, c->length > 0 && isfinite(c->length),
                     "constraint %zu has the length %g, which is not positive", i, c->length);
        TERN_REQUIRE(ctx, masses[c->atoms[0]] > 0 && masses[c->atoms[1]] > 0,
                     "constraint %zu holds an atom without mass", i);
    }
    return TERN_OK;
}

tern_status tern_check_lincs(tern_context *ctx, int32_t order, int32_t iterations, double tolerance)
{
    TERN_REQUIRE(ctx, tolerance >= 0 && isfinite(tolerance),
                 "shake-tol is %g, and must not be negative", tolerance);
    TERN_REQUIRE(ctx, order >= 0 && order <= 100 && iterations >= 0 && iterations <= 100,
                 "the LINCS order (%d) and iterations (%d) must be in 0 to 100", order, iterations);
    return TERN_OK;
}
