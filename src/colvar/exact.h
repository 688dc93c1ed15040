/* Three-vectors in double precision, and sums over a team. */
#ifndef TERN_COLVAR_EXACT_H
#define TERN_COLVAR_EXACT_H

#include "gpu_utils/kernel.h"
#include "pbc/cell.h"

typedef struct dvec {
    double x, y, z;
} dvec;

TERN_INLINE dvec dvec3(double x, double y, double z)
{
    const dvec v = {x, y, z};
    return v;
}

TERN_INLINE dvec dvec_of(tern_vec3 v)
{
    return dvec3(v.x, v.y, v.z);
}

TERN_INLINE tern_vec3 dvec_rounded(dvec v)
{
    return vec3((float)v.x, (float)v.y, (float)v.z);
}

TERN_INLINE dvec dvec_load(const double *from)
{
    return dvec3(from[0], from[1], from[2]);
}

TERN_INLINE void dvec_store(double *to, dvec v)
{
    to[0] = v.x, to[1] = v.y, to[2] = v.z;
}

TERN_INLINE void dvec_store_floats(float *to, dvec v)
{
    to[0] = (float)v.x, to[1] = (float)v.y, to[2] = (float)v.z;
}

TERN_INLINE dvec dvec_add(dvec a, dvec b)
{
    return dvec3(a.x + b.x, a.y + b.y, a.z + b.z);
}

TERN_INLINE dvec dvec_sub(dvec a, dvec b)
{
    return dvec3(a.x - b.x, a.y - b.y, a.z - b.z);
}

TERN_INLINE dvec dvec_scale(dvec a, double s)
{
    return dvec3(a.x * s, a.y * s, a.z * s);
}

/* a + s b */
TERN_INLINE dvec dvec_add_scaled(dvec a, dvec b, double s)
{
    return dvec_add(a, dvec_scale(b, s));
}

TERN_INLINE double dvec_dot(dvec a, dvec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TERN_INLINE dvec dvec_cross(dvec a, dvec b)
{
    return dvec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

TERN_INLINE dvec dvec_total(dvec v)
{
    return dvec3(lanes_total(v.x), lanes_total(v.y), lanes_total(v.z));
}

/* lattice_shortest() chooses the image, and the result keeps its precision. */
TERN_INLINE dvec dvec_shortest(const tern_lattice *lattice, dvec d)
{
    const tern_triangular *b = &lattice->box;
    const tern_vec3 rough = dvec_rounded(d);
    tern_vec3 n = lattice_nearest(lattice, rough);
    const float sure = 0.5f * fminf(b->xx, fminf(b->yy, b->zz));
    if ((b->yx != 0.0f || b->zx != 0.0f || b->zy != 0.0f) &&
        vec3_norm2(lattice_remove(lattice, rough, n)) > sure * sure)
        n = lattice_nearest(lattice, vec3_sub(rough, lattice_shortest(lattice, rough)));
    return dvec3(d.x - (double)n.x * b->xx - (double)n.y * b->yx - (double)n.z * b->zx,
                 d.y - (double)n.y * b->yy - (double)n.z * b->zy, d.z - (double)n.z * b->zz);
}

enum { COLVAR_TEAM = 256 };

/* The sum over a team of up to COLVAR_TEAM, in a fixed order, for all its members. */
TERN_INLINE double team_total(double value)
{
    TEAM_SHARED double parts[COLVAR_TEAM / 32];
    team_sync();
    const double part = lanes_total(value);
    if (lanes_self() == 0)
        parts[team_member() / LANE_COUNT] = part;
    team_sync();
    double total = 0.0;
    for (int32_t k = 0; k < team_size() / LANE_COUNT; k++)
        total += parts[k];
    return total;
}

#endif
