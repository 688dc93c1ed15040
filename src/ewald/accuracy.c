#include "ewald/accuracy.h"

#include <string.h>

static const double shell_width = (double)SHARE_REACH / MESH_SHELLS;

/* A polynomial split's terms cancel, so in floats they err by 2e-6 of the force at the cut-off. */
static const double rounding_error = 4.0 / 3.0 * TERN_PI * 2e-6 * 2e-6;

/* The structure factor at a squared wave number in 1/nm^2. It rises as k^2 while charges screen
 * each other, and reaches 1 at the spacing of unlike charges, in a salt after a peak. The numbers
 * follow simulations of water, sodium chloride and an imidazolium salt. */
static float structure_factor(int medium, float k2)
{
    static const float onset[MEDIA] = {0.0f, 24.0f, 15.5f, 11.0f};
    static const float peak[MEDIA] = {0.0f, 0.0f, 1.5f, 0.5f};
    if (medium == MEDIUM_RANDOM)
        return 1.0f;
    const float x2 = k2 * (1.0f / (onset[medium] * onset[medium])), x4 = x2 * x2;
    return (0.035f * x2 + x4 * x4) / (1.0f - peak[medium] * x4 + x4 * x4);
}

static void measure_axes(const tern_triangular *box, const int32_t *mesh, mesh_weights *w)
{
    const tern_vec3 edges[3] = {vec3(box->xx, 0.0f, 0.0f), vec3(box->yx, box->yy, 0.0f),
                                vec3(box->zx, box->zy, box->zz)};
    for (int axis = 0; axis < 3; axis++) {
        const double turns = 2.0 * TERN_PI * mesh[axis] * w->cutoff;
        const tern_vec3 face = vec3_cross(edges[(axis + 1) % 3], edges[(axis + 2) % 3]);
        w->period[axis] = turns / sqrt((double)vec3_norm2(edges[axis]));
        w->alias[axis] = turns * sqrt((double)vec3_norm2(face)) / triangular_determinant(box);
    }
}

/* An alias spreads with its own structure factor, and gathers with its own wave vector. */
static void add_mixing(mesh_weights *w, int axis, int shell, int bin)
{
    const double k = shell_wave(shell), period = w->period[axis], alias = w->alias[axis];
    const float along = (float)(2.0 * fmin(bin_frequency(bin) * period, k) * period);
    const float part = (float)w->parts[axis][shell][bin], k2 = (float)(k * k);
    const float per_nm2 = (float)(1.0 / (w->cutoff * w->cutoff));
    for (int medium = 0; medium < MEDIA; medium++) {
        float *mixing = w->mixing[medium][shell][bin];
        const float gathered = (float)w->structure[medium][shell] / k2;
        for (int a = 0; a < ALIASES; a++) {
            const float m = (float)(a - MAIN_ALIAS),
                        far2 = k2 + m * (along + m * (float)(alias * alias));
            mixing[a] += part * (structure_factor(medium, far2 * per_nm2) + gathered * far2);
        }
        mixing[MAIN_ALIAS] = 0.0f;
    }
}

void tern_weigh_mesh(const tern_triangular *box, const int32_t *mesh, double cutoff,
                     mesh_weights *w)
{
    memset(w, 0, sizeof *w);
    w->cutoff = cutoff;
    measure_axes(box, mesh, w);
    for (int shell = 0; shell < SHELLS; shell++) {
        const double k = shell_wave(shell);
        for (int medium = 0; medium < MEDIA; medium++)
            w->structure[medium][shell] = structure_factor(medium, (float)pow(k / cutoff, 2));
        /* Each pair of the mesh's faces cuts two caps off the shell. */
        double kept = 1.0, each[3];
        for (int axis = 0; axis < 3; axis++) {
            each[axis] = fmin(1.0, 0.5 * w->period[axis] / k);
            kept -= 1.0 - each[axis];
        }
        kept = shell < MESH_SHELLS ? fmax(kept, 0.0) : 0.0;
        w->lost[shell] = 1.0 - kept;
        w->shell_count += kept > 0.0;
        for (int axis = 0; axis < 3 && kept > 0.0; axis++) {
            const double width = w->period[axis] / (2 * BINS * k);
            for (int bin = 0; bin < BINS && bin * width < 1.0; bin++) {
                w->parts[axis][shell][bin] = fmin(width, 1.0 - bin * width) * kept / each[axis];
                add_mixing(w, axis, shell, bin);
            }
        }
    }
}

