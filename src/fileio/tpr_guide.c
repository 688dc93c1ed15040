/* The options of a density-guided simulation. Its switch comes first among them. */
#include <float.h>

#include "fileio/table.h"
#include "fileio/tpr_settings.h"

static char *keep_text(tpr_reader *r)
{
    const tern_text text = tern_cursor_text(&r->cursor);
    char *copy = tpr_allocate(r, r->pool, text.length + 1, 1);
    return copy ? memcpy(copy, text.bytes, text.length) : NULL;
}

static int read_choice(tpr_reader *r, const option *o)
{
    const tern_text word = tern_cursor_text(&r->cursor);
    for (size_t k = 0; k < MAX_CHOICES && o->choices[k].word; k++)
        if (text_is(word, o->choices[k].word))
            return o->choices[k].meaning;
    tern_cursor_defer(&r->cursor, "%s = %.*s", o->name, text_shown(word), word.bytes);
    return 0;
}

/* An empty text leaves the default. */
static void read_numbers(tpr_reader *r, size_t count, double *out)
{
    char *rest = keep_text(r);
    size_t found = 0;
    for (const char *word, *end; rest && (word = tern_text_word(&rest)); found++)
        if (found >= count || !(fabs(out[found] = tern_text_number(word, &end)) <= FLT_MAX) || *end)
            tern_cursor_damaged(&r->cursor, "a guide's shift or matrix that makes no sense");
    for (size_t k = 0; k < count && r->cursor.status == TERN_OK; k++)
        out[k] = (float)out[k];
    if (found > 0 && found < count)
        tern_cursor_damaged(&r->cursor, "a guide's shift or matrix that is too short");
}

static bool read_text_option(tpr_reader *r, tern_text key, tern_guide *g)
{
    if (text_is(key, "similarity-measure"))
        g->measure = (tern_similarity)read_choice(r, &similarity_option);
    else if (text_is(key, "atom-spreading-weight"))
        g->amplitude = (tern_amplitude)read_choice(r, &amplitude_option);
    else if (text_is(key, "reference-density-filename"))
        g->map = keep_text(r);
    else if (text_is(key, "shift-vector"))
        read_numbers(r, 3, g->shift);
    else if (text_is(key, "transformation-matrix"))
        read_numbers(r, 9, (double *)g->matrix);
    else
        return false;
    return true;
}

static double *number_of(tern_guide *g, tern_text key)
{
    return text_is(key, "force-constant")                       ? &g->force_constant
           : text_is(key, "gaussian-transform-spreading-width") ? &g->width
           : text_is(key, "gaussian-transform-spreading-range-in-multiples-of-width") ? &g->range
           : text_is(key, "adaptive-force-scaling-time-constant") ? &g->adaptive_time
                                                                  : NULL;
}

bool tern_tpr_read_guide_option(tpr_reader *r, tern_text key, int tag)
{
    tern_cursor *c = &r->cursor;
    tern_guide *g = r->guide;
    if (tag == 'b' && text_is(key, "active")) {
        r->guide = tern_cursor_bool(c) ? tpr_allocate(r, r->pool, 1, sizeof *g) : NULL;
        if (r->guide)
            *r->guide = default_guide;
        r->input->parameters.guide = r->guide;
    } else if (!g || text_is(key, "group")) {
        return false;
    } else if (tag == 'b' && text_is(key, "normalize-densities")) {
        g->normalises = tern_cursor_bool(c);
    } else if (tag == 'b' && text_is(key, "adaptive-force-scaling")) {
        g->adapts = tern_cursor_bool(c);
    } else if (tag == 'l' && text_is(key, "nst")) {
        g->interval = (int32_t)fmin(fmax((double)tern_cursor_long(c), 1.0), INT32_MAX);
    } else if ((tag == 'f' || tag == 'd') && number_of(g, key)) {
        *number_of(g, key) = tern_cursor_floating(c, tag == 'f' ? 4 : 8, "a guide's option");
    } else if (tag != 's' || !read_text_option(r, key, g)) {
        tern_cursor_defer(c, GUIDE_PREFIX "%.*s", text_shown(key), key.bytes);
        return false;
    }
    return true;
}

bool tern_tpr_read_guide_atoms(tpr_reader *r, tern_text key, int tag)
{
    tern_cursor *c = &r->cursor;
    if (!r->guide || tag != 'A' || !text_is(key, GUIDE_PREFIX "group"))
        return false;
    const size_t count = tern_cursor_count(c, 9, "guided atoms");
    int32_t *atoms = tpr_allocate(r, r->pool, count, sizeof *atoms);
    for (size_t i = 0; atoms && i < count; i++) {
        const bool is_long = tern_cursor_unsigned(c, cursor_width(c, 1)) == 'l';
        const uint64_t atom = (uint64_t)tern_cursor_long(c);
        if (!is_long || atom >= r->input->system.atom_count)
            tern_cursor_damaged(c, "a guided atom that is not in the system");
        atoms[i] = (int32_t)atom;
    }
    r->guide->atoms = atoms, r->guide->atom_count = count;
    return true;
}
