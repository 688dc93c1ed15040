/* Times the neighbour list through the C API, at the size and density of python.py: atoms at random
 * in a periodic cube. Each turn searches afresh, writes pairs and shifts, and waits. */
#include <math.h>

#include <tern/neighbours.h>

#include "../examples/c/example.h"
#include "clock.h"

enum { ATOMS = 32768, NEIGHBOURS = 42, CPU_TURNS = 9, GPU_TURNS = 200 };

static void *scattered(tern_context *ctx, double side)
{
    static float positions[3 * ATOMS];
    uint64_t state = 1;
    for (int k = 0; k < 3 * ATOMS; k++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        positions[k] = (float)(side * ldexp((double)(state >> 40), -24));
    }
    void *x = NULL;
    check(ctx, tern_buffer_create(ctx, sizeof positions, &x));
    check(ctx, tern_copy(ctx, x, positions, sizeof positions));
    return x;
}

static void time_search(const char *name, tern_backend backend, int turns)
{
    tern_context_options place = TERN_CONTEXT_OPTIONS_INIT;
    place.backend = backend;
    place.thread_count = 1;
    tern_context *ctx = NULL;
    check(NULL, tern_context_create(&place, &ctx));

    const double side = cbrt(4.0 / 3.0 * acos(-1.0) * ATOMS / NEIGHBOURS);
    const tern_domain cube = {{{side, 0, 0}, {0, side, 0}, {0, 0, side}}, {true, true, true}};
    tern_neighbours_options options = TERN_NEIGHBOURS_OPTIONS_INIT;
    options.full = true;
    tern_neighbours *search = NULL;
    tern_found_pairs found;
    void *x = scattered(ctx, side), *pairs = NULL, *shifts = NULL;
    check(ctx, tern_neighbours_create(ctx, &options, &search));
    check(ctx, tern_neighbours_find(search, ATOMS, x, &cube, &found));
    check(ctx, tern_buffer_create(ctx, 2 * found.pair_count * sizeof(int32_t), &pairs));
    check(ctx, tern_buffer_create(ctx, 3 * found.pair_count * sizeof(int32_t), &shifts));

    double times[GPU_TURNS];
    for (int turn = 0; turn < turns; turn++) {
        const double began = milliseconds();
        check(ctx, tern_neighbours_find(search, ATOMS, x, &cube, &found));
        check(ctx, tern_neighbours_write(search, pairs, shifts, NULL));
        check(ctx, tern_context_wait(ctx));
        times[turn] = milliseconds() - began;
    }
    printf("%s: %zu pairs in %.3g ms\n", name, found.pair_count, median(times, turns));

    tern_buffer_destroy(ctx, x);
    tern_buffer_destroy(ctx, pairs);
    tern_buffer_destroy(ctx, shifts);
    tern_neighbours_destroy(search);
    tern_context_destroy(ctx);
}

int main(void)
{
    tern_device_info gpu;
    time_search("One core", TERN_BACKEND_CPU, CPU_TURNS);
    if (tern_device_probe(0, &gpu) == TERN_OK)
        time_search(gpu.name, TERN_BACKEND_CUDA, GPU_TURNS);
    return EXIT_SUCCESS;
}
