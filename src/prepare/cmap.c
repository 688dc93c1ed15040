/* [ cmaptypes ], and the derivatives of their maps. */
#include "core/units.h"
#include "prepare/top.h"

enum { MAX_MAP_SIZE = 1024, MAX_MAPS = 4096 };

/* A type may name a residue after a dash. */
void tern_read_cmap_type(topology *t, char *line)
{
    preparer *p = t->p;
    cmap_type map = {0};
    for (int k = 0; k < MAX_ARITY; k++) {
        char *name = tern_text_word(&line), *dash = name ? strchr(name, '-') : NULL;
        if (dash)
            *dash = '\0';
        map.types[k] = tern_bonded_type_number(t, name);
        map.residues[k] = dash && strcmp(dash + 1, "*") != 0 ? tern_intern(p, dash + 1) : NULL;
    }
    tern_whole_number(p, tern_text_word(&line), "the function", 1, 1);
    const int32_t known = t->map_size;
    const int64_t size = tern_whole_number(p, tern_text_word(&line), "the size of the map",
                                           known ? known : 2, known ? known : MAX_MAP_SIZE);
    tern_whole_number(p, tern_text_word(&line), "the second size of the map", size, size);
    if (t->map_count == MAX_MAPS)
        tern_refuse(p, "over %d CMAP types", MAX_MAPS);
    float *energies = SCRATCH(p, float, (size_t)(size * size));
    for (int64_t k = 0; energies && k < size * size && is_ok(p); k++)
        energies[k] = (float)tern_number(p, tern_text_word(&line), "an energy of the map");
    if (tern_text_word(&line))
        tern_mistake(p, "the map has more than its %lld energies", (long long)(size * size));
    map.energies = energies, t->map_size = (int32_t)size;
    APPEND(p, t->maps, t->map_count, map);
}

int32_t tern_match_cmap(const topology *t, const atom *const *atoms)
{
    for (size_t number = 0; number < t->map_count; number++) {
        const cmap_type *map = &t->maps[number];
        int k = 0;
        while (k < MAX_ARITY && map->types[k] == t->types[atoms[k]->type].bonded_type &&
               (!map->residues[k] || map->residues[k] == atoms[k]->label.residue))
            k++;
        if (k == MAX_ARITY)
            return (int32_t)number;
    }
    return -1;
}

/* The slopes at the n nodes of a period, as GROMACS defines them: from a natural cubic spline over
 * two periods. Its slopes d obey d[i-1] + 4 d[i] + d[i+1] = 3 (y[i+1] - y[i-1]) / h, and at the
 * ends the same with the end in place of the missing node and a 2 for the 4. */
static void differentiate(int32_t n, const double *y, size_t stride, double *slopes)
{
    double upper[2 * MAX_MAP_SIZE] = {0}, d[2 * MAX_MAP_SIZE] = {0};
    const int32_t last = 2 * n - 1, shift = n - n / 2;
    for (int32_t i = 0; i <= last; i++) {
        const double rise = y[(min_int(i + 1, last) + shift) % n * stride] -
                            y[(max_int(i - 1, 0) + shift) % n * stride];
        upper[i] = 1.0 / ((i == 0 || i == last ? 2.0 : 4.0) - (i > 0 ? upper[i - 1] : 0.0));
        d[i] = (3.0 * rise * n / (2.0 * TERN_PI) - (i > 0 ? d[i - 1] : 0.0)) * upper[i];
    }
    for (int32_t i = last; i-- > 0;)
        d[i] -= upper[i] * d[i + 1];
    for (int32_t i = 0; i < n; i++)
        slopes[i * stride] = d[i + n / 2];
}

void tern_make_cmap(topology *t)
{
    const size_t n = (size_t)t->map_size, length = 4 * n * n;
    float *nodes = t->map_count ? KEPT(t->p, float, t->map_count *length) : NULL;
    double *work = nodes ? SCRATCH(t->p, double, length) : NULL;
    if (!work)
        return;
    for (size_t map = 0; map < t->map_count; map++) {
        for (size_t k = 0; k < n * n; k++)
            work[4 * k] = t->maps[map].energies[k];
        for (size_t row = 0; row < n; row++)
            differentiate(t->map_size, work + 4 * n * row, 4, work + 4 * n * row + 2);
        for (size_t k = 0; k < 4 * n; k += 2) /* of the energy, and of its other derivative */
            differentiate(t->map_size, work + k, 4 * n, work + k + 1);
        for (size_t k = 0; k < length; k++)
            nodes[map * length + k] = (float)work[k];
    }
    t->p->input->system.cmap = (tern_cmap){(int32_t)t->map_count, t->map_size, nodes};
}
