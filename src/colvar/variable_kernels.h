/* From positions to centres, variables and biases, and back to the forces on the centres. */
#ifndef TERN_COLVAR_VARIABLE_KERNELS_H
#define TERN_COLVAR_VARIABLE_KERNELS_H

#include "colvar/biases.h"
#include "colvar/geometry.h"
#include "core/random.h"

/* What an evaluation is for. Only a step reads the state. */
typedef enum colvar_purpose { FOR_STEP, FOR_START, FOR_GRADIENT } colvar_purpose;

typedef struct colvar_args {
    colvars_view view;
    const tern_vec3 *x;
    tern_moment moment;
    double *state;
    colvar_purpose purpose;
    int32_t variable; /* FOR_GRADIENT: the one that gets a force of 1 */
} colvar_args;

typedef colvar_args sum_block_args, sum_cylinder_args, settle_colvars_args;

TERN_INLINE double time_of_moment(const tern_moment *m)
{
    return m->time_origin + m->time_step * (double)step_number(m->step);
}

/* NULL unless the centre follows that. */
TERN_INLINE const double *last_place(const colvar_args *a, int32_t centre)
{
    return a->view.centres[centre].follows && a->purpose == FOR_STEP ? a->state + 3 * (size_t)centre
                                                                     : NULL;
}

TERN_INLINE void sum_block_item(const colvar_args *a, int32_t number)
{
    const entry_block block = a->view.blocks[number];
    const tern_lattice lattice = lattice_load(a->view.lattice);
    const double *last = last_place(a, block.owner);
    dvec sum = {0.0, 0.0, 0.0};
    for (int32_t k = block.first + lanes_self(); k < block.end; k += LANE_COUNT) {
        const centre_entry e = a->view.entries[k];
        const dvec from = last ? dvec_load(last) : dvec_of(a->x[e.partner]);
        sum = dvec_add_scaled(sum, dvec_shortest(&lattice, dvec_sub(dvec_of(a->x[e.atom]), from)),
                              e.reach);
    }
    sum = dvec_total(sum);
    if (lanes_self() == 0)
        a->view.block_sums[number] = sum;
}
TERN_KERNEL(sum_block);

TERN_INLINE dvec find_centre(const colvar_args *a, int32_t number)
{
    const centre_layout c = a->view.centres[number];
    const double *last = last_place(a, number);
    dvec place = last            ? dvec_load(last)
                 : c.anchor >= 0 ? dvec_of(a->x[c.anchor])
                                 : dvec3(0.0, 0.0, 0.0);
    for (int32_t k = 0; k < c.block_count; k++)
        place = dvec_add(place, a->view.block_sums[c.first_block + k]);
    return place;
}

TERN_INLINE double expected_value(const colvar_args *a, const tern_variable *v)
{
    return v->expected + v->expected_rate * time_of_moment(&a->moment);
}

TERN_INLINE dvec or_origin(const colvar_args *a, const tern_variable *v, int end, dvec place)
{
    return a->view.centres[v->centres[end]].anchor < 0 ? dvec_load(v->origin) : place;
}

/* Where the expected value puts the first centre. */
TERN_INLINE dvec cylinder_foot(const colvar_args *a, const tern_variable *v, dvec second)
{
    return dvec_add_scaled(or_origin(a, v, 1, second), dvec_load(v->axis), -expected_value(a, v));
}

TERN_INLINE cylinder_place cylinder_atom(const tern_lattice *lattice, const tern_variable *v,
                                         dvec foot, tern_vec3 x)
{
    return place_in_cylinder(dvec_shortest(lattice, dvec_sub(dvec_of(x), foot)), dvec_load(v->axis),
                             v->radius);
}

