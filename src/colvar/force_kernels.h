/* From the forces on centres and variables to those on atoms. */
#ifndef TERN_COLVAR_FORCE_KERNELS_H
#define TERN_COLVAR_FORCE_KERNELS_H

#include "colvar/variable_kernels.h"
#include "workspace/slots.h"

/* A gradient is summed in fixed point too, in finer steps than forces. */
#define GRADIENT_GAIN 65536.0

typedef struct hand_out_args {
    colvars_view view;
    const tern_vec3 *x;
    tern_slots slots; /* without places, each atom has the slot of its number */
    double gain;
    bool counts;  /* add the virial */
    int32_t term; /* and the energy, unless this is -1 */
} hand_out_args;

TERN_INLINE const force_run *run_of_item(const colvars_view *view, int32_t item)
{
    int32_t low = 0, high = view->run_count - 1;
    while (low < high) {
        const int32_t middle = (low + high + 1) / 2;
        if (view->runs[middle].first <= item)
            low = middle;
        else
            high = middle - 1;
    }
    return &view->runs[low];
}

/* The force of an item, and the atom that gets it. */
TERN_INLINE dvec force_of_item(const hand_out_args *a, int32_t item, int32_t *atom)
{
    const colvars_view *view = &a->view;
    if (item < view->entry_count) {
        const centre_entry e = view->entries[item];
        *atom = e.atom;
        return dvec_scale(view->centre_forces[e.centre], e.share);
    }
    const force_run run = *run_of_item(view, item);
    const variable_layout *v = &view->variables[run.variable];
    const double force = view->variable_reports[run.variable].force;
    if (v->given.kind == TERN_VARIABLE_COORDINATION) {
        const contacts_view *contacts = &view->contacts[v->contacts];
        *atom = contacts->atoms[item - run.first];
        return dvec_scale(dvec_of(contacts_gradient(contacts, item - run.first)), force);
    }
    const centre_entry e =
        view->entries[view->centres[v->given.centres[0]].first_entry + item - run.first];
    const variable_work *work = &view->work[run.variable];
    const tern_lattice lattice = lattice_load(view->lattice);
    const cylinder_place p = cylinder_atom(&lattice, &v->given, work->around, a->x[e.atom]);
    *atom = e.atom;
    return dvec_scale(
        dvec_add_scaled(dvec_scale(work->slopes[0], p.weight), p.lean, p.height - work->height),
        -force * e.share * work->per_weight);
}

/* Item 0 adds the sums, and the others a force each. */
TERN_INLINE void hand_out_item(const hand_out_args *a, int32_t item)
{
    const tern_slots *s = &a->slots;
    if (item == 0) {
        for (int k = 0; k < TERN_COMPONENTS && a->counts; k++)
            sum_add(&s->sums->virial[k], a->view.totals->virial[k], s->faults);
        if (a->counts && a->term >= 0)
            sum_add(&s->sums->terms[a->term], a->view.totals->energy, s->faults);
        return;
    }
    int32_t atom = 0;
    const tern_vec3 f = dvec_rounded(dvec_scale(force_of_item(a, item - 1, &atom), a->gain));
    if (f.x != 0.0f || f.y != 0.0f || f.z != 0.0f)
        slots_add_shared_force(s, s->place ? s->place[atom].slot : atom, f);
}
TERN_KERNEL(hand_out);

typedef struct take_gradient_args {
    tern_slots slots;
    const tern_variable_report *report;
    const variable_work *work;
    double *value, *box_derivative;
    tern_vec3 *gradient;
} take_gradient_args;

TERN_INLINE void take_gradient_item(const take_gradient_args *a, int32_t atom)
{
    if (a->gradient) {
        a->gradient[atom] = vec3_scale(slots_force(&a->slots, atom), (float)(1 / GRADIENT_GAIN));
        slots_clear_force(&a->slots, atom);
    }
    if (atom > 0)
        return;
    *a->value = a->report->value;
    for (int k = 0; k < 9 && a->box_derivative; k++)
        a->box_derivative[k] = a->work->box[k / 3 == k % 3 ? k / 3 : 2 + k / 3 + k % 3];
}
TERN_KERNEL(take_gradient);

#endif
