/* A simulation from a .tpr file with a force of its own: a spring between two atoms.
 * custom_force examples/peptide/peptide.tpr */
#include <math.h>

#include <tern/simulation.h>

#include "example.h"

typedef struct spring {
    int first, second;
    float length, stiffness;
} spring;

/* Positions are never wrapped, so atoms of one molecule need no nearest image. */
KERNEL pull(spring s, tern_force_call call)
{
    FOR_EACH(only, 1)
    {
        const tern_vec3 a = call.x[s.first], b = call.x[s.second];
        const tern_vec3 d = {b.x - a.x, b.y - a.y, b.z - a.z};
        const float r = sqrtf(d.x * d.x + d.y * d.y + d.z * d.z), stretch = r - s.length;
        const float k = s.stiffness * stretch / r;
        const tern_vec3 forth = {k * d.x, k * d.y, k * d.z}, back = {-k * d.x, -k * d.y, -k * d.z};
        call.f[s.first] = forth;
        call.f[s.second] = back;
        *call.energy = 0.5 * s.stiffness * stretch * stretch;
    }
}

static tern_status add_spring(void *data, const tern_force_call *call)
{
    LAUNCH(pull, call->stream, *(const spring *)data, *call);
    return TERN_OK;
}

int main(int count, char **words)
{
    if (count != 2)
        return fputs("usage: custom_force FILE.tpr\n", stderr), EXIT_FAILURE;
    tern_context *ctx = open_context(BACKEND, NULL);
    const tern_simulation_options options = TERN_SIMULATION_OPTIONS_INIT;
    tern_simulation *simulation = NULL;
    check(ctx, tern_simulation_open(ctx, words[1], &options, &simulation));
    spring s = {0, 40, 0.2f, 800.0f};
    if (tern_simulation_input(simulation)->system.atom_count <= (size_t)s.second)
        return fputs("The system has too few atoms.\n", stderr), EXIT_FAILURE;
    check(ctx, tern_simulation_add_force(simulation, add_spring, &s, TERN_VIRIAL_FROM_FORCES));

    puts("step spring temperature");
    for (int round = 0; round < 3; round++) {
        tern_observables now;
        check(ctx, tern_simulation_step(simulation, 20));
        check(ctx, tern_simulation_evaluate(simulation, NULL, &now));
        printf("%lld %.4f %.3f\n", (long long)tern_simulation_next_step(simulation),
               now.terms[TERN_TERM_CUSTOM], now.temperature);
    }
    tern_simulation_destroy(simulation);
    tern_context_destroy(ctx);
    return EXIT_SUCCESS;
}
