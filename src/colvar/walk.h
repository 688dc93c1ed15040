/* The pair loop of a coordination number. */
#ifndef TERN_COLVAR_WALK_H
#define TERN_COLVAR_WALK_H

#include <string.h>

#include "colvar/contacts.h"
#include "colvar/switch_math.h"

/* Which loop runs. Only the general one tests the function's kind and shortens images. */
typedef struct walk_form {
    bool general, rectangular, virial;
} walk_form;

typedef struct wide_members {
    wide_int words[4];
} wide_members;

/* The gradient, and then CONTACT_SUMS. */
enum { TALLY_VALUE = 3, TALLY_BOX, TALLY_COUNT = TALLY_VALUE + CONTACT_SUMS };
typedef struct walk_tally {
    wide sums[TALLY_COUNT];
} walk_tally;

WIDE_INLINE walk_tally empty_tally(void)
{
    walk_tally tally;
    TERN_UNROLL
    for (int k = 0; k < TALLY_COUNT; k++)
        tally.sums[k] = wide_splat(0.0f);
    return tally;
}

/* Those from `first` on, or with `step` 0 that one for all lanes. */
WIDE_INLINE wide_members load_members(member_table table, int32_t first, int step)
{
    wide_members m;
#ifdef __CUDACC__
    const int4 four = __ldg((const int4 *)table.words + (first + step * wide_lane()));
    m.words[0] = four.x, m.words[1] = four.y, m.words[2] = four.z, m.words[3] = four.w;
#else
    TERN_UNROLL
    for (int k = 0; k < 4; k++) {
        if (step)
            memcpy(&m.words[k], member_word(table, first, k), sizeof m.words[k]);
        else
            m.words[k] = 0 * wide_lane() + *member_word(table, first, k);
    }
#endif
    return m;
}

WIDE_INLINE wide wide_dot(const wide *a, wide x, wide y, wide z)
{
    return wide_fma(a[0], x, wide_fma(a[1], y, a[2] * z));
}

/* The iterative slicer: Sommer, Feder and Shalvi, SIAM J. Discrete Math. 23, 715 (2009). */
WIDE_INLINE void shorten(const contact_frame *frame, wide *d)
{
    for (int pass = 0; pass < 64; pass++) {
        wide moved = wide_splat(0.0f);
        for (int k = 0; k < NEIGHBOUR_VECTORS; k++) {
            const float *by = frame->face_inverses[k];
            const wide n =
                wide_round(wide_dot(d, wide_splat(by[0]), wide_splat(by[1]), wide_splat(by[2])));
            TERN_UNROLL
            for (int axis = 0; axis < 3; axis++)
                d[axis] = wide_fma(n, wide_splat(-frame->faces[k][axis]), d[axis]);
            moved = wide_fma(n, n, moved);
        }
        if (!wide_any_below(-moved, 0.0f))
            return;
    }
}

/* What a walk keeps in registers. */
typedef struct walker {
    const contacts_view *view;
    float steps[3][3];
    bool shortens;
} walker;

WIDE_INLINE walker walker_of(const contacts_view *view)
{
    walker w;
    w.view = view, w.shortens = view->frame->shortens;
    TERN_UNROLL
    for (int k = 0; k < 9; k++)
        w.steps[k / 3][k % 3] = view->frame->steps[k / 3][k % 3];
    return w;
}

WIDE_INLINE void meet(const walker *w, walk_form form, const wide_members *self,
                      const wide_members *other, wide_int present, walk_tally *tally)
{
    const switch_constants *function = &w->view->function;
    wide f[3], d[3];
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        f[k] = wide_between(other->words[k], self->words[k]);
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        if (form.rectangular)
            d[k] = f[k] * w->steps[k][k];
        else
            d[k] = wide_dot(f, wide_splat(w->steps[0][k]), wide_splat(w->steps[1][k]),
                            wide_splat(w->steps[2][k]));
    wide r2 = wide_dot(d, d[0], d[1], d[2]);
    if (form.general && w->shortens && wide_any_below(-r2, -w->view->frame->sure2)) {
        shorten(w->view->frame, d);
        r2 = wide_dot(d, d[0], d[1], d[2]);
    }
    if (form.general && !wide_any_below(r2, function->cutoff2))
        return;
    const wide_int counts =
        present & (other->words[3] != self->words[3]) & (r2 < function->cutoff2);
    const switched s =
        form.general && !function->usual ? switch_any(function, r2) : switch_usual(function, r2);
    const wide pull = wide_choose(counts, -s.slope, wide_splat(0.0f));
    wide *sums = tally->sums;
    sums[TALLY_VALUE] += wide_choose(counts, s.value, wide_splat(0.0f));
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        sums[k] = wide_fma(pull, d[k], sums[k]);
    if (!form.virial)
        return;
    TERN_UNROLL
    for (int k = 0; k < TERN_COMPONENTS; k++) {
        const int row = k < TERN_XY ? k : k == TERN_YZ;
        const int column = k < TERN_XY ? k : 2 - (k == TERN_XY);
        sums[TALLY_BOX + k] = wide_fma(pull * d[row], d[column], sums[TALLY_BOX + k]);
    }
}

