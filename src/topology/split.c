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
    return (tern_split){TERN_SPLIT_GAUSSIAN, reach(erfc, tolerance) / cutoff};
}

tern_split tern_split_dispersion(double cutoff, double tolerance)
{
    return (tern_split){TERN_SPLIT_DISPERSION, reach(dispersion_share, tolerance) / cutoff};
}
