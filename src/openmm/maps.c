/* CMAP. OpenMM's maps start at 0, have sizes of their own, and are periodic cubic splines along
 * both angles. Tern's start at -pi and share a size. On a grid that holds every map's nodes, its
 * bicubic patches are those splines exactly. */
#include "core/units.h"
#include "openmm/reader.h"

enum { MAX_SIZE = 1024, MAX_NODES = 1 << 22 };

typedef struct map {
    int32_t size;
    list energies; /* double; the first angle runs fastest */
} map;

static void read_map(reader *o)
{
    xml_reader *r = &o->xml;
    map m = {.size = tern_xml_integer(r, "size", 2, MAX_SIZE)};
    while (tern_xml_find(r, "Energy")) {
        const double energy = xml_number(r, "e");
        tern_openmm_append(o, &m.energies, &energy, sizeof energy);
        tern_xml_leave(r);
    }
    if (m.energies.count != (size_t)m.size * (size_t)m.size)
        xml_mistake(r, "a map of size %d has %zu energies", m.size, m.energies.count);
    tern_openmm_append(o, &o->maps, &m, sizeof m);
}

void tern_openmm_read_maps(reader *o)
{
    xml_reader *r = &o->xml;
    const int32_t first = (int32_t)o->maps.count;
    (void)tern_xml_flag(r, "usesPeriodic", false);
    tern_xml_enter(r, "Maps");
    while (tern_xml_find(r, "Map")) {
        read_map(o);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    tern_xml_enter(r, "Torsions");
    while (tern_xml_find(r, "Torsion")) {
        const int32_t own = tern_xml_integer(r, "map", 0, (int32_t)o->maps.count - first - 1);
        term_entry e = {{0}, {(float)(first + own)}};
        int32_t second[4];
        tern_openmm_read_atoms(o, 'a', 4, e.atoms);
        tern_openmm_read_atoms(o, 'b', 4, second);
        e.atoms[4] = second[3];
        if (memcmp(e.atoms + 1, second, sizeof second) != 0 || e.atoms[0] == e.atoms[4])
            xml_refuse(r, "a CMAPTorsionForce is only supported on two successive torsions of a "
                          "chain of five particles");
        tern_openmm_append(o, &o->terms[TERN_TERM_CMAP], &e, sizeof e);
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
}

/* The slopes, per spacing, of the periodic spline through `n` values. They solve
 * s[i-1] + 4 s[i] + s[i+1] = 3 (y[i+1] - y[i-1]), where a value's weight falls off geometrically.
 */
static void find_slopes(const double *y, size_t stride, size_t n, double *slopes)
{
    enum { REACH = 24 };
    for (size_t i = 0; i < n; i++) {
        double weight = -3.0;
        slopes[i] = 0.0;
        for (size_t k = 1; k <= REACH; k++) {
            weight *= sqrt(3.0) - 2.0;
            slopes[i] += weight * (y[(i + k) % n * stride] - y[(i + REACH * n - k) % n * stride]);
        }
    }
}

/* Gives the value and the derivative of that spline at each of `fine` nodes from -pi on. */
static void resample(const double *y, size_t stride, size_t n, size_t fine, double (*out)[2])
{
    double slopes[MAX_SIZE] = {0};
    find_slopes(y, stride, n, slopes);
    for (size_t node = 0; node < fine; node++) {
        const size_t place = (node + fine / 2) % fine * n, i = place / fine, j = (i + 1) % n;
        const double t = (double)(place % fine) / (double)fine;
        const double rise = y[j * stride] - y[i * stride];
        const double square = 3 * rise - 2 * slopes[i] - slopes[j];
        const double cube = slopes[i] + slopes[j] - 2 * rise;
        out[node][0] = y[i * stride] + t * (slopes[i] + t * (square + t * cube));
        out[node][1] = (slopes[i] + t * (2 * square + 3 * t * cube)) * (double)n / (2 * TERN_PI);
    }
}

static void convert_map(reader *o, const map *m, size_t fine, double (*rows)[2], float *nodes)
{
    const size_t n = (size_t)m->size;
    double column[MAX_SIZE][2];
    for (size_t j = 0; j < n; j++)
        resample((const double *)m->energies.items + j * n, 1, n, fine, rows + j * fine);
    for (size_t i = 0; i < fine; i++) {
        for (size_t by_first = 0; by_first < 2; by_first++) {
            resample((const double *)rows + 2 * i + by_first, 2 * fine, n, fine, column);
            for (size_t k = 0; k < 2 * fine; k++)
                nodes[4 * i * fine + 2 * k + by_first] =
                    tern_openmm_narrow(o, column[k / 2][k % 2]);
        }
    }
}

void tern_openmm_build_maps(reader *o)
{
    const map *maps = o->maps.items;
    if (o->terms[TERN_TERM_CMAP].count == 0)
        return;
    size_t fine = 2;
    for (size_t i = 0; i < o->maps.count && fine <= MAX_SIZE; i++)
        for (const size_t step = fine; fine % (size_t)maps[i].size != 0;)
            fine += step;
    if (fine > MAX_SIZE || o->maps.count * fine * fine > MAX_NODES) {
        xml_refuse(&o->xml,
                   "the maps of the CMAPTorsionForce need a common grid of over %d nodes "
                   "along an angle or %d in all, which is not supported",
                   MAX_SIZE, MAX_NODES);
        return;
    }
    float *nodes = tern_openmm_keep(o, o->maps.count * fine * fine, 4 * sizeof *nodes);
    double(*rows)[2] = tern_pool_host(o->xml.scratch, fine * fine, sizeof *rows);
    for (size_t i = 0; i < o->maps.count && xml_ok(&o->xml); i++)
        convert_map(o, &maps[i], fine, rows, nodes + 4 * i * fine * fine);
    o->system->cmap = (tern_cmap){(int32_t)o->maps.count, (int32_t)fine, nodes};
}
