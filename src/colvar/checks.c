/* What a set of variables and biases must be like. */
#include "colvar/layout.h"

static bool all_finite(const double *values, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!isfinite(values[k]))
            return false;
    return true;
}

static tern_status check_centre(tern_context *ctx, size_t atom_count, const tern_centre *c,
                                int32_t number)
{
    TERN_TRY(tern_check_atoms(ctx, "centre's entry", c->atoms, c->atom_count, sizeof *c->atoms, 1,
                              atom_count));
    TERN_REQUIRE(ctx, (unsigned)c->imaging <= TERN_IMAGING_PREVIOUS,
                 "centre %d has an unknown rule for images", number);
    if (c->atom_count <= 1)
        return TERN_OK;
    TERN_REQUIRE(ctx,
                 c->imaging == TERN_IMAGING_CHAIN ||
                     (c->reference >= 0 && (size_t)c->reference < atom_count),
                 "the reference atom of centre %d is %d, which is not in the system", number,
                 c->reference);
    double sum = 0.0, size = 0.0;
    for (size_t k = 0; c->weights && k < c->atom_count; k++)
        sum += c->weights[k], size += fabs(c->weights[k]);
    TERN_REQUIRE(ctx, !c->weights || (isfinite(size) && fabs(sum) > 1e-9 * size),
                 "the masses or weights of centre %d add up to 0, or are not finite", number);
    return TERN_OK;
}

static tern_status check_variable(tern_context *ctx, const tern_colvar_set *set, int32_t number)
{
    const tern_variable *v = &set->variables[number];
    TERN_REQUIRE(ctx, (unsigned)v->kind <= TERN_VARIABLE_COORDINATION,
                 "variable %d is of an unknown kind", number);
    for (int32_t k = 0; k < 2 * vector_count(v->kind); k++)
        TERN_REQUIRE(ctx, v->centres[k] >= 0 && v->centres[k] < set->centre_count,
                     "variable %d names centre %d, and there are %d", number, v->centres[k],
                     set->centre_count);
    const bool has_axis = v->kind == TERN_VARIABLE_AXIS_ANGLE ||
                          (v->kind >= TERN_VARIABLE_DIRECTION && v->kind <= TERN_VARIABLE_CYLINDER);
    const dvec axis = dvec_load(v->axis);
    TERN_REQUIRE(ctx, !has_axis || fabs(dvec_dot(axis, axis) - 1.0) < 1e-5,
                 "the axis of variable %d is not a unit vector", number);
    TERN_REQUIRE(ctx, all_finite(v->origin, 3) && isfinite(v->expected + v->expected_rate),
                 "the origin or the expected value of variable %d is not finite", number);
    TERN_REQUIRE(ctx,
                 v->kind != TERN_VARIABLE_CYLINDER ||
                     (v->radius > 0 && set->centres[v->centres[0]].atom_count > 0),
                 "variable %d is a cylinder, and needs a radius and atoms in its first centre",
                 number);
    return TERN_OK;
}

static tern_status check_grid(tern_context *ctx, const tern_colvar_set *set,
                              const tern_metadynamics *m)
{
    TERN_REQUIRE(
        ctx, m->interval > 0 && isfinite(m->height) && m->tempering >= 0,
        "metadynamics needs a positive interval, a finite height and no negative tempering");
    double points = 1.0;
    for (const tern_grid_axis *a = m->axes; a < m->axes + m->axis_count; a++) {
        TERN_REQUIRE(ctx,
                     a->bins > 0 && a->width > 0 && a->high > a->low &&
                         isfinite(a->high - a->low + a->width),
                     "a metadynamics grid needs bins, a positive width and ends in order");
        TERN_REQUIRE(ctx,
                     set->variables[a->variable].kind != TERN_VARIABLE_DIHEDRAL ||
                         (fabs(a->low + TERN_PI) < 1e-9 && fabs(a->high - TERN_PI) < 1e-9),
                     "the metadynamics grid of a dihedral must go from -pi to pi");
        points *= a->bins + 1.0;
    }
    TERN_REQUIRE(ctx, points <= TERN_MAX_GRID_POINTS,
                 "a metadynamics grid has %.0f points, over the limit of %d", points,
                 TERN_MAX_GRID_POINTS);
    return TERN_OK;
}

