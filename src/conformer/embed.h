/* The stages and checks that make a conformer. */
#ifndef TERN_CONFORMER_EMBED_H
#define TERN_CONFORMER_EMBED_H

#include "conformer/lbfgs.h"
#include "conformer/start.h"
#include "core/random.h"

/* L-BFGS is slow to turn torsions. With 200 iterations of ETK the coverage is 20% worse. */
enum { STAGE_ITERATIONS = 2000, METRIC_ATTEMPTS = 20, METRIC_ATOMS = 5 };
enum { FIRST_DG, SECOND_DG, LAST_ETK };

/* Each of the four atoms is left out in turn. */
TERN_INLINE bool is_tetrahedral(const geometry_check *check, const point *p)
{
    bool sound = true;
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        const point a = p[(k + 1) % 4], b = p[(k + 2) % 4], c = p[(k + 3) % 4];
        point bonds[3] = {minus(a, p[4]), minus(b, p[4]), minus(c, p[4])};
        point normal = cross(minus(b, a), minus(c, a));
        normalise(&normal), normalise(&bonds[0]), normalise(&bonds[1]), normalise(&bonds[2]);
        const real corner = dot(normal, minus(p[k], a)), centre = dot(normal, minus(p[4], a));
        const real depth = corner > 0 ? smaller(corner, centre) : -larger(corner, centre);
        sound &= (check->kind == CHECK_INSIDE
                      ? depth
                      : size_of(dot(bonds[0], cross(bonds[1], bonds[2])))) >= check->low;
    }
    return sound;
}

TERN_INLINE tern_ending judge(const team *t, const geometry_check *check)
{
    point p[5];
    TERN_UNROLL
    for (int k = 0; k < 5; k++)
        p[k] = point_of(t, t->x, check->atoms[k]);
    const point a = minus(p[1], p[0]), b = minus(p[2], p[1]), c = minus(p[3], p[2]);
    const real length = root(dot(a, a));
    switch (check->kind) {
    case CHECK_HAND:
        return volume_of(p) / check->low >= 1 ? TERN_ENDING_DONE : TERN_ENDING_WRONG_HAND;
    case CHECK_DISTANCE:
        return length >= check->low && length <= check->high ? TERN_ENDING_DONE
                                                             : TERN_ENDING_DISTORTED;
    case CHECK_ANGLE:
        return dot(a, b) < (real)0.999 * length * root(dot(b, b)) ? TERN_ENDING_DONE
                                                                  : TERN_ENDING_DISTORTED;
    case CHECK_SIDE:
        return dot(cross(a, b), cross(b, c)) * check->low > 0 ? TERN_ENDING_DONE
                                                              : TERN_ENDING_WRONG_SIDE;
    default:
        return is_tetrahedral(check, p) ? TERN_ENDING_DONE : TERN_ENDING_FLAT;
    }
}

/* The first failure in the order of the endings. */
TERN_INLINE tern_ending judge_all(team *t, index_range checks)
{
    real failures[4] = {0, 0, 0, 0};
    for (int32_t k = checks.begin + team_member(); k < checks.end; k += TEAM_SIZE) {
        const tern_ending ending = judge(t, t->batch->checks + k);
        failures[0] += ending == TERN_ENDING_FLAT, failures[1] += ending == TERN_ENDING_WRONG_HAND;
        failures[2] += ending == TERN_ENDING_DISTORTED;
        failures[3] += ending == TERN_ENDING_WRONG_SIDE;
    }
    team_totals(t, failures, 4);
    return failures[0] > 0   ? TERN_ENDING_FLAT
           : failures[1] > 0 ? TERN_ENDING_WRONG_HAND
           : failures[2] > 0 ? TERN_ENDING_DISTORTED
           : failures[3] > 0 ? TERN_ENDING_WRONG_SIDE
                             : TERN_ENDING_DONE;
}

TERN_INLINE bool has_its_shapes(team *t)
{
    const int32_t first = t->molecule.first_shape, end = t->molecule.terms[1].end;
    real energy = 0;
    point unused[4];
    for (int32_t k = first + team_member(); k < end; k += TEAM_SIZE)
        energy += any_term(t, t->batch->terms + k, 0, unused);
    return team_total(t, energy) <= (real)0.7 * (real)(end - first);
}

/* The fourth dimension lets a centre change its hand, and the second stage squeezes it out. */
TERN_INLINE tern_ending attempt(team *t, uint32_t key, bool in_cube)
{
    const packed_molecule *m = &t->molecule;
    const bool four = in_cube || m->terms[0].end > m->terms[0].begin;
    make_start(t, key, in_cube, four ? 4 : 3);
    for (int stage = FIRST_DG; stage <= LAST_ETK; stage += four ? 1 : 2) {
        const bool first = stage == FIRST_DG, last = stage == LAST_ETK;
        const energy_form form = {last ? TERN_STAGE_ETK : TERN_STAGE_DG,
                                  in_cube ? (real)ALL_PAIRS : 5, first ? 1 : (real)0.2,
                                  first ? (real)0.1 : 1};
        if (last)
            team_scale(t, t->start, 1, t->x);
        real energy;
        minimise(t, &form, STAGE_ITERATIONS, (real)0.003, &energy);
        if (first && !(energy < (real)0.05 * (real)m->atom_count))
            return TERN_ENDING_STRAINED;
        if (last && !has_its_shapes(t))
            return TERN_ENDING_BENT;
        const tern_ending ending =
            first || last ? judge_all(t, first ? m->checks[0] : m->checks[1]) : TERN_ENDING_DONE;
        if (ending != TERN_ENDING_DONE)
            return ending;
    }
    return TERN_ENDING_DONE;
}

/* Leaves the conformer in t->x, after a barrier. */
TERN_INLINE tern_outcome embed(team *t, const tern_embedding_options *o, int32_t number)
{
    const int32_t most = o->attempts > 0 ? o->attempts : 10 * t->molecule.atom_count;
    tern_outcome outcome = {TERN_ENDING_STRAINED, 0};
    while (outcome.ending != TERN_ENDING_DONE && outcome.count < most) {
        const int32_t turn = outcome.count++;
        const tern_step step = {NULL, (int64_t)o->first + number};
        const random_stream stream = random_open(o->seed, RANDOM_CONFORMERS, step, (uint32_t)turn);
        const bool in_cube = o->random_starts || t->molecule.atom_count < METRIC_ATOMS ||
                             (turn >= METRIC_ATTEMPTS && turn % 2 == 0);
        const tern_ending ending = attempt(t, philox4x32(stream.counter, stream.key).v[0], in_cube);
        outcome.ending =
            ending == TERN_ENDING_DONE ? TERN_ENDING_DONE : max_int(ending, outcome.ending);
    }
    centre_rows(t, t->x);
    team_sync();
    return outcome;
}

#endif
