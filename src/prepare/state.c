/* The starting state, and the reference positions of restraints. */
#include <tern/checkpoint.h>
#include <tern/trajectory.h>

#include "core/random.h"
#include "pbc/cell.h"
#include "prepare/mdp.h"

static tern_cell cell_of(const tern_triangular *b)
{
    return (tern_cell){
        .xx = b->xx, .yx = b->yx, .zx = b->zx, .yy = b->yy, .zy = b->zy, .zz = b->zz};
}

static void set_box(preparer *p, tern_triangular box)
{
    if (!(box.xx > 0 && box.yy > 0 && box.zz > 0)) {
        tern_mistake(p, "it has no box, and Tern runs periodic systems");
        return;
    }
    if (!(fmaxf(box.xx, fmaxf(box.yy, box.zz)) <= 1e4f &&
          fmaxf(fabsf(box.yx), fabsf(box.zx)) <= 10 * box.xx && fabsf(box.zy) <= 10 * box.yy)) {
        tern_mistake(p, "its box is over 10000 nm long, or tilted by over ten times its width");
        return;
    }
    tern_cell cell = cell_of(&box);
    cell_reduce(&cell);
    p->input->box = cell_lattice(cell).box;
}

/* Files cut names short, and .pdb moves a fourth letter to the front. */
static bool same_atom(const char *own, const char *listed)
{
    const size_t length = strlen(listed);
    return own == listed || (length >= 4 && strncmp(own, listed, length) == 0) ||
           (length == 4 && strncmp(own, listed + 1, 3) == 0 && own[3] == listed[0]);
}

static void compare_names(preparer *p, const tern_atom_label *listed)
{
    const tern_system *s = &p->input->system;
    size_t count = 0, first = 0;
    for (size_t i = s->atom_count; i-- > 0;)
        if (!same_atom(s->labels[i].name, listed[i].name))
            first = i, count++;
    if (count > 0)
        tern_remark(p,
                    "%zu atoms have other names than in the topology; check that both have the "
                    "same order. The first is atom %zu, %.20s here and %.20s there",
                    count, first + 1, listed[first].name, s->labels[first].name);
}

void tern_take_structure(preparer *p, const structure *s)
{
    tern_run_input *input = p->input;
    p->at = (place){p->sources.structure, 0};
    if (!is_ok(p))
        return;
    input->x = s->x, input->v = s->v;
    if (s->labels && p->sources.system)
        input->system.labels = s->labels;
    else if (s->labels)
        compare_names(p, s->labels);
    /* OpenMM's systems have a box of their own. */
    set_box(p, p->sources.system && s->box.xx == 0 ? input->box : s->box);
}

static size_t momentum_group(const tern_system *s, size_t atom)
{
    return s->momentum_groups.of_atom ? s->momentum_groups.of_atom[atom] : 0;
}

/* The centres of mass of the molecules that have restraints, by comm-grps. */
static void find_centres(const preparer *p, const tern_vec3 *x, tern_vec3 *centres)
{
    const tern_system *s = &p->input->system;
    double sums[TERN_MAX_GROUPS][4] = {{0}};
    for (size_t i = 0; i < s->atom_count; i++) {
        double *sum = sums[momentum_group(s, i)];
        const double mass = p->restrained[i] ? s->masses[i] : 0.0;
        sum[0] += mass * x[i].x, sum[1] += mass * x[i].y, sum[2] += mass * x[i].z, sum[3] += mass;
    }
    for (size_t k = 0; k < TERN_MAX_GROUPS; k++)
        if (sums[k][3] > 0)
            centres[k] = vec3((float)(sums[k][0] / sums[k][3]), (float)(sums[k][1] / sums[k][3]),
                              (float)(sums[k][2] / sums[k][3]));
}

void tern_anchor_restraints(preparer *p)
{
    const tern_system *s = &p->input->system;
    const anchoring how = (anchoring)mdp_choice(p, &refcoord_scaling_option);
    if (!p->restrained)
        return;
    p->at = (place){p->sources.topology, 0};
    if (!p->sources.restraints) {
        tern_mistake(p, "position restraints need reference positions; give a structure with -r");
        return;
    }
    structure reference;
    tern_read_structure(p, p->sources.restraints, p->scratch, &reference);
    const tern_triangular *box = how == ANCHOR_SCALED ? &reference.box : &p->input->box;
    if (!(box->xx > 0 && box->yy > 0 && box->zz > 0))
        tern_mistake(p, "it has no box, which refcoord-scaling = all needs");
    if (!is_ok(p))
        return;
    const tern_triangular inverse = cell_lattice(cell_of(box)).inverse;
    tern_vec3 centres[TERN_MAX_GROUPS] = {{0}};
    if (how == ANCHOR_CENTRED)
        find_centres(p, reference.x, centres);
    for (const tern_bonded_list *l = s->bonded; l < s->bonded + s->bonded_count; l++) {
        if (l->term != TERN_TERM_POSITION_RESTRAINT && l->term != TERN_TERM_FLAT_BOTTOM)
            continue;
        const size_t width = (size_t)tern_term_describe(l->term)->parameter_count;
        for (size_t k = 0; k < l->count; k++) {
            const tern_vec3 x = reference.x[l->atoms[k]];
            const tern_vec3 scaled =
                how == ANCHOR_SCALED ? x : centres[momentum_group(s, (size_t)l->atoms[k])];
            const tern_vec3 parts[2] = {vec3_sub(x, scaled), vec3_transform(scaled, &inverse)};
            memcpy((float *)l->parameters + k * width + 3, parts, sizeof parts);
            if (p->alchemy)
                memcpy((float *)p->alchemy->b->bonded[l - s->bonded].parameters + k * width + 3,
                       parts, sizeof parts);
        }
    }
}

