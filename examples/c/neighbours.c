/* The neighbour search alone, on a GPU if there is one: the shells of a face-centred cubic crystal,
 * from a cell of one atom. */
#include <math.h>

#include <tern/neighbours.h>

#include "example.h"

enum { SHELLS = 6 };

int main(void)
{
    tern_device_info gpu;
    const bool has_gpu = tern_device_probe(0, &gpu) == TERN_OK;
    tern_context *ctx = open_context(has_gpu ? TERN_BACKEND_CUDA : TERN_BACKEND_CPU, NULL);

    /* Shell n lies at the square root of 2n. */
    const tern_domain crystal = {{{0, 1, 1}, {1, 0, 1}, {1, 1, 0}}, {true, true, true}};
    tern_neighbours_options options = TERN_NEIGHBOURS_OPTIONS_INIT;
    options.cutoff = sqrt(2 * SHELLS + 1);
    options.full = true;
    tern_neighbours *search = NULL;
    void *x = NULL, *pairs = NULL, *shifts = NULL, *distances = NULL, *on_host = NULL;
    tern_found_pairs found;
    check(ctx, tern_neighbours_create(ctx, &options, &search));
    check(ctx, tern_buffer_create(ctx, 3 * sizeof(float), &x));
    check(ctx, tern_neighbours_find(search, 1, x, &crystal, &found));

    const size_t count = found.pair_count;
    check(ctx, tern_buffer_create(ctx, 2 * count * sizeof(int32_t), &pairs));
    check(ctx, tern_buffer_create(ctx, 3 * count * sizeof(int32_t), &shifts));
    check(ctx, tern_buffer_create(ctx, count * sizeof(float), &distances));
    check(ctx, tern_neighbours_write(search, pairs, shifts, NULL));
    check(ctx, tern_neighbours_measure(search, x, &crystal, pairs, shifts, NULL, distances));

    check(ctx, tern_pinned_create(ctx, count * sizeof(float), &on_host));
    check(ctx, tern_copy(ctx, on_host, distances, count * sizeof(float)));
    check(ctx, tern_context_wait(ctx));
    int in_shell[SHELLS + 1] = {0};
    for (const float *r = on_host; r < (const float *)on_host + count; r++)
        in_shell[lroundf(*r * *r / 2)]++;
    for (int shell = 1; shell <= SHELLS; shell++)
        printf("%d%c", in_shell[shell], shell < SHELLS ? ' ' : '\n');

    void *buffers[] = {x, pairs, shifts, distances};
    for (int k = 0; k < 4; k++)
        tern_buffer_destroy(ctx, buffers[k]);
    tern_pinned_destroy(ctx, on_host);
    tern_neighbours_destroy(search);
    tern_context_destroy(ctx);
    return EXIT_SUCCESS;
}
