/* What replicas that exchange must have in common: their system, and the step to continue from. */
#include <errno.h>
#include <inttypes.h>
#include <md5.h>
#include <stdio.h>
#include <unistd.h>

#include "mdrun/loop.h"

tern_status tern_loop_meet(const md_loop *loop, const company_call *call)
{
    const run_company *c = loop->company;
    return c->meet(c->data, call)
               ? TERN_OK
               : tern_fail(loop->pool.ctx, TERN_ERR_ARGUMENT, "another replica has failed");
}

enum { MISSING = -1, UNSOUND = -2 };

static int64_t step_in(tern_context *ctx, const char *path)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return MISSING;
    tern_cpt *cpt = NULL;
    const int64_t step =
        tern_cpt_read(ctx, path, &cpt) == TERN_OK ? tern_cpt_contents(cpt)->step : UNSOUND;
    tern_cpt_destroy(cpt);
    return step;
}

/* Replicas meet between any two checkpoints, so a kill leaves none more than one ahead. */
tern_status tern_loop_agree_on_checkpoint(md_loop *loop, tern_pool *scratch)
{
    tern_context *ctx = loop->pool.ctx;
    const char *latest = loop->options.resume;
    const char *previous = latest ? tern_previous_path(&loop->pool, latest) : NULL;
    const int32_t count = loop->company->count;
    int64_t(*all)[2] = tern_pool_host(scratch, (size_t)count, sizeof *all);
    TERN_TRY(scratch->status);
    TERN_TRY(loop->pool.status);
    const int64_t own[2] = {latest ? step_in(ctx, latest) : MISSING,
                            latest ? step_in(ctx, previous) : MISSING};
    TERN_TRY(tern_loop_meet(loop, &(const company_call){own, sizeof own, all, NULL}));
    int64_t common = MISSING;
    bool one_lacks = false, only_first = true;
    for (int which = 0; which < 2; which++) {
        bool shared = true;
        for (int32_t k = 0; k < count; k++) {
            shared &= all[k][0] == all[0][which] || all[k][1] == all[0][which];
            one_lacks |= all[k][0] == MISSING;
            only_first &= all[k][1] == MISSING && all[k][0] != UNSOUND;
        }
        common = shared && all[0][which] > common ? all[0][which] : common;
    }
    if (common < 0 && own[0] == UNSOUND)
        return TERN_OK; /* reading it says what is wrong */
    TERN_REQUIRE(ctx, common >= 0 || (one_lacks && only_first),
                 "the replicas have no checkpoint of one step; that of %.600s is %" PRId64
                 ", where -1 is none",
                 latest ? latest : "this one", own[0]);
    if (own[0] != common)
        loop->unmatched = latest, loop->options.resume = common < 0 ? NULL : previous;
    return TERN_OK;
}

/* Otherwise the next checkpoint would push out the one that all replicas have. */
tern_status tern_loop_drop_unmatched(md_loop *loop)
{
    const char *latest = loop->unmatched, *previous = loop->options.resume;
    if (!latest)
        return TERN_OK;
    TERN_TRY(tern_files_notice(loop->files, "Not all replicas have the step of %s", latest));
    if (!loop->options.checkpoint || strcmp(latest, loop->options.checkpoint) != 0)
        return TERN_OK;
    if (!previous) {
        const char *backup = NULL;
        TERN_TRY(tern_output_back_up(&loop->pool, latest, &backup));
        return tern_files_notice(loop->files, "Starting anew; it is kept as %s", backup);
    }
    return rename(previous, latest) == 0 ? TERN_OK
                                         : tern_output_fail(loop->host, "replace", latest, errno);
}

static void mix(MD5_CTX *hash, const void *bytes, size_t count, size_t size)
{
    if (bytes)
        MD5Update(hash, bytes, count * size);
}

#define MIX(hash, ...)                                                                             \
    mix(hash, (const double[]){__VA_ARGS__}, 1, sizeof((const double[]){__VA_ARGS__}))