TERN_INLINE void sum_cylinder_item(const colvar_args *a, int32_t number)
{
    const entry_block block = a->view.cylinder_blocks[number];
    const tern_variable *v = &a->view.variables[block.owner].given;
    const tern_lattice lattice = lattice_load(a->view.lattice);
    const dvec foot = cylinder_foot(a, v, find_centre(a, v->centres[1]));
    cylinder_sums s = {0.0, 0.0, {0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}};
    for (int32_t k = block.first + lanes_self(); k < block.end; k += LANE_COUNT) {
        const centre_entry e = a->view.entries[k];
        const cylinder_place p = cylinder_atom(&lattice, v, foot, a->x[e.atom]);
        s.weight += e.share * p.weight, s.height += e.share * p.weight * p.height;
        s.lean = dvec_add_scaled(s.lean, p.lean, e.share);
        s.moment = dvec_add_scaled(s.moment, p.lean, e.share * p.height);
    }
    const cylinder_sums total = {lanes_total(s.weight), lanes_total(s.height), dvec_total(s.lean),
                                 dvec_total(s.moment)};
    if (lanes_self() == 0)
        a->view.cylinder_block_sums[number] = total;
}
TERN_KERNEL(sum_cylinder);

TERN_INLINE void blame_variable(const colvars_view *view, int32_t variable, tern_fault fault)
{
    if (fault_raise(view->faults, fault))
        view->totals->culprit = variable + 1;
}

/* Returns the first centre as the cylinder sees it. */
TERN_INLINE dvec close_cylinder(const colvar_args *a, int32_t number)
{
    const colvars_view *view = &a->view;
    const tern_variable *v = &view->variables[number].given;
    const cylinder_sums *block = view->cylinder_block_sums + view->variables[number].first_block;
    cylinder_sums s = *block;
    for (int32_t k = BLOCK_ENTRIES; k < view->centres[v->centres[0]].entry_count;
         k += BLOCK_ENTRIES) {
        block++;
        s.weight += block->weight, s.height += block->height;
        s.lean = dvec_add(s.lean, block->lean), s.moment = dvec_add(s.moment, block->moment);
    }
    if (s.weight == 0)
        blame_variable(view, number, FAULT_EMPTY_CYLINDER);
    variable_work *work = &view->work[number];
    work->per_weight = s.weight == 0 ? 0.0 : 1.0 / s.weight;
    work->height = s.height * work->per_weight;
    work->around = cylinder_foot(a, v, view->places[v->centres[1]]);
    work->sideways = dvec_scale(dvec_add_scaled(s.moment, s.lean, -work->height), work->per_weight);
    return dvec_add_scaled(work->around, dvec_load(v->axis), work->height);
}

TERN_INLINE dvec without_ignored(const tern_variable *v, dvec d)
{
    return dvec3(v->ignored[0] ? 0.0 : d.x, v->ignored[1] ? 0.0 : d.y, v->ignored[2] ? 0.0 : d.z);
}

/* Whether a vector is over 0.49 of the way to another image, as GROMACS reckons that: by the box
 * vectors of the components that count, or by the widths along those of the axis. */
TERN_INLINE bool nears_image(const tern_variable *v, const tern_triangular *b, dvec d)
{
    const bool along = v->kind == TERN_VARIABLE_DIRECTION || v->kind == TERN_VARIABLE_CYLINDER;
    const dvec rows[3] = {{b->xx, 0, 0}, {b->yx, b->yy, 0}, {b->zx, b->zy, b->zz}};
    const double parts[3] = {d.x, d.y, d.z};
    const double widths2[3] = {b->xx * b->xx - b->yx * b->yx - b->zx * b->zx,
                               b->yy * b->yy - b->zy * b->zy, b->zz * b->zz};
    double length2 = 0.0, room2 = INFINITY;
    TERN_UNROLL
    for (int k = 0; k < 3; k++) {
        if (along ? v->axis[k] == 0 : v->ignored[k])
            continue;
        const dvec row = without_ignored(v, rows[k]);
        length2 += parts[k] * parts[k];
        room2 = fmin(room2, along ? widths2[k] : dvec_dot(row, row));
    }
    return room2 > 0 && length2 > 0.49 * 0.49 * room2;
}