void tern_mesh_losses(const mesh_weights *w, const window_spectrum *window, int medium,
                      double *losses)
{
    for (int shell = 0; shell < SHELLS; shell++)
        losses[shell] = w->lost[shell] * w->structure[medium][shell];
    for (int bin = 0; bin < BINS; bin++) {
        const double *value = window->value[bin];
        const double gain = window->deconvolution[bin] * value[MAIN_ALIAS];
        const double bias = gain * value[MAIN_ALIAS] - 1.0;
        for (int shell = 0; shell < w->shell_count; shell++) {
            double mixed = 0.0, part = 0.0;
            for (int a = 0; a < ALIASES; a++)
                mixed += w->mixing[medium][shell][bin][a] * value[a] * value[a];
            for (int axis = 0; axis < 3; axis++)
                part += w->parts[axis][shell][bin];
            losses[shell] += gain * gain * mixed + part * bias * bias * w->structure[medium][shell];
        }
    }
    /* A wave's force is 4 pi / k, and a shell holds k^2 dk / (2 pi^2) waves. */
    for (int shell = 0; shell < SHELLS; shell++)
        losses[shell] *= 8.0 * shell_width;
}

/* A charge's energy with itself ripples with its place between the mesh points. */
static double own_error(const mesh_weights *w, const window_spectrum *window, const double *shares)
{
    double sum = 0.0;
    for (int axis = 0; axis < 3; axis++) {
        for (int harmonic = 1; harmonic <= MAIN_ALIAS; harmonic++) {
            double ripple = 0.0;
            for (int bin = 0; bin < BINS; bin++) {
                double overlap = 0.0, weight = 0.0;
                for (int a = harmonic; a < ALIASES; a++)
                    overlap += window->value[bin][a] * window->value[bin][a - harmonic];
                for (int shell = 0; shell < w->shell_count; shell++)
                    weight += w->parts[axis][shell][bin] * shares[shell];
                ripple +=
                    2.0 / TERN_PI * shell_width * weight * overlap * window->deconvolution[bin];
            }
            sum += 0.5 * pow(ripple * harmonic * w->alias[axis], 2);
        }
    }
    return sum;
}

/* The force beyond the cut-off falls nearly exponentially, so its spectrum is a Lorentzian. */
static double dropped_error(const mesh_weights *w, const tern_split *split, int medium)
{
    const double rc = w->cutoff, step = 1.0 - split_force(split, rc * rc) * rc * rc * rc;
    const double decay = 2.0 * pow(split->coefficient * rc, 2) + 1.0;
    double structure = 1.0;
    for (int shell = 0; shell < SHELLS; shell++)
        structure += (w->structure[medium][shell] - 1.0) * 2.0 / TERN_PI * shell_width * decay /
                     (decay * decay + pow(shell_wave(shell), 2));
    return 2.0 * TERN_PI * step * step / decay * fmax(structure, 0.0);
}

static double mesh_share(const tern_split *split, double cutoff, double k)
{
    if (split->kind == TERN_SPLIT_GAUSSIAN)
        return exp(-pow(0.5 * k / (split->coefficient * cutoff), 2));
    const wave_moments moments = moments_at(k);
    return polynomial_share(split->terms, k, &moments);
}

mesh_errors tern_mesh_errors(const mesh_weights *w, const tern_pme_options *options)
{
    const pme_window window = tern_window_of(options);
    window_spectrum spectrum;
    for (int bin = 0; bin < BINS; bin++) {
        tern_window_transform(&window, bin_frequency(bin), spectrum.value[bin]);
        spectrum.deconvolution[bin] = tern_window_undo(&window, bin_frequency(bin));
    }
    double shares[SHELLS], losses[SHELLS];
    for (int shell = 0; shell < SHELLS; shell++)
        shares[shell] = mesh_share(&options->split, w->cutoff, shell_wave(shell));
    mesh_errors errors = {.own = own_error(w, &spectrum, shares)};
    for (int medium = 0; medium < MEDIA; medium++) {
        tern_mesh_losses(w, &spectrum, medium, losses);
        for (int shell = 0; shell < SHELLS; shell++)
            errors.medium[medium] += losses[shell] * shares[shell] * shares[shell];
        errors.medium[medium] += options->split.kind == TERN_SPLIT_GAUSSIAN
                                     ? dropped_error(w, &options->split, medium)
                                     : rounding_error;
    }
    return errors;
}
