/* Virtual sites. Each becomes the cheapest of Tern's kinds that puts it in the same place. */
#include <stdio.h>

#include "openmm/reader.h"
#include "topology/sites.h"

enum { MAX_PARENTS = 4 };
enum { ORIGIN, ALONG_X, ALONG_Y };

typedef struct site {
    size_t line;
    tern_vsite made; /* for local coordinates only the atoms, until they are converted */
    int count;       /* of the atoms that it is built from */
    bool is_local;
    double weights[3][MAX_PARENTS], position[3];
} site;

/* Other sums would make the site depend on the origin, and so on the periodic image. */
static void read_weights(reader *o, const char *stem, int count, double sum, double *weights)
{
    double total = 0.0;
    for (int k = 0; k < count; k++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%s%d", stem, k + 1);
        total += weights[k] = tern_xml_within(&o->xml, name, -1e6, 1e6);
    }
    if (fabs(total - sum) > 1e-6)
        xml_refuse(&o->xml, "a %.60s whose weights %s add up to %.8g, not %g, is not supported",
                   o->xml.name, stem, total, sum);
}

static void read_local(reader *o, site *s)
{
    xml_reader *r = &o->xml;
    if (tern_xml_has(r, "p5"))
        xml_refuse(r, "a LocalCoordinatesSite on over four particles is not supported");
    s->is_local = true;
    s->count = 2 + tern_xml_has(r, "p3") + tern_xml_has(r, "p4");
    read_weights(o, "wo", s->count, 1.0, s->weights[ORIGIN]);
    read_weights(o, "wx", s->count, 0.0, s->weights[ALONG_X]);
    read_weights(o, "wy", s->count, 0.0, s->weights[ALONG_Y]);
    for (int k = 0; k < 3; k++) {
        const double p = tern_xml_within(r, (char[]){'p', 'o', 's', (char)('1' + k), 0}, -1e4, 1e4);
        s->position[k] = fabs(p) < 1e-9 ? 0.0 : p; /* such as a length times sin(pi) */
    }
}

bool tern_openmm_read_site(reader *o)
{
    xml_reader *r = &o->xml;
    if (!tern_xml_find(r, NULL))
        return false;
    site s = {.line = r->line, .made = {.atoms = {(int32_t)o->masses.count}}, .count = 3};
    tern_vsite *v = &s.made;
    double w[3] = {0};
    const bool on_two = strcmp(r->name, "TwoParticleAverageSite") == 0;
    if (on_two || strcmp(r->name, "ThreeParticleAverageSite") == 0) {
        s.count -= on_two;
        read_weights(o, "w", s.count, 1.0, w);
        v->kind = on_two ? TERN_VSITE_2 : TERN_VSITE_3;
        v->a = (float)w[1], v->b = (float)w[2];
    } else if (strcmp(r->name, "OutOfPlaneSite") == 0) {
        v->a = (float)xml_number(r, "w12");
        v->b = (float)xml_number(r, "w13");
        v->c = (float)xml_number(r, "wc");
        v->kind = v->c != 0 ? TERN_VSITE_3OUT : TERN_VSITE_3;
    } else if (strcmp(r->name, "LocalCoordinatesSite") == 0) {
        read_local(o, &s);
    } else {
        xml_refuse(r, "%.60s is not supported", r->name);
    }
    tern_openmm_read_atoms(o, 'p', s.count, v->atoms + 1);
    tern_openmm_append(o, &o->sites, &s, sizeof s);
    tern_xml_leave(r);
    return true;
}

static bool lies_on(const site *s, const tern_water *water)
{
    int found = 0;
    for (int k = 1; k <= s->count; k++)
        for (int place = 0; place < 3; place++)
            found += water->atoms[place] == s->made.atoms[k];
    return found == s->count;
}

/* The update has a fast path for sites that list a water's atoms in its own order. */
static void align_with_water(tern_vsite *v, const tern_water *water)
{
    const float given[3] = {1.0f - v->a - v->b, v->a, v->b};
    float weights[3] = {0};
    for (int k = 0; k < 3; k++)
        for (int place = 0; place < 3; place++)
            if (water->atoms[place] == v->atoms[1 + k])
                weights[place] = given[k];
    memcpy(v->atoms + 1, water->atoms, sizeof water->atoms);
    v->a = weights[1], v->b = weights[2];
}

/* In a rigid water, local coordinates are a fixed combination of the two O-H vectors and their
 * cross product. The work is done with the oxygen at 0 and the hydrogens at (-+half, height, 0). */