static tern_status check_schedule(tern_context *ctx, const tern_bias *b, int32_t number)
{
    TERN_REQUIRE(ctx,
                 b->waypoint_count == 0 ||
                     (b->kind == TERN_BIAS_HARMONIC && b->waypoints && b->waypoint_count > 0 &&
                      b->waypoint_count <= TERN_MAX_COLVARS),
                 "only a harmonic bias has waypoints, and up to %d", TERN_MAX_COLVARS);
    for (const tern_waypoint *p = b->waypoints; p && p < b->waypoints + b->waypoint_count; p++)
        TERN_REQUIRE(
            ctx, isfinite(p->at + p->strength) && p->step >= (p > b->waypoints ? p[-1].step : 0),
            "the waypoints of bias %d must be finite, and their steps ascend from 0", number);
    return TERN_OK;
}

static tern_status check_bias(tern_context *ctx, const tern_colvar_set *set, int32_t number)
{
    const tern_bias *b = &set->biases[number];
    TERN_REQUIRE(ctx, (unsigned)b->kind <= TERN_BIAS_METADYNAMICS, "bias %d is of an unknown kind",
                 number);
    TERN_REQUIRE(ctx, argument_count(b) > 0 && argument_count(b) <= MAX_AXES,
                 "metadynamics takes one or two variables, and bias %d has %d", number,
                 argument_count(b));
    for (int32_t k = 0; k < argument_count(b); k++)
        TERN_REQUIRE(ctx, argument_of(b, k) >= 0 && argument_of(b, k) < set->variable_count,
                     "bias %d names variable %d, and there are %d", number, argument_of(b, k),
                     set->variable_count);
    const double numbers[] = {b->at, b->rate, b->strength, b->slope, b->offset, b->scale, b->power};
    TERN_REQUIRE(ctx, all_finite(numbers, TERN_COUNT_OF(numbers)) && b->side >= -1 && b->side <= 1,
                 "a number of bias %d is not finite, or its side is not -1, 0 or 1", number);
    TERN_REQUIRE(ctx, b->kind != TERN_BIAS_WALL || (b->side != 0 && b->scale > 0 && b->power > 0),
                 "bias %d is a wall, and needs a side and a positive scale and power", number);
    TERN_TRY(check_schedule(ctx, b, number));
    return b->kind == TERN_BIAS_METADYNAMICS ? check_grid(ctx, set, &b->hills) : TERN_OK;
}

static bool is_list(int32_t count, const void *items)
{
    return count == 0 || (items && count > 0 && count <= TERN_MAX_COLVARS);
}

tern_status tern_colvars_check(tern_context *ctx, size_t atom_count, const tern_colvar_set *set)
{
    TERN_TRY(tern_check_atom_count(ctx, atom_count));
    TERN_REQUIRE(ctx,
                 set && set->variable_count > 0 && is_list(set->variable_count, set->variables) &&
                     is_list(set->centre_count, set->centres) &&
                     is_list(set->bias_count, set->biases),
                 "a set needs a variable, and takes up to %d centres, variables and biases",
                 TERN_MAX_COLVARS);
    double entries = 0.0;
    for (int32_t k = 0; k < set->centre_count; k++) {
        TERN_TRY(check_centre(ctx, atom_count, &set->centres[k], k));
        entries += (double)set->centres[k].atom_count;
    }
    for (int32_t k = 0; k < set->variable_count; k++) {
        const tern_variable *v = &set->variables[k];
        TERN_TRY(check_variable(ctx, set, k));
        if (v->kind == TERN_VARIABLE_CYLINDER)
            entries += (double)set->centres[v->centres[0]].atom_count;
        if (v->kind == TERN_VARIABLE_COORDINATION && v->contacts)
            entries += (double)v->contacts->first_count + (double)v->contacts->second_count;
    }
    TERN_REQUIRE(ctx, entries <= 1e9, "the variables have %.3g atoms in all, over the limit of 1e9",
                 entries);
    for (int32_t k = 0; k < set->bias_count; k++)
        TERN_TRY(check_bias(ctx, set, k));
    return TERN_OK;
}
