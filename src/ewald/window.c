#include "ewald/window.h"

#include "core/units.h"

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
    pme_window window = {order, {{0}}};
    for (int k = 0; k < order; k++)
        for (int p = 0; p < order; p++)
            window.coefficients[p][k] = (float)w[k + 1][p + 1];
    return window;
}

static double squared_modulus(const pme_window *window, int32_t size, int32_t wave)
{
    double re = 0.0, im = 0.0;
    for (int k = 0; k < window->order; k++) {
        re += window->coefficients[0][k] * cos(2.0 * TERN_PI * wave * k / size);
        im += window->coefficients[0][k] * sin(2.0 * TERN_PI * wave * k / size);
    }
    return re * re + im * im;
}

void tern_window_deconvolution(const pme_window *window, int32_t size, float *factors)
{
    for (int32_t wave = 0; wave < size; wave++) {
        /* An odd order has a zero at the highest frequency; its neighbour stands in. */
        const bool zero = window->order % 2 == 1 && 2 * wave == size;
        factors[wave] = (float)(1.0 / squared_modulus(window, size, wave - zero));
    }
}
