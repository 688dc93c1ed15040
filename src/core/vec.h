/* Three-vectors, triangular matrices and symmetric tensors. */
#ifndef TERN_CORE_VEC_H
#define TERN_CORE_VEC_H

#include "core/inline.h"

typedef struct __attribute__((aligned(16))) tern_vec4 {
    float x, y, z, w;
} tern_vec4;

TERN_INLINE tern_vec3 vec3(float x, float y, float z)
{
    const tern_vec3 v = {x, y, z};
    return v;
}

TERN_INLINE tern_vec4 vec4(tern_vec3 v, float w)
{
    const tern_vec4 result = {v.x, v.y, v.z, w};
    return result;
}

TERN_INLINE tern_vec3 vec3_of(tern_vec4 v)
{
    return vec3(v.x, v.y, v.z);
}

TERN_INLINE tern_vec3 vec3_zero(void)
{
    return vec3(0.0f, 0.0f, 0.0f);
}

TERN_INLINE tern_vec3 vec3_add(tern_vec3 a, tern_vec3 b)
{
    return vec3(a.x + b.x, a.y + b.y, a.z + b.z);
}

TERN_INLINE tern_vec3 vec3_sub(tern_vec3 a, tern_vec3 b)
{
    return vec3(a.x - b.x, a.y - b.y, a.z - b.z);
}

TERN_INLINE tern_vec3 vec3_scale(tern_vec3 a, float s)
{
    return vec3(a.x * s, a.y * s, a.z * s);
}

/* a + s b */
TERN_INLINE tern_vec3 vec3_add_scaled(tern_vec3 a, tern_vec3 b, float s)
{
    return vec3(multiply_add(b.x, s, a.x), multiply_add(b.y, s, a.y), multiply_add(b.z, s, a.z));
}

TERN_INLINE float vec3_dot(tern_vec3 a, tern_vec3 b)
{
    return multiply_add(a.x, b.x, multiply_add(a.y, b.y, a.z * b.z));
}

TERN_INLINE float vec3_norm2(tern_vec3 a)
{
    return vec3_dot(a, a);
}

TERN_INLINE tern_vec3 vec3_cross(tern_vec3 a, tern_vec3 b)
{
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

TERN_INLINE tern_vec3 vec3_unit(tern_vec3 a)
{
    return vec3_scale(a, 1.0f / sqrtf(vec3_norm2(a)));
}

/* The part of a that is perpendicular to a unit vector. */
TERN_INLINE tern_vec3 vec3_reject(tern_vec3 a, tern_vec3 unit)
{
    return vec3_add_scaled(a, unit, -vec3_dot(a, unit));
}

/* The row vector v times m. */
TERN_INLINE tern_vec3 vec3_transform(tern_vec3 v, const tern_triangular *m)
{
    return vec3(multiply_add(v.x, m->xx, multiply_add(v.y, m->yx, v.z * m->zx)),
                multiply_add(v.y, m->yy, v.z * m->zy), v.z * m->zz);
}

/* m times the column vector v. */
TERN_INLINE tern_vec3 vec3_transform_transposed(tern_vec3 v, const tern_triangular *m)
{
    return vec3(m->xx * v.x, multiply_add(m->yx, v.x, m->yy * v.y),
                multiply_add(m->zx, v.x, multiply_add(m->zy, v.y, m->zz * v.z)));
}

TERN_INLINE tern_triangular triangular_diagonal(float x, float y, float z)
{
    const tern_triangular m = {x, 0.0f, 0.0f, y, 0.0f, z};
    return m;
}

TERN_INLINE double triangular_determinant(const tern_triangular *m)
{
    return (double)m->xx * m->yy * m->zz;
}

TERN_INLINE double tensor_trace(const double *tensor)
{
    return tensor[TERN_XX] + tensor[TERN_YY] + tensor[TERN_ZZ];
}

/* Adds the symmetric part of weight a (x) b. */
TERN_INLINE void tensor_add_outer(double *tensor, tern_vec3 a, tern_vec3 b, float weight)
{
    tensor[TERN_XX] += weight * a.x * b.x;
    tensor[TERN_YY] += weight * a.y * b.y;
    tensor[TERN_ZZ] += weight * a.z * b.z;
    tensor[TERN_XY] += 0.5f * weight * (a.x * b.y + a.y * b.x);
    tensor[TERN_XZ] += 0.5f * weight * (a.x * b.z + a.z * b.x);
    tensor[TERN_YZ] += 0.5f * weight * (a.y * b.z + a.z * b.y);
}

/* Adds the virial of a force f that acts at r. */
TERN_INLINE void virial_add(double *virial, tern_vec3 r, tern_vec3 f)
{
    tensor_add_outer(virial, r, f, -0.5f);
}

#endif
