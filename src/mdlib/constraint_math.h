/* Constraint solvers for small groups, in registers.
 *
 * A group is a centre and up to three satellites. The solvers work on bond vectors and moves, not
 * on positions, so their precision does not depend on where the group is. */
#ifndef TERN_MDLIB_CONSTRAINT_MATH_H
#define TERN_MDLIB_CONSTRAINT_MATH_H

#include "core/vec.h"

/* The layout of tern_constraint_sums. */
enum { CONSTRAINT_DEVIATION = TERN_COMPONENTS, CONSTRAINT_SUMS, MAX_SATELLITES = 3 };

TERN_INLINE void deviation_add(double *sums, tern_vec3 bond, float length)
{
    const float error = 1e4f * (sqrtf(vec3_norm2(bond)) / length - 1.0f);
    sums[CONSTRAINT_DEVIATION] += error * error;
}

/* By how much a bond must shorten along its old direction to get its length. One that has turned
 * too far for that is an error in the last pass, and is only pulled part of the way before. */
TERN_INLINE float bond_excess(tern_vec3 bond, tern_vec3 direction, float length, bool last,
                              bool *solvable)
{
    const float along = vec3_dot(bond, direction);
    const float room = length * length - vec3_norm2(vec3_add_scaled(bond, direction, -along));
    const float least = last ? 0.0f : 0.25f * length * length;
    if (last && !(room > 0.0f))
        *solvable = false;
    return along - sqrtf(room > least ? room : least);
}

/* How far a solver goes. */
typedef struct constraint_goal {
    int32_t iterations;
    float tolerance; /* relative; if positive, it takes the place of the iterations */
    bool linear;     /* only take out the moves along the bonds, as velocities need */
} constraint_goal;

enum { MAX_SWEEPS = 1000 };

/* Below this, rounding would keep a solver from ever arriving. */
TERN_INLINE float reachable_tolerance(double tolerance)
{
    return tolerance > 0.0 ? fmaxf((float)tolerance, 4e-7f) : 0.0f;
}

TERN_INLINE float rows_determinant(const tern_vec3 *rows)
{
    return vec3_dot(rows[0], vec3_cross(rows[1], rows[2]));
}

TERN_INLINE tern_vec3 symmetric_solve(const tern_vec3 *rows, tern_vec3 b)
{
    return vec3_scale(vec3(vec3_dot(vec3_cross(rows[1], rows[2]), b),
                           vec3_dot(vec3_cross(rows[2], rows[0]), b),
                           vec3_dot(vec3_cross(rows[0], rows[1]), b)),
                      1.0f / rows_determinant(rows));
}

typedef struct water_shape {
    float hydrogen_share; /* one hydrogen's share of the mass */
    float mass_ratio;     /* hydrogen over oxygen */
    float hydrogen_mass;
    float ra, rb, rc; /* from the centre of mass: to the oxygen, to the H-H line; half of H-H */
} water_shape;

typedef struct __attribute__((aligned(16))) water_unit {
    int32_t atoms[3];
    int32_t shape;
} water_unit;

/* `bonds` go from the oxygen to the hydrogens before the move. Gives the corrections to the three
 * moves, and returns whether there is a solution. */
TERN_INLINE bool settle_solve(const water_shape *w, const tern_vec3 *bonds, const tern_vec3 *moves,
                              tern_vec3 *corrections)
{
    const tern_vec3 b = vec3_add(bonds[0], vec3_sub(moves[1], moves[0]));
    const tern_vec3 c = vec3_add(bonds[1], vec3_sub(moves[2], moves[0]));
    /* From the new centre of mass, in a frame whose z is normal to the old molecule. */
    const tern_vec3 a1 = vec3_scale(vec3_add(b, c), -w->hydrogen_share);
    const tern_vec3 h1[2] = {vec3_add(b, a1), vec3_add(c, a1)};
    const tern_vec3 ez = vec3_unit(vec3_cross(bonds[0], bonds[1]));
    const tern_vec3 ex = vec3_unit(vec3_cross(a1, ez)), ey = vec3_cross(ez, ex);

    /* Corrections lie in the old plane, which fixes the two tilts out of it. */
    const float sin_phi = vec3_dot(a1, ez) / w->ra, cos_phi = sqrtf(1.0f - sin_phi * sin_phi);
    const float sin_psi = vec3_dot(vec3_sub(b, c), ez) / (2.0f * w->rc * cos_phi);
    const float cos_psi = sqrtf(1.0f - sin_psi * sin_psi);

    /* They exert no torque, which fixes the turn: alpha sin + beta cos = gamma. */
    float x1[2], y1[2], x2[2], y2[2], alpha = 0.0f, beta = 0.0f, gamma = 0.0f;
    TERN_UNROLL
    for (int h = 0; h < 2; h++) {
        const float side = h == 0 ? -w->rc : w->rc;
        const float x0 = vec3_dot(bonds[h], ex), y0 = vec3_dot(bonds[h], ey);
        x1[h] = vec3_dot(h1[h], ex), y1[h] = vec3_dot(h1[h], ey);
        x2[h] = side * cos_psi, y2[h] = side * sin_psi * sin_phi - w->rb * cos_phi;
        alpha += x0 * x2[h] + y0 * y2[h];
        beta += x0 * y2[h] - y0 * x2[h];
        gamma += x0 * y1[h] - y0 * x1[h];
    }
    const float size2 = alpha * alpha + beta * beta;
    const float sine = (alpha * gamma - beta * sqrtf(size2 - gamma * gamma)) / size2;
    const float cosine = sqrtf(1.0f - sine * sine);
    TERN_UNROLL
    for (int h = 0; h < 2; h++)
        corrections[h + 1] = vec3_add_scaled(vec3_scale(ex, x2[h] * cosine - y2[h] * sine - x1[h]),
                                             ey, x2[h] * sine + y2[h] * cosine - y1[h]);
    corrections[0] = vec3_scale(vec3_add(corrections[1], corrections[2]), -w->mass_ratio);
    return cosine >= 0.0f; /* any impossible root has made it NaN */
}

