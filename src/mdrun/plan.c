#include "mdrun/plan.h"

static bool due(int64_t step, int32_t interval)
{
    return interval > 0 && step % interval == 0;
}

static bool needs_energy(const run_schedule *s, int64_t step)
{
    return (step == s->first_step && !s->resumed) || step == s->last_step ||
           step == s->checkpoint_step || due(step, s->every.sample) ||
           due(step, s->every.energies) || due(step, s->every.log) ||
           due(step, s->every.barostat) || due(step, s->lambda_interval) ||
           due(step, s->exchange_interval);
}

static step_plan when(bool condition, step_plan flag)
{
    return condition ? flag : 0;
}

/* Velocity Verlet measures and couples at whole steps, and starts from one. */
static step_plan plan_velocities(const run_schedule *s, int64_t step)
{
    const tern_intervals *every = &s->every;
    const bool measured = needs_energy(s, step) || due(step, every->thermostat);
    if (!s->whole_steps)
        return when(due(step - 1, every->thermostat), PLAN_THERMOSTAT) |
               when(measured || needs_energy(s, step + 1), PLAN_KINETIC) |
               when(due(step, every->momentum), PLAN_MOMENTUM) | when(step % 2 != 0, PLAN_ODD);
    const bool kick = step != s->first_step || (s->resumed && !s->half_done);
    const bool chain = kick && s->chains && due(step - 1, every->thermostat);
    return when(kick, PLAN_KICK) | when(chain, PLAN_CHAIN) |
           when(due(step, every->thermostat), PLAN_THERMOSTAT) |
           when(measured || chain, PLAN_KINETIC) |
           when(kick && due(step, every->momentum), PLAN_MOMENTUM);
}

/* Coupling that changes the update acts on the step after the one that measured for it, as in
 * GROMACS. A step's kinetic energy is the mean of the half steps around it. */
static step_plan plan_work(const run_schedule *s, int64_t step)
{
    const tern_intervals *every = &s->every;
    const bool first = step == s->first_step && !s->resumed, last = step == s->last_step;
    const int64_t since_first = step - s->list_origin, since_search = step % every->search;
    int64_t list_age = since_first < since_search ? since_first : since_search;
    if (s->exchange_interval > 0 && step % s->exchange_interval < list_age)
        list_age = step % s->exchange_interval;
    const bool energy = needs_energy(s, step);
    const bool makes_last_list =
        s->remembers_lists ||
        (s->checkpoints && !last && step / every->search == s->last_step / every->search);
    return when(list_age == 0, PLAN_SEARCH) |
           when(makes_last_list && due(list_age, s->prune), PLAN_REMEMBER_LIST) |
           when(step == s->checkpoint_step || (last && s->checkpoints), PLAN_WRITE_CHECKPOINT) |
           when(list_age > 0 && due(list_age, s->prune), PLAN_PRUNE) | plan_velocities(s, step) |
           when(s->inertial_barostat && !first && due(step - 1, every->barostat),
                PLAN_BAROSTAT_BEFORE) |
           when(!s->inertial_barostat && due(step, every->barostat), PLAN_BAROSTAT_AFTER) |
           when(energy, PLAN_ENERGY) | when(due(step, every->sample), PLAN_SAMPLE) |
           when(due(step, every->positions), PLAN_WRITE_X) |
           when(due(step, every->velocities), PLAN_WRITE_V) |
           when(due(step, every->forces), PLAN_WRITE_F) |
           when(due(step, every->compressed), PLAN_WRITE_COMPRESSED) |
           when(last || due(step, every->energies), PLAN_WRITE_ENERGIES) |
           when(first || last || due(step, every->log), PLAN_WRITE_LOG) |
           when(last, PLAN_WRITE_STRUCTURE) |
           when(first && s->stored_sites, PLAN_PAIRS_BEFORE_SITES);
}

step_plan tern_plan_step(const run_schedule *s, int64_t step)
{
    step_plan plan = plan_work(s, step);
    for (size_t k = 0; k < s->table_count; k++)
        plan |= when(due(step, s->table_intervals[k]), PLAN_WRITE_BIASES);
    plan |= when(s->guide_interval > 1 && !due(step - s->guide_origin, s->guide_interval),
                 PLAN_UNGUIDED);
    plan |= when(due(step, s->lambda_interval), PLAN_WRITE_LAMBDAS | PLAN_FOREIGN);
    const step_plan reports = PLAN_SAMPLE | PLAN_WRITE_ENERGIES | PLAN_WRITE_LOG | PLAN_FOREIGN;
    plan |= when(s->alchemical && plan & reports, PLAN_SLOPES);
    const step_plan in_between = PLAN_SLOPES | PLAN_WRITE_F | PLAN_PAIRS_BEFORE_SITES |
                                 PLAN_MOMENTUM | PLAN_BAROSTAT_BEFORE | PLAN_BAROSTAT_AFTER;
    return plan |
           when(s->has_sites && !s->whole_steps && !(plan & in_between), PLAN_SITES_IN_UPDATE);
}

/* The ledger needs the box as it was and the sums to itself, and a search's snapshot needs all. */
bool tern_accounts_can_wait(const run_schedule *s, step_plan plan, step_plan next)
{
    if (s->whole_steps || !(plan & PLAN_KINETIC) || plan & (PLAN_MOMENTUM | PLAN_BAROSTAT_AFTER) ||
        next & PLAN_SEARCH)
        return false;
    return !(plan & PLAN_ENERGY) || !(plan & PLAN_BAROSTAT_BEFORE || next & PLAN_ENERGY);
}
