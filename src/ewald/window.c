#include "ewald/window.h"

#include <string.h>

#include "ewald/moments.h"

pme_window tern_window_b_spline(int32_t order)
{
    /* w[k + 1][p + 1], with a border of zeros. From order n - 1 to n:
     * w_k <- ((t + n - 1 - k) w_(k-1) + (k + 1 - t) w_k) / (n - 1). */
    double w[MAX_ORDER + 1][MAX_ORDER + 1] = {{0}};
    w[1][1] = 1.0;
    for (int n = 2; n <= order; n++)
        for (int k = n - 1; k >= 0; k--)
            for (int p = n - 1; p >= 0; p--)
                w[k + 1][p + 1] = (w[k][p] + (n - 1 - k) * w[k][p + 1] + (k + 1) * w[k + 1][p + 1] -
                                   w[k + 1][p]) /
                                  (n - 1);
    pme_window window = {order, {{0}}, true};
    for (int k = 0; k < order; k++)
        for (int p = 0; p < order; p++)
            window.coefficients[p][k] = (float)w[k + 1][p + 1];
    return window;
}

pme_window tern_window_of(const tern_pme_options *options)
{
    pme_window window = {options->order, {{0}}, false};
    _Static_assert(sizeof window.coefficients == sizeof options->window, "the same layout");
    memcpy(window.coefficients, options->window, sizeof options->window);
    for (int p = 0; p <= MAX_WINDOW_DEGREE; p++)
        for (int k = 0; k < MAX_ORDER; k++)
            if (window.coefficients[p][k] != 0.0f)
                return window;
    return tern_window_b_spline(options->order);
}

bool tern_window_is_valid(const pme_window *window)
{
    enum { SAMPLES = 16 };
    const int order = window->order;
    bool valid = true;
    for (int p = 0; p <= MAX_WINDOW_DEGREE; p++)
        for (int k = p <= window_degree(order) ? order : 0; k < MAX_ORDER; k++)
            valid &= window->coefficients[p][k] == 0.0f;
    for (int i = 0; i <= SAMPLES; i++) {
        const float t = (float)i / SAMPLES;
        float sum = 0.0f;
        for (int k = 0; k < order; k++) {
            const float weight = window_weight(window, order, k, t);
            valid &= weight > -1e-3f &&
                     fabsf(weight - window_weight(window, order, order - 1 - k, 1.0f - t)) < 1e-5f;
            sum += weight;
        }
        valid &= fabsf(sum - 1.0f) < 1e-5f;
    }
    return valid;
}

void tern_window_unit_transforms(int order, double frequency, double (*transforms)[MAX_ORDER])
{
    const double x = 2.0 * TERN_PI * frequency;
    const wave_moments moments = moments_at(x);
    for (int k = 0; k < order; k++) {
        const double start = x * (0.5 * order - 1 - k), c = cos(start), s = sin(start);
        for (int p = 0; p <= window_degree(order); p++)
            transforms[p][k] = c * moments.cosine[p] - s * moments.sine[p];
    }
}

void tern_window_transform(const pme_window *window, double frequency, double *values)
{
    for (int a = 0; a < ALIASES; a++) {
        double unit[MAX_WINDOW_DEGREE + 1][MAX_ORDER] = {{0}};
        tern_window_unit_transforms(window->order, frequency + a - MAIN_ALIAS, unit);
        values[a] = 0.0;
        for (int p = 0; p <= window_degree(window->order); p++)
            for (int k = 0; k < window->order; k++)
                values[a] += window->coefficients[p][k] * unit[p][k];
    }
}

double tern_window_undo(const pme_window *window, double frequency)
{
    if (!window->is_b_spline) {
        double values[ALIASES];
        tern_window_transform(window, frequency, values);
        return least_squares_undo(values);
    }
    double re = 0.0, im = 0.0;
    for (int k = 0; k < window->order; k++) {
        re += window->coefficients[0][k] * cos(2.0 * TERN_PI * frequency * k);
        im += window->coefficients[0][k] * sin(2.0 * TERN_PI * frequency * k);
    }
    return 1.0 / (re * re + im * im);
}

void tern_window_deconvolution(const pme_window *window, int32_t size, float *factors)
{
    for (int32_t wave = 0; 2 * wave <= size; wave++) {
        /* A B-spline of odd order has a zero at the highest frequency; its neighbour stands in. */
        const bool zero = window->is_b_spline && window->order % 2 == 1 && 2 * wave == size;
        factors[wave] = factors[wave > 0 ? size - wave : 0] =
            (float)tern_window_undo(window, (double)(wave - zero) / size);
    }
}
