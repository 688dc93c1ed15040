/* What an alchemical input must satisfy. */
#include <string.h>

#include "alchemy/alchemy.h"
#include "topology/pairs.h"

static bool is_fraction(double value)
{
    return value >= 0 && value <= 1;
}

static tern_status check_lambdas(tern_context *ctx, const tern_alchemy *a)
{
    TERN_REQUIRE(ctx,
                 a->state_count >= 0 && a->state_count <= TERN_MAX_LAMBDA_STATES &&
                     (a->states || a->state_count == 0),
                 "there must be 0 to %d lambda states", TERN_MAX_LAMBDA_STATES);
    TERN_REQUIRE(ctx, a->state < a->state_count, "init-lambda-state = %d, and there are %d states",
                 a->state, a->state_count);
    bool sound = a->state >= 0 || is_fraction(a->lambda);
    for (int32_t k = 0; k < a->state_count * TERN_LAMBDA_KINDS; k++)
        sound &= is_fraction(a->states[k]);
    if (!sound)
        return tern_fail(ctx, TERN_ERR_UNSUPPORTED, "a lambda outside 0 to 1 is not implemented");
    const tern_soft_core *s = &a->soft_core;
    TERN_REQUIRE(ctx, isfinite(a->rate + s->alpha + s->sigma) && s->alpha >= 0 && s->sigma >= 0,
                 "delta-lambda must be finite, and sc-alpha and sc-sigma not negative");
    TERN_REQUIRE(ctx, s->alpha == 0 || s->power == 1 || s->power == 2,
                 "sc-power is %d, and must be 1 or 2", s->power);
    TERN_REQUIRE(ctx, a->interval >= 0, "nstdhdl must not be negative");
    return TERN_OK;
}

tern_status tern_check_growth(tern_context *ctx, const tern_alchemy *a, int64_t last_step)
{
    if (!a || a->state_count > 0 || lambda_progress(a, last_step) <= 1.0001)
        return TERN_OK;
    return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                     "delta-lambda = %g takes lambda beyond 1 after step %.0f, which is not "
                     "implemented; run fewer steps",
                     a->rate, (1.0 - a->lambda) / a->rate);
}

static bool can_be_perturbed(tern_term term)
{
    switch (term) {
    case TERN_TERM_MORSE:
    case TERN_TERM_BOND_RESTRAINT:
    case TERN_TERM_LINEAR_ANGLE:
    case TERN_TERM_ANGLE_RESTRAINT:
    case TERN_TERM_Z_RESTRAINT:
    case TERN_TERM_DIHEDRAL_RESTRAINT:
        return true;
    default:
        return term_is_common(term) && term != TERN_TERM_CMAP;
    }
}

static tern_status check_list(tern_context *ctx, const tern_system *a, const tern_system *b,
                              size_t number)
{
    const tern_bonded_list *one = &a->bonded[number], *other = &b->bonded[number];
    const tern_term_info *info = tern_term_describe(one->term);
    TERN_REQUIRE(ctx, info && info->atom_count > 0, "bonded list %zu is of no known kind", number);
    const size_t arity = (size_t)info->atom_count, width = (size_t)info->parameter_count;
    TERN_REQUIRE(ctx,
                 one->term == other->term && one->count == other->count &&
                     (one->count == 0 || (one->atoms && other->atoms &&
                                          (width == 0 || (one->parameters && other->parameters)) &&
                                          memcmp(one->atoms, other->atoms,
                                                 one->count * arity * sizeof(int32_t)) == 0)),
                 "state B lists other atoms for %s than state A", info->name);
    const bool periodic = one->term == TERN_TERM_PROPER || one->term == TERN_TERM_Z_RESTRAINT ||
                          one->term == TERN_TERM_PERIODIC_IMPROPER ||
                          one->term == TERN_TERM_ANGLE_RESTRAINT;
    for (size_t k = 0; k < one->count; k++) {
        const int32_t *atoms = one->atoms + k * arity;
        for (size_t i = 0; i < arity; i++)
            TERN_REQUIRE(ctx, (size_t)atoms[i] < a->atom_count, "%s %zu has no atom %d", info->name,
                         k, atoms[i]);
        if (!tern_term_is_perturbed(a, b, number, k))
            continue;
        if (!can_be_perturbed(one->term))
            return tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                             "a state B of %s, as at atom %d, is not implemented", info->name,
                             atoms[0] + 1);
        const float *p = one->parameters + k * width, *q = other->parameters + k * width;
        for (size_t i = 0; i < width; i++)
            TERN_REQUIRE(ctx, isfinite(p[i] + q[i]) && !(periodic && p[2] != q[2]),
                         "%s at atom %d has another multiplicity in state B, or is not finite",
                         info->name, atoms[0] + 1);
    }
    return TERN_OK;
}

