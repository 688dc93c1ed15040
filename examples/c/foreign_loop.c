/* Another engine's loop, with its own memory, stream and forces. It takes from Tern only the update
 * with constraints and the scaling. Rigid waters swing in a trap and are slowly cooled. */
#include <tern/scaling.h>
#include <tern/update.h>

#include "example.h"

enum { WATERS = 100, ATOMS = 3 * WATERS, STEPS = 200 };

#ifdef __CUDACC__
static cudaStream_t stream;
static tern_vec3 *open_engine(size_t count)
{
    tern_vec3 *memory = NULL;
    const bool ready = cudaStreamCreate(&stream) == cudaSuccess &&
                       cudaMalloc(&memory, count * sizeof *memory) == cudaSuccess;
    check(NULL, ready ? TERN_OK : TERN_ERR_DEVICE);
    return memory;
}
#define close_engine(memory) (cudaFree(memory), cudaStreamDestroy(stream))
#else
static void *stream;
static tern_vec3 *open_engine(size_t count)
{
    tern_vec3 *memory = malloc(count * sizeof *memory);
    check(NULL, memory ? TERN_OK : TERN_ERR_MEMORY);
    return memory;
}
#define close_engine(memory) free(memory)
#endif

KERNEL trap(const tern_vec3 *x, tern_vec3 *f)
{
    FOR_EACH(i, ATOMS)
    {
        const tern_vec3 pull = {-100.0f * x[i].x, -200.0f * x[i].y, -300.0f * x[i].z};
        f[i] = pull;
    }
}

int main(void)
{
    static tern_vec3 start[2 * ATOMS]; /* positions, then velocities */
    static float masses[ATOMS];
    static tern_water waters[WATERS];
    for (int w = 0; w < WATERS; w++) {
        const tern_water water = {{3 * w, 3 * w + 1, 3 * w + 2}, 0.1f, 0.16f};
        waters[w] = water;
        for (int k = 0; k < 3; k++) {
            const float side = k == 0 ? 0.0f : k == 1 ? 0.08f : -0.08f;
            const tern_vec3 place = {0.003f * (float)w + side, k ? 0.16f : 0.1f, 0.05f};
            start[3 * w + k] = place;
            masses[3 * w + k] = k ? 1.0f : 16.0f;
        }
    }
    tern_vec3 *x = open_engine(3 * ATOMS), *v = x + ATOMS, *f = v + ATOMS;
    tern_context *ctx = open_context(BACKEND, stream);
    check(ctx, tern_copy(ctx, x, start, sizeof start));

    static tern_system system;
    system.atom_count = ATOMS, system.masses = masses;
    system.water_count = WATERS, system.waters = waters;
    const tern_update_options options = TERN_UPDATE_OPTIONS_INIT;
    tern_update *update = NULL;
    check(ctx, tern_update_create(ctx, &options, &update));
    check(ctx, tern_update_set(update, &system));

    const tern_triangular cooling = {0.98f, 0, 0, 0.98f, 0, 0.98f};
    for (int step = 1; step <= STEPS; step++) { /* nothing in here waits for a GPU */
        LAUNCH(trap, stream, x, f);
        check(ctx, tern_update_integrate(update, f, v, x, NULL, NULL));
        if (step % 10 == 0)
            check(ctx, tern_scale(ctx, &cooling, ATOMS, v));
    }
    check(ctx, tern_copy(ctx, start, x, sizeof start));
    check(ctx, tern_context_wait(ctx));
    for (int i = ATOMS - 3; i < ATOMS; i++)
        printf("%.6f %.6f %.6f\n", start[i].x, start[i].y, start[i].z);

    tern_update_destroy(update);
    tern_context_destroy(ctx);
    close_engine(x);
    return EXIT_SUCCESS;
}
