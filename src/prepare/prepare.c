/* Runs the stages that make a run input from text. */
#include "openmm/openmm.h"
#include "prepare/mdp.h"

struct tern_prepared {
    tern_pool pool;
    tern_run_input input;
    const char *notes;
};

static void read_openmm(preparer *p)
{
    const tern_sources *s = &p->sources;
    text_builder settings = {.pool = p->scratch};
    openmm_model model = {p->pool, p->scratch, p->input, &settings, &p->notes, NULL};
    if (!keep(p, tern_openmm_read_system(&model, s->system)))
        return;
    if (tern_has_extension(s->structure, ".xml")) {
        keep(p, tern_openmm_read_state(&model, s->structure));
    } else {
        structure start;
        tern_read_structure(p, s->structure, p->pool, &start);
        tern_take_structure(p, &start);
    }
    if (is_ok(p) && s->integrator)
        keep(p, tern_openmm_read_integrator(&model, s->integrator));
    if (is_ok(p) && keep(p, tern_openmm_conclude(&model)))
        tern_mdp_add_defaults(p, settings.text, s->system);
}

/* An OpenMM system has been built already. */
static void check_building_options(preparer *p)
{
    if (tern_mdp_text(p, "define"))
        tern_refuse(p, "define with an OpenMM system, which has no preprocessor");
    if (mdp_real(p, "mass-repartition-factor", 1.0) != 1)
        tern_refuse(p, "mass-repartition-factor with an OpenMM system; set its hydrogenMass");
    if (!tern_mdp_text(p, "constraints") || tern_mdp_is(p, "constraints", "none"))
        return;
    if (p->input->system.constraint_count + p->input->system.water_count == 0)
        tern_refuse(p, "adding constraints to an OpenMM system; create it with them");
    tern_remark(p, "the constraints are those of %.300s, whatever this line says",
                p->sources.system);
}

/* XML files add to the settings, and a topology depends on them. */
static void read_system(preparer *p)
{
    if (p->sources.system)
        read_openmm(p);
    tern_read_settings(p);
    if (is_ok(p))
        (p->sources.system ? check_building_options : tern_read_topology)(p);
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    static void (*const stages[])(preparer *) = {
        tern_find_library,  tern_mdp_read,          read_system,     tern_make_groups,
        tern_make_coupling, tern_anchor_restraints, tern_make_state, tern_choose_mesh,
        tern_make_pull,     tern_make_guide};
    tern_prepared *self = object;
    tern_context *ctx = scratch->ctx;
    preparer p = {.pool = &self->pool,
                  .scratch = scratch,
                  .sources = TERN_SOURCES_INIT,
                  .input = &self->input,
                  .notes = {.pool = &self->pool}};
    const tern_sources *s = &p.sources;
    TERN_TRY(tern_read_options(ctx, &p.sources, sizeof p.sources, arguments));
    TERN_REQUIRE(ctx, !s->topology != !s->system, "give either a topology or an OpenMM system");
    TERN_REQUIRE(ctx, s->structure, "give a structure with the positions");
    TERN_REQUIRE(ctx, s->system || !s->integrator, "an OpenMM integrator needs an OpenMM system");
    for (size_t k = 0; k < TERN_COUNT_OF(stages) && is_ok(&p); k++)
        stages[k](&p);
    self->notes = p.notes.text ? p.notes.text : "";
    return is_ok(&p) ? TERN_OK : p.status;
}

static const tern_class prepared_class = {sizeof(tern_prepared), build, NULL};

tern_status tern_prepare(tern_context *ctx, const tern_sources *sources, tern_prepared **out)
{
    return tern_object_create(ctx, &prepared_class, sources, out);
}

const tern_run_input *tern_prepared_input(const tern_prepared *self)
{
    return &self->input;
}

const char *tern_prepared_notes(const tern_prepared *self)
{
    return self->notes;
}

void tern_prepared_destroy(tern_prepared *self)
{
    tern_object_destroy(&prepared_class, self);
}