static tern_status check_states(tern_context *ctx, const tern_system *a, const tern_system *b)
{
    TERN_REQUIRE(ctx,
                 b && a->masses && b->masses && a->charges && b->charges &&
                     a->atom_count == b->atom_count && a->bonded_count == b->bonded_count &&
                     a->constraint_count == b->constraint_count &&
                     a->pairs.type_count == b->pairs.type_count &&
                     (a->bonded_count == 0 || (a->bonded && b->bonded)) &&
                     (a->constraint_count == 0 || (a->constraints && b->constraints)),
                 "state B must have masses and charges, and as many atoms, types, bonded lists and "
                 "constraints as state A");
    TERN_TRY(tern_check_pair_topology(ctx, &a->pairs, a->atom_count));
    TERN_TRY(tern_check_pair_topology(ctx, &b->pairs, b->atom_count));
    TERN_TRY(tern_check_atoms(ctx, "constraint", a->constraints, a->constraint_count,
                              sizeof *a->constraints, 2, a->atom_count));
    for (size_t i = 0; i < a->atom_count; i++)
        TERN_REQUIRE(ctx,
                     isfinite(a->charges[i] + b->charges[i] + b->masses[i]) &&
                         (a->masses[i] > 0) == (b->masses[i] > 0),
                     "atom %zu has a mass in only one state, or a value that is not finite", i + 1);
    for (size_t k = 0; k < a->constraint_count; k++)
        TERN_REQUIRE(ctx, b->constraints[k].length > 0 && isfinite(b->constraints[k].length),
                     "the constraint of atoms %d and %d has no positive length in state B",
                     a->constraints[k].atoms[0] + 1, a->constraints[k].atoms[1] + 1);
    for (size_t k = 0; k < a->bonded_count; k++)
        TERN_TRY(check_list(ctx, a, b, k));
    return TERN_OK;
}

tern_status tern_check_alchemy(tern_context *ctx, const tern_run_input *input)
{
    const tern_parameters *p = &input->parameters;
    const tern_system *s = &input->system;
    TERN_TRY(check_lambdas(ctx, p->alchemy));
    TERN_TRY(check_states(ctx, s, p->alchemy->b));
    const bool inertia = tern_inertia_is_perturbed(s, p->alchemy->b);
    const bool field =
        p->field[0].amplitude != 0 || p->field[1].amplitude != 0 || p->field[2].amplitude != 0;
    const char *other = p->pair_model.lj_mesh ? "vdwtype = PME"
                        : p->slab             ? "ewald-geometry = 3dc"
                        : field               ? "an electric field"
                        : inertia && p->alchemy->rate != 0
                            ? "delta-lambda and perturbed masses or constraints"
                        : inertia && s->frozen ? "freezegrps and perturbed masses or constraints"
                                               : NULL;
    return other ? tern_fail(ctx, TERN_ERR_UNSUPPORTED,
                             "free-energy = yes with %s is not implemented", other)
                 : TERN_OK;
}