/* As settle_solve(), but the corrections cancel the moves along the three sides. */
TERN_INLINE void settle_project(const water_shape *w, const tern_vec3 *bonds,
                                const tern_vec3 *moves, tern_vec3 *corrections)
{
    const tern_vec3 a = vec3_unit(bonds[0]), b = vec3_unit(bonds[1]),
                    c = vec3_unit(vec3_sub(bonds[1], bonds[0]));
    const float own = 1.0f + w->mass_ratio, ab = w->mass_ratio * vec3_dot(a, b);
    const float ac = -vec3_dot(a, c), bc = vec3_dot(b, c);
    const tern_vec3 rows[3] = {vec3(own, ab, ac), vec3(ab, own, bc), vec3(ac, bc, 2.0f)};
    const tern_vec3 pull = symmetric_solve(rows, vec3(vec3_dot(a, vec3_sub(moves[1], moves[0])),
                                                      vec3_dot(b, vec3_sub(moves[2], moves[0])),
                                                      vec3_dot(c, vec3_sub(moves[2], moves[1]))));
    corrections[1] = vec3_add_scaled(vec3_scale(a, -pull.x), c, pull.z);
    corrections[2] = vec3_add_scaled(vec3_scale(b, -pull.y), c, -pull.z);
    corrections[0] = vec3_scale(vec3_add(corrections[1], corrections[2]), -w->mass_ratio);
}

TERN_INLINE void settle_add_virial(const water_shape *w, const tern_vec3 *bonds,
                                   const tern_vec3 *corrections, float inverse_step, double *sums)
{
    TERN_UNROLL
    for (int h = 0; h < 2; h++)
        virial_add(sums, bonds[h],
                   vec3_scale(corrections[h + 1], w->hydrogen_mass * inverse_step * inverse_step));
}

/* LINCS with the exact inverse of its 3 x 3 matrix. Unused satellites have a zero length and bond.
 * Index 0 of the inverse masses, moves and corrections is the centre. */
TERN_INLINE bool star_solve(const float *lengths, const float *inverse_masses, constraint_goal goal,
                            const tern_vec3 *bonds, const tern_vec3 *moves, tern_vec3 *corrections)
{
    tern_vec3 u[MAX_SATELLITES], rows[MAX_SATELLITES], inverse[MAX_SATELLITES];
    TERN_UNROLL
    for (int k = 0; k < MAX_SATELLITES; k++)
        u[k] = lengths[k] > 0.0f ? vec3_scale(bonds[k], inverse_sqrt(vec3_norm2(bonds[k])))
                                 : vec3_zero();
    TERN_UNROLL
    for (int k = 0; k < MAX_SATELLITES; k++) {
        const float own = lengths[k] > 0.0f ? inverse_masses[k + 1] : 1.0f;
        rows[k] =
            vec3_add_scaled(vec3(k == 0 ? own : 0.0f, k == 1 ? own : 0.0f, k == 2 ? own : 0.0f),
                            vec3(vec3_dot(u[k], u[0]), vec3_dot(u[k], u[1]), vec3_dot(u[k], u[2])),
                            inverse_masses[0]);
    }
    const float scale = 1.0f / rows_determinant(rows);
    TERN_UNROLL
    for (int k = 0; k < MAX_SATELLITES; k++) {
        inverse[k] = vec3_scale(vec3_cross(rows[(k + 1) % 3], rows[(k + 2) % 3]), scale);
        corrections[k + 1] = vec3_zero();
    }
    corrections[0] = vec3_zero();

    const bool converges = goal.tolerance > 0.0f && !goal.linear;
    const int32_t last = goal.linear ? 0 : converges ? (int32_t)MAX_SWEEPS : goal.iterations;
    bool solvable = true, close = false;
    for (int32_t pass = 0; pass <= last && !close; pass++) {
        close = converges;
        float excess[MAX_SATELLITES];
        TERN_UNROLL
        for (int k = 0; k < MAX_SATELLITES; k++) {
            const tern_vec3 change = vec3_add(vec3_sub(moves[k + 1], moves[0]),
                                              vec3_sub(corrections[k + 1], corrections[0]));
            excess[k] = goal.linear ? vec3_dot(change, u[k])
                        : lengths[k] > 0.0f
                            ? bond_excess(vec3_add(bonds[k], change), u[k], lengths[k],
                                          converges || pass == last, &solvable)
                            : 0.0f;
            close = close && fabsf(excess[k]) <= goal.tolerance * lengths[k];
        }
        TERN_UNROLL
        for (int k = 0; k < MAX_SATELLITES; k++) {
            const float pull = vec3_dot(inverse[k], vec3(excess[0], excess[1], excess[2]));
            corrections[0] = vec3_add_scaled(corrections[0], u[k], pull * inverse_masses[0]);
            corrections[k + 1] =
                vec3_add_scaled(corrections[k + 1], u[k], -pull * inverse_masses[k + 1]);
        }
    }
    return solvable && close == converges;
}

#endif
