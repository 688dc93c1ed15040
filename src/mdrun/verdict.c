#include "mdrun/verdict.h"

#include <inttypes.h>

#include "core/vec.h"

static void name_atoms(tern_context *ctx, const tern_system *system, const suspect *s)
{
    tern_extend_message(ctx, s->atom_count > 1 ? "atoms" : "atom");
    for (int32_t k = 0; k < s->atom_count; k++) {
        const int32_t atom = s->atoms[k];
        const char *joint = k == 0 ? "" : k + 1 < s->atom_count ? "," : " and";
        tern_extend_message(ctx, "%s %d", joint, atom + 1);
        const tern_atom_label *label = system->labels ? &system->labels[atom] : NULL;
        if (label && label->residue && label->name)
            tern_extend_message(ctx, " (%.12s %d %.12s)", label->residue, label->residue_number,
                                label->name);
    }
    if (s->atom_count == 2)
        tern_extend_message(ctx, ", %.3f nm apart", s->distance);
}

/* Whether the force gives its lightest atom far more than thermal energy within 2 fs. The run's own
 * step would make ordinary forces count wherever that is too long. Virtual sites pass their forces
 * on, and count as carbons. */
static bool is_violent(const tern_run_input *input, const suspect *s)
{
    const double enough = 50.0, impulse = s->size * 0.002;
    double lightest = INFINITY;
    for (int32_t k = 0; k < s->atom_count; k++) {
        const double mass = input->system.masses[s->atoms[k]];
        lightest = fmin(lightest, mass > 0 ? mass : 12.0);
    }
    return s->atom_count > 0 && !(0.5 * impulse * impulse / lightest < enough);
}

static const char *advice(const evidence *e, const suspect *term, bool violent, bool runaway)
{
    if (e->minimising && e->fault != FAULT_BOX)
        return "Check these atoms' coordinates and parameters, and that they are not frozen";
    if (violent && e->from_input)
        return "Check these atoms' coordinates and parameters, and minimise the energy first "
               "(integrator = steep)";
    if (violent)
        return term->bonded ? "Check this term's parameters, and try a shorter time step"
                            : "Check these atoms' parameters, and try a shorter time step";
    if (runaway)
        return "Check the starting velocities, ref-t and any field, and try a shorter time step";
    switch (e->fault) {
    case FAULT_BOX:
        return "Use a larger box; if it has shrunk, check ref-p and the starting density";
    case FAULT_SCALING:
        return "Check ref-p and compressibility, raise tau-p, or equilibrate at constant volume "
               "first";
    case FAULT_CONSTRAINT:
        return e->from_input ? "Try a shorter time step, and check the starting structure; "
                               "triangles that share sides need constraint-algorithm = SHAKE"
                             : "Try a shorter time step or a higher lincs-order, and check ref-t";
    case FAULT_POSITION:
        return "Check the coordinates and the box";
    default:
        return "Check the parameters, and try a shorter time step";
    }
}

static void describe_term(tern_context *ctx, const evidence *e, const suspect *term, bool violent)
{
    tern_extend_message(ctx,
                        violent ? ". The term at fault is %s on "
                                : ". No term stands out; the strongest is %s on ",
                        term->term);
    name_atoms(ctx, &e->input->system, term);
    if (isfinite(term->size))
        tern_extend_message(ctx, ", with %.2g kJ/(mol nm)", term->size);
    if (e->good != e->broken)
        tern_extend_message(ctx, " at step %" PRId64, e->good->step);
}

void tern_add_verdict(tern_context *ctx, const evidence *e)
{
    const tern_system *system = &e->input->system;
    if (e->fault >= FAULT_CUSTOM)
        return;
    const suspect constraint =
        e->fault == FAULT_CONSTRAINT ? tern_worst_constraint(system, e->broken) : (suspect){0};
    if (constraint.atom_count > 0) {
        tern_extend_message(ctx, ". The worst is on ");
        name_atoms(ctx, system, &constraint);
        tern_extend_message(ctx, " instead of %.3f", constraint.size);
    }
    if (e->fault == FAULT_POSITION) {
        const suspect furthest = tern_furthest_atom(system, e->broken);
        tern_extend_message(ctx, ". The furthest is ");
        name_atoms(ctx, system, &furthest);
    }
    const suspect term = tern_strongest_term(e->input, e->good);
    const bool violent = is_violent(e->input, &term);
    if (violent || (term.atom_count > 0 && e->fault != FAULT_BOX && e->fault != FAULT_SCALING &&
                    e->fault != FAULT_POSITION))
        describe_term(ctx, e, &term, violent);
    double mean = 0.0;
    const suspect hottest = tern_hottest_atom(system, e->good, &mean);
    const bool runaway = hottest.size > runaway_energy(0.0);
    if (!violent && (runaway || e->fault == FAULT_MOVE) && hottest.atom_count > 0) {
        tern_extend_message(ctx, ". The hottest is ");
        name_atoms(ctx, system, &hottest);
        tern_extend_message(ctx, ", at %.3g nm/ps",
                            sqrtf(vec3_norm2(e->good->v[hottest.atoms[0]])));
    }
    tern_extend_message(ctx, ". %s", advice(e, &term, violent, runaway));
}

void tern_add_verdict_on(tern_context *ctx, const tern_run_input *input, const tern_frame *frame)
{
    const host_state state = {frame->step, frame->box, (tern_vec3 *)frame->x,
                              (tern_vec3 *)frame->v};
    tern_add_verdict(ctx, &(const evidence){input, ctx->reported, &state, &state, true, false});
}

void tern_blame_start(tern_context *ctx, const tern_run_input *input, bool minimising)
{
    const host_state state = {0, input->box, (tern_vec3 *)input->x, (tern_vec3 *)input->v};
    tern_set_message(ctx, "the starting structure is unsound: %s",
                     tern_describe_fault(ctx->reported));
    tern_add_verdict(ctx,
                     &(const evidence){input, ctx->reported, &state, &state, true, minimising});
}