/* Sums in two stages, so that the many far pairs are not lost beside the few near ones. */
WIDE_INLINE void meet_run(const walker *w, walk_form form, const wide_members *self, int32_t from,
                          int32_t end, walk_tally *tally)
{
    for (; from < end; from += 64 * WIDE) {
        walk_tally batch = empty_tally();
        const int32_t stop = min_int(end, from + 64 * WIDE);
        SOME_AT_ONCE
        for (int32_t at = from; at < stop; at += WIDE) {
            const wide_members other = load_members(w->view->placed, at, 1);
            meet(w, form, self, &other, wide_lane() < end - at, &batch);
        }
        TERN_UNROLL
        for (int k = 0; k < TALLY_COUNT; k++)
            if (k < TALLY_BOX || form.virial)
                tally->sums[k] += batch.sums[k];
    }
}

/* The bins within reach along an axis. They wrap round at the end. */
typedef struct bin_span {
    int32_t first, count;
} bin_span;

WIDE_INLINE bin_span span_around(int32_t fraction, float reach, int32_t bins)
{
    const float at = (float)(uint32_t)fraction * (float)(1.0 / FRACTION_STEPS);
    const int32_t low = (int32_t)((at - reach + 2.0f) * (float)bins - 0.01f);
    const int32_t high = (int32_t)((at + reach + 2.0f) * (float)bins + 0.01f);
    const bin_span span = {low % bins, min_int(high - low + 1, bins)};
    return span;
}

/* A row of bins gives two runs of members, of which the second is empty unless it wraps. */
WIDE_INLINE walk_tally walk_from(const contacts_view *v, walk_form form, int side, int32_t place,
                                 int32_t part)
{
    const walker w = walker_of(v);
    const wide_members self = load_members(v->placed, place, 0);
    const contact_group *others = &v->groups[!side];
    const int32_t *bins = v->frame->bins[!side], parts = v->groups[side].parts;
    const int32_t length = (others->count + parts * WIDE - 1) / (parts * WIDE) * WIDE;
    bin_span spans[3] = {{0, 1}, {0, 1}, {0, 1}};
    TERN_UNROLL
    for (int k = 0; k < 3; k++)
        if (v->sorted)
            spans[k] = span_around(*member_word(v->placed, place, k), v->frame->reach[k], bins[k]);
    walk_tally tally = empty_tally();
    for (int32_t run = 0; run < (v->sorted ? 2 * spans[1].count * spans[2].count : 1); run++) {
        int32_t from = others->first + part * length;
        int32_t end = min_int(from + length, others->first + others->count);
        if (v->sorted) {
            const int32_t last = spans[0].first + spans[0].count;
            if (run % 2 && last <= bins[0])
                continue;
            const int32_t y = (spans[1].first + run / 2 % spans[1].count) % bins[1];
            const int32_t z = (spans[2].first + run / 2 / spans[1].count) % bins[2];
            const int32_t *row = v->bin_starts + (others->first_bin + (z * bins[1] + y) * bins[0]);
            from = row[run % 2 ? 0 : spans[0].first];
            end = row[run % 2 ? last - bins[0] : min_int(last, bins[0])];
        }
        meet_run(&w, form, &self, from, end, &tally);
    }
    return tally;
}