static void mix_interactions(MD5_CTX *hash, const tern_system *s)
{
    const size_t types = (size_t)s->pairs.type_count;
    mix(hash, s->charges, s->atom_count, sizeof(float));
    mix(hash, s->pairs.types, s->atom_count, sizeof(int32_t));
    mix(hash, s->pairs.c6, types * types, sizeof(float));
    mix(hash, s->pairs.c12, types * types, sizeof(float));
    mix(hash, s->pairs.exclusions, 2 * s->pairs.exclusion_count, sizeof(int32_t));
    mix(hash, s->vsites, s->vsite_count, sizeof *s->vsites);
    const size_t side = (size_t)s->cmap.size;
    mix(hash, s->cmap.nodes, (size_t)s->cmap.map_count * side * side * 4, sizeof(float));
    for (size_t k = 0; k < s->bonded_count; k++) {
        const tern_bonded_list *list = &s->bonded[k];
        const tern_term_info *info = tern_term_describe(list->term);
        mix(hash, list->atoms, list->count * (size_t)info->atom_count, sizeof(int32_t));
        mix(hash, list->parameters, list->count * (size_t)info->parameter_count, sizeof(float));
    }
}

static void mix_pull(MD5_CTX *hash, const tern_colvar_set *set)
{
    for (const tern_centre *c = set->centres; c < set->centres + set->centre_count; c++) {
        mix(hash, c->atoms, c->atom_count, sizeof *c->atoms);
        mix(hash, c->weights, c->atom_count, sizeof *c->weights);
    }
    for (const tern_variable *v = set->variables; v < set->variables + set->variable_count; v++) {
        MIX(hash, v->kind, v->axis[0], v->axis[1], v->axis[2], v->origin[0], v->origin[1],
            v->origin[2], v->ignored[0], v->ignored[1], v->ignored[2], v->radius);
        mix(hash, v->centres, 1, sizeof v->centres);
    }
    for (const tern_bias *b = set->biases; b < set->biases + set->bias_count; b++)
        MIX(hash, b->kind, b->side, b->at, b->rate, b->strength, b->slope);
}

static const char *const matters[] = {
    "number of atoms",
    "integrator, dt, tcoupl, pcoupl or tc-grps",
    "first or last step",
    "masses, constraints or frozen atoms, at its lambda",
    "interactions, or reference positions of restraints",
    "cut-offs, modifiers, Ewald tolerances, permittivities or electric field",
    "lambda states, soft core or state B",
    "pulling"};

typedef struct introduction {
    uint8_t hashes[TERN_COUNT_OF(matters)][MD5_DIGEST_LENGTH];
    uint64_t seed;
    replica_state state;
} introduction;

static void summarise(const tern_engine *e, introduction *out)
{
    MD5_CTX h[TERN_COUNT_OF(matters)];
    for (size_t k = 0; k < TERN_COUNT_OF(h); k++)
        MD5Init(h + k);
    const tern_system *s = &e->input->system;
    const tern_parameters *p = &e->input->parameters;
    const tern_pair_model *m = &p->pair_model;
    const tern_alchemy *a = p->alchemy;
    MIX(h, (double)s->atom_count);
    MIX(h + 1, p->integrator, p->time_step, p->thermostat, p->chain_length, p->piston.kind,
        p->piston.coupling, s->temperature_groups.count);
    mix(h + 1, s->temperature_groups.of_atom, s->atom_count, 1);
    MIX(h + 2, (double)e->schedule.first_step, (double)e->schedule.last_step);
    mix(h + 3, s->masses, s->atom_count, sizeof *s->masses);
    mix(h + 3, s->constraints, s->constraint_count, sizeof *s->constraints);
    mix(h + 3, s->waters, s->water_count, sizeof *s->waters);
    mix(h + 3, s->frozen, s->atom_count, 1);
    mix_interactions(h + 4, s);
    MIX(h + 5, m->coulomb, m->coulomb_cutoff, m->epsilon_r, m->epsilon_rf, m->lj_modifier,
        m->dispersion, m->lj_cutoff, m->lj_switch, m->lj_mesh, p->slab, m->coulomb_modifier,
        m->split.coefficient, m->lj_mesh_tolerance);
    mix(h + 5, p->field, 1, sizeof p->field);
    if (a) {
        const tern_soft_core *c = &a->soft_core;
        MIX(h + 6, a->state < 0 ? a->lambda : -1.0, c->alpha, c->sigma, c->power, c->coulomb);
        mix(h + 6, a->states, (size_t)a->state_count * TERN_LAMBDA_KINDS, sizeof *a->states);
        mix_interactions(h + 6, a->b);
    }
    if (p->pull)
        mix_pull(h + 7, &p->pull->set);
    for (size_t k = 0; k < TERN_COUNT_OF(h); k++)
        MD5Final(out->hashes[k], h + k);
}

