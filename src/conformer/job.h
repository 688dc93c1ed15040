/* What a team does with one conformer of a batch. */
#ifndef TERN_CONFORMER_JOB_H
#define TERN_CONFORMER_JOB_H

#include "conformer/embed.h"

/* `near` has NEAR_VECTORS of the widest pitch. */
TERN_INLINE void take_molecule(team *t, int32_t molecule, real *near)
{
    t->molecule = t->batch->molecules[molecule];
    t->bounds = (const real *)t->batch->bounds + t->molecule.tables;
    t->length = 4 * t->molecule.pitch;
    t->x = near, t->gradient = near + t->length;
    t->start = near + 2 * t->length, t->direction = near + 3 * t->length;
    EACH_ELEMENT (t, k)
        t->x[k] = t->gradient[k] = t->start[k] = 0;
    team_sync();
}

/* The caller's arrays have the coordinates of an atom together. */
TERN_INLINE int32_t element_of(const team *t, int32_t k, int32_t width)
{
    return width == 4 ? k % 4 * t->molecule.pitch + k / 4 : k % 3 * t->molecule.pitch + k / 3;
}

TERN_INLINE void load(const team *t, const real *from, int32_t width, real *vector)
{
    for (int32_t k = team_member(); k < width * t->molecule.atom_count; k += TEAM_SIZE)
        vector[element_of(t, k, width)] = from[k];
}

TERN_INLINE void store(const team *t, const real *vector, real factor, int32_t width, real *to)
{
    for (int32_t k = team_member(); k < width * t->molecule.atom_count; k += TEAM_SIZE)
        to[k] = factor * vector[element_of(t, k, width)];
}

TERN_INLINE void embed_conformer(team *t, const batch_job *job, int32_t conformer)
{
    const conformer_place place = job->batch.places[conformer];
    const tern_outcome outcome = embed(t, &job->embedding, place.number);
    store(t, t->x, outcome.ending == TERN_ENDING_DONE ? 1 : (real)NAN, 3,
          (real *)job->vectors + 3 * place.first_atom);
    if (team_member() == 0)
        job->outcomes[conformer] = outcome;
}

/* `kind` is the job's, as a constant. */
TERN_INLINE void work_on(team *t, const batch_job *job, job_kind kind, int32_t conformer,
                         real *near)
{
    take_molecule(t, job->batch.places[conformer].molecule, near);
    if (kind == JOB_EMBED) {
        embed_conformer(t, job, conformer);
        return;
    }
    const tern_stage *stage = &job->stage;
    const energy_form form = {stage->kind, (real)stage->basin, (real)stage->chiral_weight,
                              (real)stage->fourth_weight};
    const int32_t width = stage->kind == TERN_STAGE_DG ? 4 : 3;
    const int64_t first = width * job->batch.places[conformer].first_atom;
    const bool active = !stage->active || stage->active[conformer];
    tern_outcome outcome = {TERN_ENDING_INACTIVE, 0};
    real energy = 0;
    if (active) {
        load(t, (const real *)job->x + first, width, t->x);
        if (stage->kind == TERN_STAGE_ETK)
            load(t, (const real *)(stage->start ? stage->start : job->x) + first, 3, t->start);
        if (kind == JOB_MINIMISE)
            outcome = minimise(t, &form, stage->iterations, (real)stage->tolerance, &energy);
        else
            energy = evaluate(t, &form, kind == JOB_GRADIENT);
    }
    if (kind == JOB_GRADIENT || (kind == JOB_MINIMISE && active))
        store(t, kind == JOB_GRADIENT ? t->gradient : t->x, 1, width, (real *)job->vectors + first);
    if (team_member() == 0)
        ((real *)job->energies)[conformer] = energy;
    if (team_member() == 0 && kind == JOB_MINIMISE)
        job->outcomes[conformer] = outcome;
}

TERN_INLINE real *far_memory(const batch_view *batch, int32_t team_number)
{
    return (real *)batch->memory + (size_t)team_number * FAR_VECTORS * 4 * batch->widest_pitch;
}

#endif
