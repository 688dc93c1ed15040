/* Times a model's density and its gradient: density cpu|gpu FILE A B C NU NV NW. The file has x, y,
 * z, B and the atomic number of each atom, as floats. It prints the milliseconds of each, for a
 * call and a wait, and the megabytes reserved. */
#include <string.h>

#include <tern/density.h>

#include "../examples/c/example.h"
#include "clock.h"

enum { CPU_TURNS = 9, GPU_TURNS = 200, MOST_ATOMS = 1000000, ELEMENTS = 17 };

static void *upload(tern_context *ctx, const void *from, size_t bytes)
{
    void *buffer = NULL;
    check(ctx, tern_buffer_create(ctx, bytes, &buffer));
    check(ctx, from ? tern_copy(ctx, buffer, from, bytes) : TERN_OK);
    return buffer;
}

static tern_model load(tern_context *ctx, const char *path, size_t *count)
{
    static tern_vec3 x[MOST_ATOMS];
    static float b[MOST_ATOMS];
    static int32_t forms[MOST_ATOMS];
    FILE *file = fopen(path, "rb");
    size_t n = 0;
    for (float row[5]; file && n < MOST_ATOMS && fread(row, sizeof row, 1, file) == 1; n++)
        x[n] = (tern_vec3){row[0], row[1], row[2]}, b[n] = row[3], forms[n] = (int32_t)row[4];
    if (file)
        fclose(file);
    *count = n;
    return (tern_model){upload(ctx, x, n * sizeof *x), upload(ctx, forms, n * sizeof *forms),
                        upload(ctx, b, n * sizeof *b), NULL, NULL};
}

int main(int count, char **words)
{
    if (count != 9)
        return fputs("usage: density cpu|gpu FILE A B C NU NV NW\n", stderr), EXIT_FAILURE;
    const bool gpu = strcmp(words[1], "gpu") == 0;
    tern_context_options place = TERN_CONTEXT_OPTIONS_INIT;
    place.backend = gpu ? TERN_BACKEND_CUDA : TERN_BACKEND_CPU;
    place.thread_count = 1;
    tern_context *ctx = NULL;
    check(NULL, tern_context_create(&place, &ctx));

    tern_density_options how = TERN_DENSITY_OPTIONS_INIT;
    const tern_model model = load(ctx, words[2], &how.atom_count);
    size_t points = 1, bytes = 0;
    for (int k = 0; k < 3; k++) {
        how.cell.lengths[k] = strtod(words[3 + k], NULL), how.cell.angles[k] = 90;
        how.size[k] = (int32_t)strtol(words[6 + k], NULL, 10);
        points *= (size_t)how.size[k];
    }
    how.forms = tern_form_factors(TERN_RADIATION_X_RAY), how.form_count = ELEMENTS;
    tern_density *density = NULL;
    check(ctx, tern_density_memory(ctx, &how, &bytes));
    check(ctx, tern_density_create(ctx, &how, &density));
    float *map = upload(ctx, NULL, points * sizeof *map);
    const tern_model_gradient gradient = {upload(ctx, NULL, how.atom_count * sizeof(tern_vec3)),
                                          upload(ctx, NULL, how.atom_count * sizeof(float)), NULL,
                                          NULL};
    for (int adjoint = 0; adjoint < 2; adjoint++) {
        double times[GPU_TURNS];
        const int turns = gpu ? GPU_TURNS : how.atom_count < 10000 ? CPU_TURNS : 1;
        for (int turn = 0; turn < turns; turn++) {
            const double began = milliseconds();
            check(ctx, adjoint ? tern_density_gradient(density, &model, map, &gradient)
                               : tern_density_compute(density, &model, map));
            check(ctx, tern_context_wait(ctx));
            times[turn] = milliseconds() - began;
        }
        printf("%.3g ", median(times, turns));
    }
    printf("%.3g\n", 1e-6 * (double)bytes);

    const void *const buffers[] = {model.x, model.forms, model.b, map, gradient.x, gradient.b};
    for (size_t k = 0; k < sizeof buffers / sizeof *buffers; k++)
        tern_buffer_destroy(ctx, (void *)buffers[k]);
    tern_density_destroy(density);
    tern_context_destroy(ctx);
    return EXIT_SUCCESS;
}