TERN_INLINE dvec find_vector(const colvar_args *a, int32_t number, int k)
{
    const colvars_view *view = &a->view;
    const tern_variable *v = &view->variables[number].given;
    const tern_lattice lattice = lattice_load(view->lattice);
    const bool periodic = v->kind == TERN_VARIABLE_PERIODIC_DIRECTION;
    dvec from = or_origin(a, v, 2 * k, view->places[v->centres[2 * k]]);
    if (k == 0) {
        from = v->kind == TERN_VARIABLE_CYLINDER ? close_cylinder(a, number) : from;
        dvec_store(view->variable_reports[number].base, from);
    }
    const dvec to = or_origin(a, v, 2 * k + 1, view->places[v->centres[2 * k + 1]]);
    const dvec ahead = dvec_scale(dvec_load(v->axis), periodic ? expected_value(a, v) : 0.0);
    const dvec d = without_ignored(
        v, dvec_add(dvec_shortest(&lattice, dvec_sub(dvec_sub(to, from), ahead)), ahead));
    if (v->guarded && !periodic && nears_image(v, &lattice.box, d))
        blame_variable(view, number, FAULT_PULLED_APART);
    return d;
}

TERN_INLINE void subtract_outer(double *tensor, dvec a, dvec b)
{
    tensor[TERN_XX] -= a.x * b.x, tensor[TERN_XY] -= 0.5 * (a.x * b.y + a.y * b.x);
    tensor[TERN_YY] -= a.y * b.y, tensor[TERN_XZ] -= 0.5 * (a.x * b.z + a.z * b.x);
    tensor[TERN_ZZ] -= a.z * b.z, tensor[TERN_YZ] -= 0.5 * (a.y * b.z + a.z * b.y);
}

TERN_INLINE void measure_variable(const colvar_args *a, int32_t number)
{
    const tern_variable *v = &a->view.variables[number].given;
    tern_variable_report *report = &a->view.variable_reports[number];
    variable_work *work = &a->view.work[number];
    const dvec zero = {0.0, 0.0, 0.0}, axis = dvec_load(v->axis);
    dvec d[MAX_VECTORS] = {zero, zero, zero}, slopes[MAX_VECTORS] = {axis, zero, zero};
    for (int k = 0; k < vector_count(v->kind); k++)
        d[k] = find_vector(a, number, k);
    const bool angle = v->kind == TERN_VARIABLE_ANGLE || v->kind == TERN_VARIABLE_AXIS_ANGLE;
    const bool distance = v->kind == TERN_VARIABLE_DISTANCE;
    report->value = distance ? measure_length(d[0], slopes)
                    : angle  ? measure_angle(d[0], v->kind == TERN_VARIABLE_ANGLE ? d[1] : axis,
                                             slopes, slopes + 1)
                    : v->kind == TERN_VARIABLE_DIHEDRAL ? measure_dihedral(d, slopes)
                                                        : dvec_dot(d[0], axis);
    const double expected = wrapped_if(v->kind == TERN_VARIABLE_DIHEDRAL, expected_value(a, v));
    report->expected = expected;
    if (v->guarded &&
        (((distance || angle) && expected < 0) || (angle && expected > TERN_PI + 1e-9)))
        blame_variable(&a->view, number, FAULT_REFERENCE);
    double box[TERN_COMPONENTS] = {0.0};
    for (int k = 0; k < vector_count(v->kind); k++) {
        work->slopes[k] = without_ignored(v, slopes[k]);
        dvec_store(report->vectors[k], d[k]);
        if (v->kind != TERN_VARIABLE_PERIODIC_DIRECTION)
            subtract_outer(box, d[k], work->slopes[k]);
    }
    for (int k = 0; k < TERN_COMPONENTS; k++)
        work->box[k] = box[k];
}

TERN_INLINE void total_coordinations(const colvar_args *a)
{
    const colvars_view *view = &a->view;
    for (int32_t c = 0; c < view->contact_count; c++) {
        const int32_t number = view->contact_variables[c];
        for (int k = 0; k < (a->moment.flags & TERN_COMPUTE_ENERGY ? CONTACT_SUMS : 1); k++) {
            const double total = contacts_total(&view->contacts[c], k);
            if (team_member() == 0)
                *(k ? &view->work[number].box[k - 1] : &view->variable_reports[number].value) =
                    total;
        }
    }
}

