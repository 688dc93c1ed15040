/* Lengths and angles of vectors, with their slopes by those. A slope is zero where it has no
 * direction. */
#ifndef TERN_COLVAR_GEOMETRY_H
#define TERN_COLVAR_GEOMETRY_H

#include "colvar/exact.h"

TERN_INLINE double measure_length(dvec a, dvec *slope)
{
    const double length = sqrt(dvec_dot(a, a));
    *slope = dvec_scale(a, length > 0 ? 1.0 / length : 0.0);
    return length;
}

/* Each vector's tip moves across itself, in the plane of the two. */
TERN_INLINE double measure_angle(dvec a, dvec b, dvec *by_a, dvec *by_b)
{
    dvec normal;
    const double area = measure_length(dvec_cross(a, b), &normal);
    *by_a = dvec_scale(dvec_cross(a, normal), area > 0 ? 1.0 / dvec_dot(a, a) : 0.0);
    *by_b = dvec_scale(dvec_cross(normal, b), area > 0 ? 1.0 / dvec_dot(b, b) : 0.0);
    return atan2(area, dvec_dot(a, b));
}

/* Blondel and Karplus, J. Comput. Chem. 17, 1132 (1996). */
TERN_INLINE double measure_dihedral(const dvec *v, dvec *slopes)
{
    const dvec first = dvec_cross(v[0], v[1]), second = dvec_cross(v[1], v[2]);
    const double axis2 = dvec_dot(v[1], v[1]), axis = sqrt(axis2);
    const double first2 = dvec_dot(first, first), second2 = dvec_dot(second, second);
    const bool defined = fmin(first2, second2) > 1e-14 * axis2;
    slopes[0] = dvec_scale(first, defined ? axis / first2 : 0.0);
    slopes[2] = dvec_scale(second, defined ? axis / second2 : 0.0);
    slopes[1] = dvec_scale(dvec_add_scaled(dvec_scale(slopes[0], dvec_dot(v[0], v[1])), slopes[2],
                                           dvec_dot(v[2], v[1])),
                           defined ? -1.0 / axis2 : 0.0);
    return atan2(axis * dvec_dot(v[0], second), dvec_dot(first, second));
}

/* An atom as a cylinder sees it. */
typedef struct cylinder_place {
    double height, weight;
    dvec lean; /* the gradient of the weight */
} cylinder_place;

TERN_INLINE cylinder_place place_in_cylinder(dvec d, dvec axis, double radius)
{
    const double height = dvec_dot(d, axis), per_area = 1.0 / (radius * radius);
    const dvec across = dvec_add_scaled(d, axis, -height);
    const double inside = fmax(1.0 - dvec_dot(across, across) * per_area, 0.0);
    const cylinder_place place = {height, inside * inside,
                                  dvec_scale(across, -4.0 * inside * per_area)};
    return place;
}

#endif
