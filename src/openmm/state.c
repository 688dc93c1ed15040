/* A State: the box, the time, global parameters, positions and velocities. */
#include "openmm/reader.h"

typedef double vector[3];

/* Returns whether the non-bonded parameters may have changed. */
static bool read_parameters(reader *o)
{
    xml_reader *r = &o->xml;
    bool changed = false;
    for (size_t i = 0; i < r->count; i++) {
        const char *name = r->attributes[i].name;
        const double value = xml_number(r, name);
        const int32_t place = tern_openmm_find_global(o, name);
        if (place < 0) {
            note(o, "No force of the system has the state's parameter %.60s.\n", name);
        } else if (value != o->globals[place].value) {
            note(o, "The state sets %.60s to %g, from %g.\n", name, value, o->globals[place].value);
            o->globals[place].value = value;
            changed = true;
        }
    }
    tern_xml_leave(r);
    return changed &&
           o->nonbonded.particle_offsets.count + o->nonbonded.exception_offsets.count > 0;
}

static vector *read_vectors(reader *o, const char *element)
{
    xml_reader *r = &o->xml;
    vector *values = tern_pool_host(r->scratch, o->system->atom_count, sizeof *values);
    size_t count = 0;
    for (; tern_xml_find(r, element); count++) {
        for (int k = 0; k < 3; k++) {
            const double value = tern_xml_within(r, (char[]){(char)('x' + k), 0}, -1e9, 1e9);
            if (count < o->system->atom_count)
                values[count][k] = value;
        }
        tern_xml_leave(r);
    }
    tern_xml_leave(r);
    if (count != o->system->atom_count)
        xml_mistake(r, "there are %zu of <%s>, and %.200s has %d particles", count, element,
                    o->system_path, o->atom_count);
    return values;
}

/* Tern always takes the nearest image, and OpenMM only where it is told to. */
static void require_nearest(reader *o, list pairs, vector *x, double box[3][3])
{
    const int32_t(*pair)[2] = pairs.items;
    for (size_t i = 0; i < pairs.count; i++)
        for (int k = 0; k < 3; k++)
            if (fabs(x[pair[i][0]][k] - x[pair[i][1]][k]) > 0.5 * box[k][k])
                xml_refuse(&o->xml,
                           "particles %d and %d are over half a box apart, and have a bond "
                           "or an exception without periodic boundaries, which is not supported",
                           pair[i][0], pair[i][1]);
}

/* OpenMM lets molecules drift far from the box, where single precision would be too coarse. */
static void find_way_back(const double *x, double box[3][3], double *shift)
{
    shift[0] = shift[1] = shift[2] = 0.0;
    for (int axis = 2; axis >= 0; axis--) {
        const double boxes = floor((x[axis] + shift[axis]) / box[axis][axis]);
        for (int k = 0; k <= axis && fabs(boxes) > 2; k++)
            shift[k] -= boxes * box[axis][k];
    }
}

static void keep_state(reader *o, vector *x, vector *v, double box[3][3])
{
    const size_t n = o->system->atom_count;
    tern_vec3 *positions = tern_openmm_keep(o, n, sizeof *positions);
    tern_vec3 *velocities = v ? tern_openmm_keep(o, n, sizeof *velocities) : NULL;
    if (!xml_ok(&o->xml))
        return;
    double shift[3] = {0};
    for (size_t i = 0; i < n; i++) {
        if (o->is_first[i])
            find_way_back(x[i], box, shift);
        positions[i] = (tern_vec3){(float)(x[i][0] + shift[0]), (float)(x[i][1] + shift[1]),
                                   (float)(x[i][2] + shift[2])};
        if (v && o->system->masses[i] > 0)
            velocities[i] = (tern_vec3){(float)v[i][0], (float)v[i][1], (float)v[i][2]};
    }
    o->model->input->x = positions, o->model->input->v = velocities;
}

tern_status tern_openmm_read_state(openmm_model *model, const char *path)
{
    reader *o = model->own;
    xml_reader *r = &o->xml;
    double box[3][3];
    (void)tern_openmm_open(o, path, "State");
    tern_openmm_version(o, 1);
    const double time = tern_xml_within(r, "time", -1e15, 1e15);
    (void)tern_xml_text(r, "stepCount", "");
    tern_openmm_read_box(o, box);
    const bool changed = tern_xml_find(r, "Parameters") && read_parameters(o);
    if (tern_xml_find(r, "Energies"))
        tern_xml_skip(r);
    tern_xml_enter(r, "Positions");
    vector *x = read_vectors(o, "Position");
    vector *v = tern_xml_find(r, "Velocities") ? read_vectors(o, "Velocity") : NULL;
    if (tern_xml_find(r, "Forces"))
        tern_xml_skip(r);
    if (tern_xml_find(r, "IntegratorParameters"))
        tern_xml_skip(r);
    tern_xml_close(r);
    if (!xml_ok(r))
        return tern_openmm_status(o);
    require_nearest(o, o->open_bonds, x, box);
    if (!o->nonbonded.periodic_exceptions)
        require_nearest(o, o->nonbonded.excluded, x, box);
    keep_state(o, x, v, box);
    if (changed)
        tern_openmm_build_pairs(o);
    if (time != 0)
        tern_text_add(model->settings, "tinit = %.15g\n", time);
    if (!v)
        note(o, "The state has no velocities, so the atoms start at rest unless gen-vel is set.\n");
    return tern_openmm_status(o);
}
