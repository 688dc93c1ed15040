#include "topology/split.h"

/* Where a falling function of the coefficient times the distance reaches the tolerance. */
static double reach(double (*share)(double), double tolerance)
{
    double low = 0.0, high = 27.0; /* erfc underflows beyond */
    for (int i = 0; i < 64; i++) {
        const double middle = 0.5 * (low + high);
        *(share(middle) > tolerance ? &low : &high) = middle;
    }
    return high;
}

static double dispersion_share(double x)
{
    return exp(-x * x) * (1.0 + x * x + 0.5 * x * x * x * x);
}

tern_split tern_split_gaussian(double cutoff, double tolerance)
{
    return (tern_split){TERN_SPLIT_GAUSSIAN, reach(erfc, tolerance) / cutoff, {0}};
}

tern_split tern_split_dispersion(double cutoff, double tolerance)
{
    return (tern_split){TERN_SPLIT_DISPERSION, reach(dispersion_share, tolerance) / cutoff, {0}};
}

tern_status tern_check_split(tern_context *ctx, const tern_split *split, bool dispersion)
{
    const bool polynomial = split->kind == TERN_SPLIT_POLYNOMIAL;
    TERN_REQUIRE(ctx,
                 dispersion ? split->kind == TERN_SPLIT_DISPERSION
                            : polynomial || split->kind == TERN_SPLIT_GAUSSIAN,
                 "the split is of the wrong kind; take it from tern_split_%s()",
                 dispersion ? "dispersion" : "gaussian");
    TERN_REQUIRE(ctx, split->coefficient > 0.0 && split->coefficient < 1e3,
                 "the split's coefficient %g is not in 0 to 1000 per nm", split->coefficient);
    double sum = 0.0;
    for (int n = 0; polynomial && n < TERN_SPLIT_TERMS; n++)
        sum += split->terms[n];
    TERN_REQUIRE(ctx, !polynomial || fabs(sum - 1.0) < 1e-6,
                 "the split's terms add up to %g, not 1", sum);
    return TERN_OK;
}