static tern_status check_settings(const md_loop *loop)
{
    const tern_parameters *p = loop->given;
    bool one_temperature =
        p->thermostat != TERN_THERMOSTAT_NONE || p->integrator == TERN_INTEGRATOR_LANGEVIN;
    for (int32_t group = 0; group < loop->input.system.temperature_groups.count; group++)
        one_temperature &= p->baths[group].temperature == p->baths[0].temperature &&
                           p->baths[group].temperature > 0;
    const char *problem = loop->kind != RUN_DYNAMICS ? "a minimisation or a rerun"
                          : !one_temperature ? "tc-grps that lack one common, positive ref-t"
                          : p->annealing     ? "annealing"
                          : p->thermostat == TERN_THERMOSTAT_BERENDSEN
                              ? "tcoupl = berendsen, which samples no ensemble"
                          : p->piston.kind && p->piston.coupling == TERN_COUPLING_SURFACE_TENSION
                              ? "a surface tension"
                          : p->alchemy && p->alchemy->rate != 0 ? "delta-lambda"
                          : p->guide                            ? "a guiding map"
                          : loop->options.plumed                ? "-plumed"
                                                                : NULL;
    return problem ? tern_fail(loop->pool.ctx, TERN_ERR_UNSUPPORTED,
                               "replica exchange cannot go with %s", problem)
                   : TERN_OK;
}

/* The mean over the axes that can change. */
static double pressure_of(const tern_piston *given)
{
    const tern_piston piston = piston_in_full(*given);
    double sum = 0.0, count = 0.0;
    for (int k = TERN_XX; k <= TERN_ZZ && piston.kind != TERN_BAROSTAT_NONE; k++)
        if (piston.compressibility[k] != 0)
            sum += piston.pressure[k], count++;
    return count > 0 ? sum / count : 0.0;
}

tern_status tern_loop_agree_on_system(md_loop *loop, tern_pool *scratch)
{
    tern_context *ctx = loop->pool.ctx;
    const run_company *c = loop->company;
    const tern_parameters *p = loop->given;
    TERN_TRY(check_settings(loop));
    swap_book *b = &loop->swaps;
    *b = (swap_book){c->index, c->count, c->options->exchange_interval, c->options->exchange_trials,
                     .isobaric = p->piston.kind != TERN_BAROSTAT_NONE};
    TERN_TRY(tern_swaps_open(&loop->pool, b));
    TERN_TRY(tern_loop_prepare_exchange(loop));
    introduction *all = tern_pool_host(scratch, (size_t)c->count + 1, sizeof *all);
    TERN_TRY(scratch->status);
    introduction *own = all + c->count;
    summarise(loop->engine, own);
    own->seed = p->seed, own->state.temperature = p->baths[0].temperature;
    own->state.pressure = pressure_of(&p->piston);
    own->state.lambda = p->alchemy ? p->alchemy->state : -1;
    TERN_TRY(tern_loop_meet(loop, &(const company_call){own, sizeof *own, all, NULL}));
    bool by_pressure = false;
    for (int32_t k = 0; k < c->count; k++) {
        for (size_t matter = 0; matter < TERN_COUNT_OF(matters); matter++)
            TERN_REQUIRE(
                ctx, memcmp(all[k].hashes[matter], all[0].hashes[matter], MD5_DIGEST_LENGTH) == 0,
                "replica %d, counted from 0, differs from the first in its %s, so they "
                "cannot exchange",
                k, matters[matter]);
        b->states[k] = all[k].state;
        b->by_temperature |= all[k].state.temperature != own->state.temperature;
        b->by_lambda |= all[k].state.lambda != own->state.lambda;
        by_pressure |= all[k].state.pressure != own->state.pressure;
    }
    TERN_REQUIRE(ctx, b->by_temperature || b->by_lambda || by_pressure,
                 "the replicas have one ref-t, ref-p and init-lambda-state, so there is nothing to "
                 "exchange");
    b->seed = c->options->exchange_seed < 0 ? all[0].seed : (uint64_t)c->options->exchange_seed;
    return TERN_OK;
}
