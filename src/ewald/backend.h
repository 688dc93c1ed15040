/* The module's state, and the stages that each back end implements its own way. */
#ifndef TERN_EWALD_BACKEND_H
#define TERN_EWALD_BACKEND_H

#include <tern/ewald.h>

#include "ewald/solve_kernels.h"
#include "ewald/window.h"
#include "fft/fft.h"
#include "workspace/slots.h"

TERN_BEGIN_DECLS

enum { MAX_MESH = 4096, MAX_MESH_POINTS = 1 << 30 };

typedef struct pme_backend {
    /* Allocates `private_state` and `influence` from the module's pool. */
    tern_status (*prepare)(tern_pme *self);
    /* Spreads the sources' charges, convolves them and gathers their forces. Ends by copying the
     * box to influence_box, and with `closing` unless that is NULL. */
    tern_status (*run_pass)(tern_pme *self, const solve_args *solve,
                            const close_mesh_args *closing);
} pme_backend;

const pme_backend *tern_pme_backend_cpu(void);
const pme_backend *tern_pme_backend_cuda(void);

/* One round of spreading, convolving and gathering. Charges take one and Lennard-Jones up to seven.
 */
enum { MAX_PASSES = 7 };

typedef struct mesh_pass {
    const float *weights; /* per atom; NULL for the charges */
    double largest;       /* of their sizes */
    float sign;           /* of the interaction */
} mesh_pass;

struct tern_pme {
    tern_pool pool;
    const pme_backend *backend;
    void *private_state;
    tern_workspace *workspace;
    tern_pme_options options;
    pme_window window;
    tern_fft *fft; /* a library's transforms, only for a size that fft/plan.h does not take */
    float *influence;
    tern_triangular *influence_box;
    const float *deconvolution[3];
    const tern_vec4 *shares; /* of a polynomial split; else NULL */
    tern_sum *solve_sums;
    int32_t pass_count;
    mesh_pass passes[MAX_PASSES];
    tern_vec4 *weighted; /* on a CPU, per slot: the position and a pass's weight */
    /* For the back end: the present pass's slots, weights and largest charge. */
    tern_slots sources;
    const float *source_weights;
    double largest_source;
};

tern_status tern_pme_check_options(tern_context *ctx, const tern_pme_options *options,
                                   bool dispersion);

/* The energy of a net charge in its background, times the volume. */
double tern_pme_background(const tern_pme *self, double charge);

/* After the first, the second queues a pass with other charges than the workspace's, and without a
 * background. Its forces and sums go where `slots`, a copy of the workspace's, points. */
tern_status tern_pme_expect_charges(tern_pme *self);
tern_status tern_pme_add_charges(tern_pme *self, const tern_slots *slots, const float *charges,
                                 double largest, bool energy);

/* Replaces the pass of the charges by those of Lennard-Jones. */
tern_status tern_pme_load_passes(tern_pme *self, tern_pool *scratch, tern_lj_mesh_kind rule,
                                 const tern_pair_topology *topology);

TERN_END_DECLS
#endif
