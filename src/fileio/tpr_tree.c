/* The key-value trees in which GROMACS's optional modules keep their settings. */
#include "fileio/tpr_settings.h"

/* A module is an object in a section, such as "applied-forces", which is in the root. */
enum { MODULE_DEPTH = 2, MAX_DEPTH = 32 };

/* The keys that lead to a value, from the innermost outwards. */
typedef struct place {
    tern_text key;
    const struct place *parent;
    int depth;
    tern_parameters *options; /* NULL among the internal values */
    tpr_reader *reader;
} place;

static bool is_within(const place *at, const char *key)
{
    for (at = at->parent; at; at = at->parent)
        if (text_is(at->key, key))
            return true;
    return false;
}

static void check_flag(tern_cursor *c, const place *at, bool value)
{
    if (at->options && value && text_is(at->key, "active"))
        tern_cursor_defer(c, "%.*s-active = true", text_shown(at->parent->key),
                          at->parent->key.bytes);
}

static void check_text(tern_cursor *c, const place *at, tern_text value)
{
    if (at->options && text_is(at->key, "backend") && is_within(at, "fmm") &&
        !text_is(value, "inactive"))
        tern_cursor_defer(c, "fmm-backend = %.*s", text_shown(value), value.bytes);
}

/* Returns where a number of an electric field belongs, or NULL for any other. */
static double *field_value(const place *at)
{
    static const char *const axes[3] = {"x", "y", "z"};
    for (int k = 0; k < 3 && at->options && is_within(at, "electric-field"); k++) {
        tern_field *field = &at->options->field[k];
        if (text_is(at->parent->key, axes[k]))
            return text_is(at->key, "E0")      ? &field->amplitude
                   : text_is(at->key, "omega") ? &field->frequency
                   : text_is(at->key, "t0")    ? &field->centre
                   : text_is(at->key, "sigma") ? &field->width
                                               : NULL;
    }
    return NULL;
}

static void read_number(tern_cursor *c, const place *at, size_t size)
{
    double *value = field_value(at);
    if (value)
        *value = tern_cursor_floating(c, size, "electric-field");
    else
        tern_cursor_take(c, 1, size);
}

static void read_members(tern_cursor *c, const place *at, bool keyed);

static void read_value(tern_cursor *c, const place *at)
{
    const int tag = (int)tern_cursor_unsigned(c, cursor_width(c, 1));
    const bool in_guide = at->options && text_is(at->parent->key, "density-guided-simulation");
    if (in_guide ? tern_tpr_read_guide_option(at->reader, at->key, tag)
                 : !at->options && tern_tpr_read_guide_atoms(at->reader, at->key, tag))
        return;
    switch (tag) {
    case 'O':
    case 'A':
        read_members(c, at, tag == 'O');
        break;
    case 's':
        check_text(c, at, tern_cursor_text(c));
        break;
    case 'b':
        check_flag(c, at, tern_cursor_bool(c));
        break;
    case 'f':
    case 'd':
        read_number(c, at, tag == 'f' ? 4 : 8);
        break;
    case 'i':
    case 'l':
        tern_cursor_take(c, 1, tag == 'i' ? 4 : 8);
        break;
    case 'c':
    case 'u':
        tern_cursor_take(c, 1, cursor_width(c, 1));
        break;
    default:
        tern_cursor_damaged(c, "a module setting of the unknown type %d", tag);
    }
}

static void read_members(tern_cursor *c, const place *at, bool keyed)
{
    /* A module is known to be idle only by its switch. The electric field has none. */
    bool understood =
        !at->options || !keyed || at->depth != MODULE_DEPTH || text_is(at->key, "electric-field");
    if (at->depth == MAX_DEPTH)
        tern_cursor_damaged(c, "module settings nested over %d deep", MAX_DEPTH);
    const size_t count = tern_cursor_count(c, 2, "module settings");
    for (size_t i = 0; i < count && c->status == TERN_OK; i++) {
        const place member = {keyed ? tern_cursor_text(c) : (tern_text){"", 0}, at, at->depth + 1,
                              at->options, at->reader};
        understood |= text_is(member.key, "active") ||
                      (text_is(member.key, "backend") && text_is(at->key, "fmm"));
        read_value(c, &member);
    }
    if (!understood)
        tern_cursor_defer(c, "the unknown module %.*s", text_shown(at->key), at->key.bytes);
}

void tern_tpr_read_tree(tpr_reader *r, bool settings)
{
    const place root = {{"", 0}, NULL, 0, settings ? &r->input->parameters : NULL, r};
    read_members(&r->cursor, &root, true);
}
