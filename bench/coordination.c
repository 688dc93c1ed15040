/* Times GROUPA=@mdatoms GROUPB=@mdatoms R_0=1, with its derivatives, on the cubic lattice of
 * `plumed benchmark`: coordination cpu|gpu ATOMS. It prints the milliseconds of a call and a wait.
 */
#include <math.h>
#include <string.h>

#include <tern/coordination.h>

#include "../examples/c/example.h"
#include "clock.h"

enum { CPU_TURNS = 5, GPU_TURNS = 200, MOST_ATOMS = 1000000 };

int main(int count, char **words)
{
    static int32_t atoms[MOST_ATOMS];
    static tern_vec3 sites[MOST_ATOMS];
    const long n = count == 3 ? strtol(words[2], NULL, 10) : 0;
    if (n < 1 || n > MOST_ATOMS)
        return fputs("usage: coordination cpu|gpu ATOMS\n", stderr), EXIT_FAILURE;
    const bool gpu = strcmp(words[1], "gpu") == 0;
    const int32_t side = (int32_t)ceil(cbrt((double)n) - 1e-9);
    for (int32_t i = 0; i < n; i++) {
        const int32_t row = i / side, plane = row / side;
        atoms[i] = i, sites[i] = (tern_vec3){(float)(i % side), (float)(row % side), (float)plane};
    }
    tern_context_options place = TERN_CONTEXT_OPTIONS_INIT;
    place.backend = gpu ? TERN_BACKEND_CUDA : TERN_BACKEND_CPU;
    place.thread_count = 1;
    tern_context *ctx = NULL;
    check(NULL, tern_context_create(&place, &ctx));

    const tern_switch function = {TERN_SWITCH_RATIONAL, 6, .r0 = 1.0, .cutoff = pow(1e5, 1.0 / 6)};
    const tern_contacts contacts = {function, (size_t)n, atoms, (size_t)n, atoms, false, false};
    const double cell[9] = {side, 0, 0, 0, side, 0, 0, 0, side};
    const size_t bytes = (size_t)n * sizeof *sites;
    tern_coordination *coordination = NULL;
    void *x = NULL, *gradient = NULL, *sums = NULL;
    check(ctx, tern_coordination_create(ctx, (size_t)n, &contacts, &coordination));
    check(ctx, tern_buffer_create(ctx, bytes, &x));
    check(ctx, tern_buffer_create(ctx, bytes, &gradient));
    check(ctx, tern_buffer_create(ctx, 10 * sizeof(double), &sums));
    check(ctx, tern_copy(ctx, x, sites, bytes));

    double times[GPU_TURNS];
    const int turns = gpu ? GPU_TURNS : CPU_TURNS;
    for (int turn = 0; turn < turns; turn++) {
        const double began = milliseconds();
        check(ctx,
              tern_coordination_compute(coordination, x, cell, sums, gradient, (double *)sums + 1));
        check(ctx, tern_context_wait(ctx));
        times[turn] = milliseconds() - began;
    }
    printf("%.3g\n", median(times, turns));

    tern_buffer_destroy(ctx, x);
    tern_buffer_destroy(ctx, gradient);
    tern_buffer_destroy(ctx, sums);
    tern_coordination_destroy(coordination);
    tern_context_destroy(ctx);
    return EXIT_SUCCESS;
}
