/** @file
 *  All forces of a system at any positions, for integrators and minimisers of the caller's own.
 *  The pair list is renewed whenever an atom has moved far enough to need that. */
#ifndef TERN_POTENTIAL_H
#define TERN_POTENTIAL_H

#include <tern/fileio.h>
#include <tern/workspace.h>

TERN_BEGIN_DECLS

/** The force modules of a system. */
typedef struct tern_potential tern_potential;

/** Options of tern_potential_create(). */
typedef struct tern_potential_options {
    size_t struct_size; /**< Set by #TERN_POTENTIAL_OPTIONS_INIT. */
    double skin;        /**< nm, 0 to 10, by which the pair list is wider than the cut-off. */
    int64_t keep_mesh;  /**< Not 0: keep the input's PME; see tern_pme_choose(). */
} tern_potential_options;

/** The default: a skin of 0.15 nm. */
#define TERN_POTENTIAL_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(tern_potential_options), 0.15, 0                                                    \
    }

/** Copies what it needs of the input's system, box and interactions; see tern_run_input_init().
 *  @return TERN_ERR_UNSUPPORTED for an electric field or pulling, which depend on the time. */
TERN_API tern_status tern_potential_create(tern_context *ctx, const tern_run_input *input,
                                           const tern_potential_options *options,
                                           tern_potential **out);

/** Frees the potential. Accepts NULL. */
TERN_API void tern_potential_destroy(tern_potential *self);

/** Writes the forces at `x` to `f`, both in context memory, and waits. Virtual sites count where
 *  their atoms put them, and hand their forces on. A `box` replaces the last one, within the limits
 *  of tern_simulation_set_state(). It and `energies` are in host memory, and may be NULL. */
TERN_API tern_status tern_potential_compute(tern_potential *self, const tern_vec3 *x,
                                            const tern_triangular *box, tern_vec3 *f,
                                            tern_energies *energies);

TERN_END_DECLS
#endif
