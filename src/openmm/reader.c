#include "openmm/reader.h"

#include <float.h>
#include <stdlib.h>

enum { MAX_ITEMS = INT32_MAX / 8 };

const char *tern_openmm_open(reader *o, const char *path, const char *kind)
{
    xml_reader *r = &o->xml;
    tern_xml_open(r, o->model->scratch, path);
    const char *type = tern_xml_text(r, "type", "");
    const size_t length = strlen(type), ending = strlen(kind);
    if (length < ending || strcmp(type + length - ending, kind) != 0)
        xml_mistake(r, "this is no serialized OpenMM %s: its root is <%.60s type=\"%.60s\">", kind,
                    r->name, type);
    (void)tern_xml_text(r, "openmmVersion", "");
    return type;
}

tern_status tern_openmm_status(reader *o)
{
    const openmm_model *m = o->model;
    const tern_pool *pools[] = {m->scratch, m->pool, m->settings->pool, m->notes->pool};
    for (size_t i = 0; i < TERN_COUNT_OF(pools); i++)
        if (pools[i]->status != TERN_OK)
            return tern_fail(pools[i]->ctx, pools[i]->status, "%.500s: out of host memory",
                             o->xml.path);
    return o->xml.status;
}

void tern_openmm_version(reader *o, int32_t newest)
{
    const int32_t version = tern_xml_integer(&o->xml, "version", 1, INT32_MAX);
    if (version > newest)
        xml_refuse(&o->xml, "version %d of %.60s is not supported; Tern reads up to version %d",
                   version, tern_xml_text(&o->xml, "type", ""), newest);
}

void tern_openmm_read_box(reader *o, double rows[3][3])
{
    static const char *const vectors[] = {"A", "B", "C"}, *const axes[] = {"x", "y", "z"};
    xml_reader *r = &o->xml;
    tern_xml_enter(r, "PeriodicBoxVectors");
    for (int i = 0; i < 3; i++) {
        tern_xml_enter(r, vectors[i]);
        for (int k = 0; k < 3; k++) {
            rows[i][k] = tern_xml_within(r, axes[k], k == i ? 1e-3 : -1e4, 1e4);
            if (k > i && rows[i][k] != 0)
                xml_mistake(r, "the box is not lower triangular");
        }
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    o->model->input->box = (tern_triangular){.xx = (float)rows[0][0],
                                             .yx = (float)rows[1][0],
                                             .yy = (float)rows[1][1],
                                             .zx = (float)rows[2][0],
                                             .zy = (float)rows[2][1],
                                             .zz = (float)rows[2][2]};
}

void tern_openmm_read_atoms(reader *o, char prefix, int count, int32_t *atoms)
{
    /* A site may name particles that come later. */
    const int32_t limit = o->atom_count > 0 ? o->atom_count : TERN_MAX_ATOMS;
    for (int k = 0; k < count; k++) {
        atoms[k] = tern_xml_integer(&o->xml, (char[]){prefix, (char)('1' + k), 0}, 0, limit - 1);
        for (int earlier = 0; earlier < k; earlier++)
            if (atoms[earlier] == atoms[k])
                xml_mistake(&o->xml, "<%.60s> names particle %d twice", o->xml.name, atoms[k]);
    }
}

void tern_openmm_append(reader *o, list *to, const void *item, size_t size)
{
    if (to->count == MAX_ITEMS)
        xml_refuse(&o->xml, "over %d entries of one kind are not supported", MAX_ITEMS);
    char *items =
        xml_ok(&o->xml) ? tern_array_extend(o->xml.scratch, to->items, to->count, size) : NULL;
    if (!items)
        return;
    memcpy(items + size * to->count++, item, size);
    to->items = items;
}

void *tern_openmm_keep(reader *o, size_t count, size_t size)
{
    void *memory = xml_ok(&o->xml) ? tern_pool_host(o->model->pool, count, size) : NULL;
    if (!memory)
        tern_xml_fail(&o->xml, TERN_ERR_MEMORY, "out of host memory");
    return memory;
}

float tern_openmm_narrow(reader *o, double value)
{
    if (fabs(value) <= FLT_MAX / 16)
        return (float)value;
    xml_mistake(&o->xml, "a coefficient comes to %g, which is beyond single precision", value);
    return 0.0f;
}

int32_t tern_openmm_find_global(const reader *o, const char *name)
{
    for (int32_t i = 0; i < o->global_count; i++)
        if (strcmp(o->globals[i].name, name) == 0)
            return i;
    return -1;
}

int32_t tern_openmm_add_global(reader *o, const char *name, double value)
{
    const int32_t known = tern_openmm_find_global(o, name);
    if (known >= 0 && o->globals[known].value != value)
        xml_mistake(&o->xml, "the parameter %.60s has two default values", name);
    if (known >= 0)
        return known;
    if (o->global_count == MAX_GLOBALS)
        xml_refuse(&o->xml, "over %d global parameters are not supported", MAX_GLOBALS);
    text_builder copy = {.pool = o->xml.scratch};
    tern_text_add(&copy, "%s", name);
    if (!xml_ok(&o->xml))
        return 0;
    o->globals[o->global_count] = (global){copy.text, value};
    return o->global_count++;
}

static int compare_keys(const void *left, const void *right)
{
    const pair_key *a = left, *b = right;
    if (a->low != b->low)
        return a->low - b->low;
    return a->high != b->high ? a->high - b->high : a->place - b->place;
}

pair_key *tern_openmm_sort_pairs(reader *o, list from, size_t size)
{
    pair_key *keys = tern_pool_host(o->xml.scratch, from.count, sizeof *keys);
    if (!xml_ok(&o->xml))
        return NULL;
    for (size_t i = 0; i < from.count; i++) {
        int32_t atoms[2];
        memcpy(atoms, (const char *)from.items + i * size, sizeof atoms);
        keys[i] = key_of(atoms[0], atoms[1], i);
    }
    qsort(keys, from.count, sizeof *keys, compare_keys);
    return keys;
}

const pair_key *tern_openmm_find_pair(const pair_key *keys, size_t count, pair_key pair)
{
    size_t low = 0, high = count;
    pair.place = 0;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (compare_keys(&keys[middle], &pair) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && same_pair(keys[low], pair) ? &keys[low] : NULL;
}
