#include "topology/split.h"

tern_split tern_split_gaussian(double cutoff, double tolerance)
{
    double low = 0.0, high = 27.0; /* erfc underflows beyond */
    for (int i = 0; i < 64; i++) {
        const double middle = 0.5 * (low + high);
        *(erfc(middle) > tolerance ? &low : &high) = middle;
    }
    return (tern_split){TERN_SPLIT_GAUSSIAN, high / cutoff};
}