static void take_frame(preparer *p, const tern_frame *frame, tern_vec3 *x, tern_vec3 *v)
{
    const size_t count = p->input->system.atom_count;
    if (frame->atom_count != count || !frame->x) {
        tern_mistake(p, "it has positions for %zu atoms, and the system has %zu",
                     frame->x ? frame->atom_count : 0, count);
        return;
    }
    p->input->x = memcpy(x, frame->x, count * sizeof *x);
    p->input->v = frame->v ? memcpy(v, frame->v, count * sizeof *v) : NULL;
    set_box(p, frame->box);
}

/* As in grompp, coupling variables, the step and the time are not taken. */
static void continue_from(preparer *p, const char *path, bool needs_velocities)
{
    tern_context *ctx = p->pool->ctx;
    const size_t count = p->input->system.atom_count;
    tern_vec3 *x = KEPT(p, tern_vec3, count), *v = KEPT(p, tern_vec3, count);
    p->at = (place){path, 0};
    if (!x || !v)
        return;
    tern_cpt *cpt = NULL;
    tern_trajectory *file = NULL;
    if (tern_has_extension(path, ".trr")) {
        keep(p, tern_trajectory_open(ctx, path, &file));
    } else if (keep(p, tern_cpt_read(ctx, path, &cpt))) {
        const tern_checkpoint *c = tern_cpt_contents(cpt);
        take_frame(p, &(tern_frame){0, 0.0, c->box, c->atom_count, c->x, c->v, NULL, 0.0}, x, v);
    }
    const tern_frame *frame = NULL;
    while (file && is_ok(p) && keep(p, tern_trajectory_next(file, &frame)) && frame)
        if (frame->v || p->input->v != v || !needs_velocities) /* else an earlier one has them */
            take_frame(p, frame, x, v);
    if (p->input->x != x)
        tern_mistake(p, "it has no frame with positions");
    if (p->input->v != v && needs_velocities)
        tern_remark(p, "it has no velocities");
    tern_trajectory_close(file);
    tern_cpt_destroy(cpt);
}

/* From Maxwell's distribution, without drift, and at the very temperature before constraints. */
static void generate_velocities(preparer *p)
{
    const tern_system *s = &p->input->system;
    const double energy = TERN_BOLTZMANN * mdp_real(p, "gen-temp", 300.0);
    if (energy < 0)
        tern_mistake(p, "gen-temp must not be negative");
    MDP_REQUIRE(p, "gen-vel", !p->input->parameters.continuation,
                "gen-vel = yes cannot go with continuation = yes");
    const uint64_t seed = tern_mdp_seed(p, "gen-seed", true);
    const random_stream stream = random_open(seed, RANDOM_VELOCITIES, (tern_step){0}, 0);
    tern_vec3 *v = KEPT(p, tern_vec3, s->atom_count);
    double squares = 0.0, degrees = 0.0, mass = 0.0, momentum[3] = {0};
    for (size_t i = 0; v && i < s->atom_count; i++) {
        const double m = s->masses[i];
        if (!(m > 0))
            continue;
        v[i] = vec3_scale(random_normal_vector(stream, (uint32_t)i), (float)(1.0 / sqrt(m)));
        squares += m * vec3_norm2(v[i]), degrees += 3, mass += m;
        momentum[0] += m * v[i].x, momentum[1] += m * v[i].y, momentum[2] += m * v[i].z;
    }
    if (!v || squares == 0)
        return;
    const tern_vec3 drift =
        vec3((float)(momentum[0] / mass), (float)(momentum[1] / mass), (float)(momentum[2] / mass));
    for (size_t i = 0; i < s->atom_count; i++)
        if (s->masses[i] > 0)
            v[i] = vec3_scale(vec3_sub(v[i], drift), (float)sqrt(energy * degrees / squares));
    p->input->v = v;
}

void tern_make_state(preparer *p)
{
    const bool generates = tern_mdp_flag(p, "gen-vel"), moves = is_dynamic(&p->input->parameters);
    if (p->sources.state)
        continue_from(p, p->sources.state, moves && !generates);
    if (!moves)
        p->input->v = NULL;
    else if (generates)
        generate_velocities(p);
}
