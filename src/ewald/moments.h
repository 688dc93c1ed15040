/* Fourier transforms of polynomials on an interval, which windows and splits are made of. */
#ifndef TERN_EWALD_MOMENTS_H
#define TERN_EWALD_MOMENTS_H

#include "topology/split.h"

enum { MAX_MOMENTS = 2 * TERN_SPLIT_TERMS + 1 }; /* a window needs fewer */

/* The integrals over [0, 1] of t^n cos(x t) and of t^n sin(x t). */
typedef struct wave_moments {
    double cosine[MAX_MOMENTS], sine[MAX_MOMENTS];
} wave_moments;

/* Partial integration links each power to the next. Rounding errors shrink upwards while n is
 * below x, and downwards above it, so there a rough start is soon forgotten. */
static inline wave_moments moments_at(double x)
{
    const double c = cos(x), s = sin(x);
    wave_moments m;
    if (fabs(x) >= 10.0) {
        m.cosine[0] = s / x, m.sine[0] = (1.0 - c) / x;
        for (int n = 1; n < MAX_MOMENTS; n++) {
            m.cosine[n] = (s - n * m.sine[n - 1]) / x;
            m.sine[n] = (n * m.cosine[n - 1] - c) / x;
        }
        return m;
    }
    double cosine = 0.0, sine = 0.0;
    for (int n = MAX_MOMENTS + 34; n > 0; n--) {
        const double lower = (c + x * sine) / n;
        sine = (s - x * cosine) / n;
        cosine = lower;
        if (n <= MAX_MOMENTS)
            m.cosine[n - 1] = cosine, m.sine[n - 1] = sine;
    }
    return m;
}

/* The share of the wave with k times the cut-off = x that a polynomial split gives the mesh. */
static inline double polynomial_share(const double *terms, double x, const wave_moments *m)
{
    double share = cos(x);
    for (int n = 0; n < TERN_SPLIT_TERMS; n++)
        share += terms[n] * x * m->sine[2 * n + 1];
    return share;
}

/* Its derivative by x. */
static inline double polynomial_share_slope(const double *terms, double x, const wave_moments *m)
{
    double slope = -sin(x);
    for (int n = 0; n < TERN_SPLIT_TERMS; n++)
        slope += terms[n] * (m->sine[2 * n + 1] + x * m->cosine[2 * n + 2]);
    return slope;
}

#endif
