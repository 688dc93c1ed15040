/* The values of virtual sites that follow from bonds and angles, as for those that pdb2gmx makes of
 * hydrogens. See Feenstra et al., J. Comput. Chem. 20, 786 (1999). */
#include <math.h>
#include <strings.h>

#include "core/units.h"
#include "prepare/top.h"

typedef struct geometry_key {
    int32_t low, centre, high; /* a bond has no centre */
} geometry_key;

static geometry_key key_of(int32_t a, int32_t centre, int32_t b)
{
    return (geometry_key){min_int(a, b), centre, max_int(a, b)};
}

geometry tern_list_geometry(preparer *p, const molecule *m)
{
    geometry g = {.values = SCRATCH(p, float, m->entry_count)};
    for (size_t k = 0; g.values && k < m->entry_count; k++) {
        const entry *e = &m->entries[k];
        if (!e->f || !(e->f->traits & (STRETCHES | BENDS) || e->f->use == USE_CONSTRAINT))
            continue;
        const geometry_key key = e->f->arity == 2 ? key_of(e->atoms[0], -1, e->atoms[1])
                                                  : key_of(e->atoms[0], e->atoms[1], e->atoms[2]);
        g.values[k] = e->values[0];
        if (tern_look_up(&g.numbers, &key, sizeof key) < 0)
            tern_enter(p, &g.numbers, &key, sizeof key, (int32_t)k);
    }
    return g;
}

static double known(const geometry *g, geometry_key key)
{
    const int32_t number = tern_look_up(&g->numbers, &key, sizeof key);
    return number < 0 ? NAN : g->values[number];
}

double tern_known_length(const geometry *g, int32_t a, int32_t b)
{
    return known(g, key_of(a, -1, b));
}

double tern_known_angle(const geometry *g, int32_t a, int32_t centre, int32_t b)
{
    return TERN_DEGREE * known(g, key_of(a, centre, b));
}

/* The bonds from a site's first atom, as vectors. The site lies along z, and the first of the
 * others has no y. */
typedef struct star {
    double reach;     /* to the site */
    double arm[3][3]; /* to the other atoms */
} star;

/* The second arm turns about z towards y, and the third away from it. */
static star build_star(const geometry *g, const entry *site)
{
    const int32_t *a = site->atoms, centre = a[1];
    star s = {.reach = tern_known_length(g, a[0], centre)};
    const double first = tern_known_angle(g, a[0], centre, a[2]);
    for (int k = 0; k < site->f->arity - 2; k++) {
        const double length = tern_known_length(g, centre, a[2 + k]);
        const double tilt = tern_known_angle(g, a[0], centre, a[2 + k]);
        const bool flat = k == 0 || is_site(site->f, TERN_VSITE_3FD);
        const double opening = flat ? 0.0 : tern_known_angle(g, a[2], centre, a[2 + k]);
        const double turn =
            flat ? k * TERN_PI
                 : acos((cos(opening) - cos(first) * cos(tilt)) / (sin(first) * sin(tilt)));
        s.arm[k][0] = length * sin(tilt) * cos(turn);
        s.arm[k][1] = length * sin(tilt) * sin(k == 2 ? -turn : turn);
        s.arm[k][2] = length * cos(tilt);
    }
    return s;
}

static double dot(const double *u, const double *v)
{
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}

/* Splits the site's bond into parts along two arms and their cross product. */
static void out_of_plane(const star *s, double *values)
{
    const double *u = s->arm[0], *v = s->arm[1];
    const double area = dot(u, u) * dot(v, v) - dot(u, v) * dot(u, v);
    values[0] = s->reach * (u[2] * dot(v, v) - v[2] * dot(u, v)) / area;
    values[1] = s->reach * (v[2] * dot(u, u) - u[2] * dot(u, v)) / area;
    values[2] = -s->reach * fabs(u[0] * v[1]) / area;
}

/* Finds where the plane through the three other atoms meets the line of the site's bond. */
static void through_plane(const star *s, double *values)
{
    const double *u = s->arm[0], *v = s->arm[1], *w = s->arm[2];
    const double determinant = (v[0] - u[0]) * w[1] - (w[0] - u[0]) * v[1];
    values[0] = -u[0] * w[1] / determinant;
    values[1] = u[0] * v[1] / determinant;
    values[2] = -s->reach;
}

static bool is_dummy_mass(const topology *t, const molecule *m, int32_t index)
{
    const char *name = t->types[m->atoms[index].type].name;
    return strncasecmp(name, "MNH", 3) == 0 || strncasecmp(name, "MCH3", 4) == 0;
}

/* A methyl or amino group hangs on an anchor and two dummy masses, which its heavy atom follows.
 * One hydrogen is in their plane, and the two others are a third of a turn from it. */
static void on_dummy_masses(const geometry *g, const entry *site, double *values)
{
    const int32_t *a = site->atoms, heavy = max_int(a[2], a[3]) + 1;
    const double side = tern_known_length(g, a[1], a[2]), base = tern_known_length(g, a[2], a[3]);
    const double height =
        side == tern_known_length(g, a[1], a[3]) ? sqrt(side * side - 0.25 * base * base) : NAN;
    const double bond = a[0] == heavy ? 0.0 : tern_known_length(g, heavy, a[0]);
    const double angle = a[0] == heavy ? 0.0 : tern_known_angle(g, a[1], heavy, a[0]);
    const double along = tern_known_length(g, a[1], heavy) - bond * cos(angle);
    const double turn = is_site(site->f, TERN_VSITE_3) ? 0.0 : 2.0 * TERN_PI / 3.0;
    const double across = bond * sin(angle) * cos(turn) / base;
    values[0] = 0.5 * along / height + across;
    values[1] = 0.5 * along / height - across;
    values[2] = bond * sin(angle) * sin(turn) / (height * base);
}

void tern_derive_site(topology *t, const molecule *m, const geometry *g, entry *site)
{
    const function *f = site->f;
    const int32_t *a = site->atoms;
    double v[3] = {NAN, NAN, NAN};
    const star s = f->arity > 3 ? build_star(g, site) : (star){0};
    if ((is_site(f, TERN_VSITE_3) || is_site(f, TERN_VSITE_3OUT)) && is_dummy_mass(t, m, a[2]) &&
        is_dummy_mass(t, m, a[3]))
        on_dummy_masses(g, site, v);
    else if (is_site(f, TERN_VSITE_3OUT))
        out_of_plane(&s, v);
    else if (is_site(f, TERN_VSITE_3FD))
        v[0] = s.arm[0][0] / (s.arm[0][0] - s.arm[1][0]), v[1] = -s.reach;
    else if (is_site(f, TERN_VSITE_3FAD))
        v[0] = tern_known_angle(g, a[0], a[1], a[2]) / TERN_DEGREE, v[1] = s.reach;
    else if (is_site(f, TERN_VSITE_4FD))
        through_plane(&s, v);
    else if (is_site(f, TERN_VSITE_4FDN))
        v[0] = s.arm[0][2] / s.arm[1][2], v[1] = s.arm[0][2] / s.arm[2][2], v[2] = s.reach;
    if (site->mirrored && is_site(f, TERN_VSITE_3FAD))
        v[0] = 360.0 - v[0];
    else if (site->mirrored)
        v[2] = -v[2];
    for (int k = 0; k < f->values && k < 3; k++) {
        if (!(fabs(v[k]) < 1e6))
            tern_mistake(t->p,
                         "the site %d of %.60s has no parameters, and they do not follow "
                         "from its bonds and angles",
                         a[0] + 1, m->name);
        site->values[k] = is_ok(t->p) ? (float)v[k] : 0.0f;
    }
}