/* WIDE members of the second group, each with a part of the first. */
WIDE_INLINE void walk_abreast(const contacts_view *v, walk_form form, int32_t item)
{
    const walker w = walker_of(v);
    const contact_group *g = &v->groups[1];
    const int32_t part = item * WIDE / g->pitch, partners = v->groups[0].count;
    const wide_members self = load_members(v->placed, g->first + item * WIDE - part * g->pitch, 1);
    const int32_t length = (partners + g->parts - 1) / g->parts;
    const int32_t end = min_int((part + 1) * length, partners);
    walk_tally tally = empty_tally();
    SOME_AT_ONCE
    for (int32_t at = part * length; at < end; at++) {
        const wide_members other = load_members(v->placed, at, 0);
        meet(&w, form, &self, &other, wide_lane() >= 0, &tally);
    }
    TERN_UNROLL
    for (size_t k = 0; k < TALLY_VALUE; k++)
        wide_store(v->slopes + k * v->walk_pitch + (g->first_walk + item * WIDE), tally.sums[k]);
}

WIDE_INLINE void walk_as(const contacts_view *v, walk_form form, int32_t walk)
{
    const int side = walk >= walk_count(&v->groups[0]);
    const contact_group *g = &v->groups[side];
    if ((form.general || !form.virial) && g->abreast) {
        walk_abreast(v, form, walk - g->first_walk);
        return;
    }
    const int32_t part = (walk - g->first_walk) / g->count;
    const int32_t place = g->first + (walk - g->first_walk) % g->count;
    const walk_tally tally = walk_from(v, form, side, place, part);
    const int32_t home = v->sorted ? v->member_at[place] : walk;
    TERN_UNROLL
    for (int k = 0; k < TALLY_COUNT; k++) {
        if ((k >= TALLY_VALUE && side) || (k >= TALLY_BOX && !form.virial))
            continue;
        const float sum = wide_sum(tally.sums[k]);
        if (lanes_self() == 0 && k < TALLY_VALUE)
            v->slopes[(size_t)k * v->walk_pitch + (size_t)home] = sum;
        else if (lanes_self() == 0)
            v->sums[(size_t)(k - TALLY_VALUE) * v->sum_pitch + (size_t)walk] = sum;
    }
}

/* An item is a walk, or WIDE of them abreast, or WIDE pairs of a one-to-one list. */
TERN_INLINE int32_t walk_items(const contacts_view *v)
{
    const contact_group *last = &v->groups[1];
    return v->one_to_one ? last->pitch / WIDE
                         : last->first_walk + walk_count(last) / (last->abreast ? WIDE : 1);
}

WIDE_INLINE void walk_general_item(const walk_args *a, int32_t item)
{
    const walk_form general = {true, false, true};
    walk_as(&a->view, general, item);
}

/* Returns false if the item needs the general loop. */
WIDE_INLINE bool walk_usual_item(const walk_args *a, int32_t item)
{
    const contacts_view *v = &a->view;
    const walk_form upright = {false, true, true}, skew = {false, false, true};
    const walk_form lean = {false, true, false}, lean_skew = {false, false, false};
    const bool virial = a->virial && item < walk_count(&v->groups[0]);
    if (!v->function.usual || v->frame->shortens)
        return false;
    if (v->frame->rectangular)
        virial ? walk_as(v, upright, item) : walk_as(v, lean, item);
    else
        virial ? walk_as(v, skew, item) : walk_as(v, lean_skew, item);
    return true;
}

WIDE_INLINE void pair_off_item(const walk_args *a, int32_t item)
{
    const contacts_view *v = &a->view;
    const walker w = walker_of(v);
    const walk_form general = {true, false, true};
    const int32_t at = item * WIDE, count = v->groups[0].count;
    const wide_members self = load_members(v->placed, at, 1);
    const wide_members other = load_members(v->placed, count + at, 1);
    walk_tally tally = empty_tally();
    meet(&w, general, &self, &other, wide_lane() < count - at, &tally);
    TERN_UNROLL
    for (size_t k = 0; k < TALLY_VALUE; k++) {
        wide_store(v->slopes + k * v->walk_pitch + at, tally.sums[k]);
        wide_store(v->slopes + k * v->walk_pitch + v->groups[1].first_walk + at, -tally.sums[k]);
    }
    TERN_UNROLL
    for (size_t k = 0; k < CONTACT_SUMS; k++)
        wide_store(v->sums + k * v->sum_pitch + at, tally.sums[TALLY_VALUE + k]);
}

#endif
