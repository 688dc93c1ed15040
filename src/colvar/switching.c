#include "colvar/switching.h"

#include "core/units.h"

/* In double precision, for the stretching. */
static double value_at(const tern_switch *f, double r)
{
    const double y = (r - f->d0) / f->r0, n = f->n, m = f->m;
    switch (f->kind) {
    case TERN_SWITCH_RATIONAL:
        return y == 1  ? n / m
               : y < 1 ? expm1(n * log(y)) / expm1(m * log(y))
                       : pow(y, n - m) * expm1(-n * log(y)) / expm1(-m * log(y));
    case TERN_SWITCH_EXP:
        return exp(-y);
    case TERN_SWITCH_GAUSSIAN:
        return exp(-0.5 * y * y);
    case TERN_SWITCH_TANH:
        return 1.0 - tanh(y);
    case TERN_SWITCH_SMAP:
        return pow(1.0 + (exp2(n / m) - 1.0) * pow(y, n), -m / n);
    case TERN_SWITCH_COSINE:
        return y < 1 ? 0.5 * (1.0 + cos(TERN_PI * y)) : 0.0;
    case TERN_SWITCH_Q:
        return 1.0 / (1.0 + exp(f->beta * (r - f->r0)));
    default:
        return 0.0;
    }
}

static tern_status check(tern_context *ctx, const tern_switch *f)
{
    const double most = 1e6;
    const bool rational = f->kind == TERN_SWITCH_RATIONAL;
    TERN_REQUIRE(ctx, (unsigned)f->kind <= TERN_SWITCH_Q, "there is no switching function %d",
                 f->kind);
    TERN_REQUIRE(ctx, f->d0 >= 0 && f->d0 <= most, "d0 is %g, and must be in 0 to 1e6", f->d0);
    TERN_REQUIRE(ctx, f->cutoff == 0 ? f->kind != TERN_SWITCH_CUBIC : f->cutoff > f->d0,
                 "the switching function's cut-off is %g, and must lie beyond d0", f->cutoff);
    TERN_REQUIRE(ctx, f->r0 >= 1 / most && f->r0 <= most, "r0 is %g, and must be in 1e-6 to 1e6",
                 f->r0);
    TERN_REQUIRE(ctx, f->kind != TERN_SWITCH_Q || (f->beta > 0 && f->beta <= most),
                 "beta is %g, and must be positive and at most 1e6", f->beta);
    if (!rational && f->kind != TERN_SWITCH_SMAP)
        return TERN_OK;
    TERN_REQUIRE(ctx,
                 min_int(f->n, f->m) > 0 && max_int(f->n, f->m) <= TERN_MAX_SWITCH_POWER &&
                     (rational ? f->m > f->n : f->n <= 20 * f->m),
                 "the switching function's powers are %d and %d; they must be in 1 to %d, and %s",
                 f->n, f->m, TERN_MAX_SWITCH_POWER,
                 rational ? "the second higher" : "the first at most 20 times the second");
    return TERN_OK;
}

tern_status tern_switch_prepare(tern_context *ctx, const tern_switch *function,
                                switch_constants *out)
{
    tern_switch f = *function;
    if (f.kind == TERN_SWITCH_RATIONAL && f.m == 0 && f.n > 0 && f.n <= TERN_MAX_SWITCH_POWER)
        f.m = 2 * f.n;
    if (f.kind == TERN_SWITCH_CUBIC)
        f.r0 = f.cutoff - f.d0;
    TERN_TRY(check(ctx, &f));
    double cutoff = f.cutoff > 0 && f.cutoff < 1e15 ? f.cutoff : INFINITY;
    const double last = f.unstretched || isinf(cutoff) ? 0.0 : value_at(&f, cutoff);
    TERN_REQUIRE(ctx, last < 0.99,
                 "the switching function is still %g at its cut-off, too near 1 to be stretched",
                 last);
    if (f.kind == TERN_SWITCH_COSINE)
        cutoff = fmin(cutoff, f.d0 + f.r0);
    *out = (switch_constants){
        .kind = f.kind,
        .n = f.n,
        .m = f.m,
        .usual = f.kind == TERN_SWITCH_RATIONAL && f.n == 6 && f.m == 12 && f.d0 == 0,
        .d0 = (float)f.d0,
        .r0 = (float)f.r0,
        .per_r0 = (float)(1.0 / f.r0),
        .beta = (float)f.beta,
        .weight = f.kind == TERN_SWITCH_SMAP ? (float)(exp2((double)f.n / f.m) - 1.0) : 0.0f,
        .stretch = (float)(1.0 / (1.0 - last)),
        .shift = (float)(-last / (1.0 - last)),
        .cutoff2 = (float)(cutoff * cutoff)};
    return TERN_OK;
}