static bool fix_in_water(reader *o, site *s, const tern_water *water)
{
    const double half = 0.5 * water->hh, height = sqrt((double)water->oh * water->oh - half * half);
    const double corners[3][2] = {{0, 0}, {-half, height}, {half, height}};
    double sums[3][2] = {{0}};
    for (int k = 0; k < s->count; k++)
        for (int place = 1; place < 3; place++)
            for (int n = 0; n < 6 && water->atoms[place] == s->made.atoms[1 + k]; n++)
                sums[n / 2][n % 2] += s->weights[n / 2][k] * corners[place][n % 2];
    const double *x = sums[ALONG_X], *y = sums[ALONG_Y], *p = s->position;
    const double length = hypot(x[0], x[1]), turn = x[0] * y[1] - x[1] * y[0];
    if (length < 1e-12 || (fabs(turn) < 1e-12 && (p[1] != 0 || p[2] != 0)))
        return false;
    const double up = copysign(1.0, turn);
    const double across = sums[ORIGIN][0] + (p[0] * x[0] - up * p[1] * x[1]) / length;
    const double along = sums[ORIGIN][1] + (p[0] * x[1] + up * p[1] * x[0]) / length;
    tern_vsite *v = &s->made;
    memcpy(v->atoms + 1, water->atoms, sizeof water->atoms);
    v->kind = p[2] != 0 ? TERN_VSITE_3OUT : TERN_VSITE_3;
    v->a = tern_openmm_narrow(o, 0.5 * (along / height - across / half));
    v->b = tern_openmm_narrow(o, 0.5 * (along / height + across / half));
    v->c = tern_openmm_narrow(o, -up * p[2] / (2.0 * half * height));
    return true;
}

/* Gives the atoms other than `but` that have weight, and returns how many there are. */
static int weighted(const site *s, const double *weights, int but, int *places)
{
    int count = 0;
    for (int k = 0; k < s->count; k++)
        if (k != but && weights[k] != 0)
            places[count++] = k;
    return count;
}

/* Local coordinates with their origin on an atom: along x, or in the plane of three atoms. */
static bool convert_local(reader *o, site *s)
{
    const double *wx = s->weights[ALONG_X], *wy = s->weights[ALONG_Y], *p = s->position;
    const tern_vsite given = s->made;
    tern_vsite *v = &s->made;
    int origin[MAX_PARENTS], arms[MAX_PARENTS], others[MAX_PARENTS];
    if (weighted(s, s->weights[ORIGIN], -1, origin) != 1 || p[2] != 0)
        return false;
    const int count = weighted(s, wx, origin[0], arms);
    double total = 0.0;
    v->atoms[1] = given.atoms[1 + origin[0]];
    for (int k = 0; k < count; k++)
        total += wx[arms[k]], v->atoms[2 + k] = given.atoms[1 + arms[k]];
    if (count == 0 || fabs(total) < 1e-6)
        return false;
    if (p[1] == 0) {
        /* The shares of the arms after the first, and then the distance. */
        static const tern_vsite_kind kinds[] = {TERN_VSITE_2FD, TERN_VSITE_3FD, TERN_VSITE_4FD};
        float values[3] = {0};
        for (int k = 1; k < count; k++)
            values[k - 1] = tern_openmm_narrow(o, wx[arms[k]] / total);
        values[count - 1] = (float)(total > 0 ? p[0] : -p[0]);
        v->kind = kinds[count - 1], v->a = values[0], v->b = values[1], v->c = values[2];
        return true;
    }
    int third = -1, found = 0;
    for (int k = weighted(s, wy, origin[0], others); k-- > 0;)
        if (others[k] != arms[0])
            third = others[k], found++;
    if (count != 1 || found != 1)
        return false;
    v->kind = TERN_VSITE_3FAD, v->atoms[3] = given.atoms[1 + third];
    v->a = (float)(total > 0 ? p[0] : -p[0]), v->b = (float)(wy[third] > 0 ? p[1] : -p[1]);
    return true;
}

void tern_openmm_build_sites(reader *o)
{
    xml_reader *r = &o->xml;
    tern_system *system = o->system;
    tern_vsite *made = tern_openmm_keep(o, o->sites.count, sizeof *made);
    const tern_water **water_of = tern_pool_host(r->scratch, system->atom_count, sizeof *water_of);
    if (!made || !water_of)
        return;
    for (size_t k = 0; k < 3 * system->water_count; k++)
        water_of[system->waters[k / 3].atoms[k % 3]] = &system->waters[k / 3];
    bool any_fixed = false;
    for (size_t i = 0; i < o->sites.count && xml_ok(r); i++) {
        site *s = (site *)o->sites.items + i;
        tern_vsite *v = &s->made;
        r->line = s->line;
        for (int k = 1; k <= s->count; k++)
            if (v->atoms[k] >= o->atom_count || v->atoms[k] == v->atoms[0])
                xml_mistake(r, "site %d cannot be built from particle %d", v->atoms[0],
                            v->atoms[k]);
        if (!xml_ok(r))
            return;
        const tern_water *water = water_of[v->atoms[1]];
        const bool rigid = water && lies_on(s, water);
        if (s->is_local && !(rigid ? fix_in_water(o, s, water) : convert_local(o, s)))
            xml_refuse(r,
                       "this LocalCoordinatesSite is not supported: outside a rigid water its "
                       "origin must be a particle, and it must lie on its x axis, or in the plane "
                       "of three particles with that axis through two");
        else if (!s->is_local && rigid && v->kind == TERN_VSITE_3)
            align_with_water(v, water);
        for (int k = vsite_parent_count(v->kind); k < MAX_PARENTS; k++)
            v->atoms[1 + k] = 0;
        made[i] = *v;
        any_fixed |= s->is_local && rigid;
    }
    if (any_fixed)
        note(o, "The LocalCoordinatesSites of rigid waters become linear sites. The waters move as "
                "in OpenMM, but the forces on their atoms differ along the constraints.\n");
    system->vsite_count = o->sites.count, system->vsites = made;
}
