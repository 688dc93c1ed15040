/* The part of an alchemical system that depends on lambda. The usual modules get the rest, in which
 * perturbed atoms have neither charge nor Lennard-Jones. Mesh and dispersion correction are here.
 */
#ifndef TERN_ALCHEMY_ALCHEMY_H
#define TERN_ALCHEMY_ALCHEMY_H

#include <tern/ewald.h>
#include <tern/nbnxm.h>

#include "alchemy/account_kernels.h"
#include "alchemy/inertia_kernels.h"
#include "alchemy/pair_kernels.h"
#include "alchemy/term_kernels.h"

TERN_BEGIN_DECLS

typedef struct perturbation {
    tern_pool pool;
    const tern_alchemy *settings;
    tern_workspace *workspace;
    tern_pme *pme, *second_pme; /* the second is its own, where the charges differ */
    alchemy_view view;
    set_lambdas_args clock; /* its lambdas are followed by those of the states */
    perturbed_pairs_args pairs;
    float list_radius;
    int32_t term_count;
    const perturbed_term *terms;
    weigh_charges_args charges;
    bool between_states;
    double largest_charge;
    tern_sum *unused_forces;
    int32_t mass_count, cluster_count;
    const mass_change *masses;
    constraint_slopes_args constraints;
    double *differences;
} perturbation;

/* Refuses what is not implemented, and a state B that does not fit. The rest relies on it. */
tern_status tern_check_alchemy(tern_context *ctx, const tern_run_input *input);
/* Refuses a lambda that would pass 1 by this step. */
tern_status tern_check_growth(tern_context *ctx, const tern_alchemy *alchemy, int64_t last_step);

/* These change a copy of the input's system, with arrays from the pool: to what does not depend on
 * lambda; to each atom's larger charge and dispersion, which a pair list's buffer must allow for;
 * and to the masses and constraints at its lambda. */
tern_status tern_drop_perturbed(tern_pool *pool, const tern_alchemy *alchemy, tern_system *system);
tern_status tern_take_stronger(tern_pool *pool, const tern_alchemy *alchemy, tern_system *system);
tern_status tern_blend_inertia(tern_pool *pool, const tern_alchemy *alchemy, tern_system *system);

/* Whether an entry of a bonded list is left to this module. */
bool tern_term_is_perturbed(const tern_system *a, const tern_system *b, size_t list, size_t entry);
bool tern_inertia_is_perturbed(const tern_system *a, const tern_system *b);

/* It borrows all. `pme` may be NULL. */
tern_status tern_perturbation_create(tern_workspace *workspace, const tern_run_input *input,
                                     const tern_pair_model *model,
                                     const tern_verlet_schedule *lists, tern_pme *pme,
                                     perturbation **out);
void tern_perturbation_destroy(perturbation *self);

/* Must follow each search of the workspace's pairs. */
tern_status tern_perturbation_search(const perturbation *self);

/* A step queues the first, and then the other three, which may run side by side. */
tern_status tern_perturbation_begin(perturbation *self, tern_step step, alchemy_job job);
tern_status tern_perturbation_add_mesh(const perturbation *self);
tern_status tern_perturbation_add_second_mesh(const perturbation *self);
tern_status tern_perturbation_add(const perturbation *self, bool foreign);

/* Whether the second mesh has work in the step that has begun. */
static inline bool uses_second_mesh(const perturbation *self)
{
    return self && self->second_pme && (self->between_states || self->view.job == JOB_SLOPES);
}

/* After JOB_SLOPES: with all forces and the last half step's velocities; with velocities that have
 * this weight in the kinetic energy; and at last, to set TERN_LAMBDA_KINDS slopes and, after
 * foreign energies, the `differences`. */
tern_status tern_perturbation_add_constraints(const perturbation *self, const tern_vec3 *v);
tern_status tern_perturbation_add_masses(const perturbation *self, const tern_vec3 *v,
                                         double weight);
tern_status tern_perturbation_conclude(const perturbation *self, bool foreign,
                                       tern_energy_value *slopes);

/* The parts of its creation. */
tern_status tern_load_perturbed_pairs(perturbation *self, tern_pool *scratch, const tern_system *a,
                                      const tern_pair_model *model);
tern_status tern_load_perturbed_terms(perturbation *self, tern_pool *scratch, const tern_system *a);
tern_status tern_load_inertia(perturbation *self, tern_pool *scratch, const tern_run_input *input);

TERN_END_DECLS
#endif