TERN_INLINE void apply_bias(const colvar_args *a, int32_t number, double *state)
{
    const colvars_view *view = &a->view;
    const bias_layout *b = &view->biases[number];
    const int64_t step = step_number(a->moment.step);
    bias_result r = {{0, 0, 0, b->given.strength, 0, 0, 0}, {0, 0}};
    r.report.at = b->given.at + b->given.rate * time_of_moment(&a->moment);
    if (b->given.kind == TERN_BIAS_METADYNAMICS) {
        const int32_t stray = climb_hills(b, view->variable_reports, step, &r, state);
        if (stray >= 0)
            blame_variable(view, stray, FAULT_OFF_GRID);
    } else {
        restrain(b, view->variable_reports[b->given.variable].value, step, &r, state);
    }
    r.report.squared_force = r.forces[0] * r.forces[0] + r.forces[1] * r.forces[1];
    if (!fixed_fits((float)(fabs(r.report.energy) + fabs(r.forces[0]) + fabs(r.forces[1]))))
        blame_variable(view, argument_of(&b->given, 0), FAULT_BIAS);
    view->bias_reports[number] = r.report;
    for (int k = 0; k < MAX_AXES; k++)
        view->argument_forces[MAX_AXES * number + k] = r.forces[k];
}

TERN_INLINE double force_on_variable(const colvar_args *a, int32_t number)
{
    if (a->purpose == FOR_GRADIENT)
        return number == a->variable ? 1.0 : 0.0;
    double force = 0.0;
    for (int32_t k = a->view.variables[number].first_argument; k >= 0;
         k = a->view.biases[k / MAX_AXES].next_argument[k % MAX_AXES])
        force += a->view.argument_forces[k];
    return force;
}

TERN_INLINE dvec force_on_centre(const colvars_view *view, int32_t number)
{
    dvec sum = {0.0, 0.0, 0.0};
    for (int32_t end = view->centres[number].first_end; end >= 0;) {
        const int32_t variable = end / MAX_ENDS, k = end % MAX_ENDS;
        const variable_work *work = &view->work[variable];
        const double force = view->variable_reports[variable].force;
        sum = dvec_add_scaled(sum, dvec_add(work->slopes[k / 2], work->sideways),
                              k % 2 ? force : -force);
        end = view->variables[variable].next_end[k];
    }
    return sum;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): k is declared */
#define FOR_TEAM(k, count) for (int32_t k = team_member(); k < (count); k += team_size())

TERN_INLINE void total_biases(const colvars_view *view)
{
    for (int component = 0; component <= TERN_COMPONENTS; component++) {
        const bool energy = component == TERN_COMPONENTS;
        double sum = 0.0;
        FOR_TEAM(k, energy ? view->bias_count : view->variable_count)
        sum += energy ? view->bias_reports[k].energy
                      : 0.5 * view->variable_reports[k].force * view->work[k].box[component];
        sum = team_total(sum);
        if (team_member() == 0)
            *(energy ? &view->totals->energy : &view->totals->virial[component]) = sum;
    }
}

/* One team. Steps that follow a fault are repeated or thrown away, and leave the state alone. */
TERN_INLINE void settle_colvars_item(const colvar_args *a, int32_t team)
{
    (void)team;
    const colvars_view *view = &a->view;
    double *state = view->faults->first == FAULT_NONE ? a->state : NULL;
    FOR_TEAM(k, view->centre_count)
    {
        view->places[k] = find_centre(a, k);
        if (state)
            dvec_store(state + 3 * (size_t)k, view->places[k]);
    }
    if (a->purpose == FOR_START)
        return;
    total_coordinations(a);
    team_sync();
    FOR_TEAM(k, view->variable_count)
    if (view->variables[k].given.kind != TERN_VARIABLE_COORDINATION)
        measure_variable(a, k);
    team_sync();
    FOR_TEAM(k, a->purpose == FOR_STEP ? view->bias_count : 0)
    apply_bias(a, k, state);
    team_sync();
    FOR_TEAM(k, view->variable_count)
    view->variable_reports[k].force = force_on_variable(a, k);
    team_sync();
    FOR_TEAM(k, view->centre_count)
    view->centre_forces[k] = force_on_centre(view, k);
    if (a->moment.flags & TERN_COMPUTE_ENERGY)
        total_biases(view);
}
TERN_KERNEL(settle_colvars);

#endif
