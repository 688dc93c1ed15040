/* The options of a density-guided simulation. */
#include "prepare/mdp.h"

static void read_transformation(preparer *p, tern_guide *g)
{
    if (tern_mdp_text(p, GUIDE_PREFIX "shift-vector"))
        tern_mdp_reals(p, GUIDE_PREFIX "shift-vector", 3, "x, y and z", g->shift);
    if (tern_mdp_text(p, GUIDE_PREFIX "transformation-matrix"))
        tern_mdp_reals(p, GUIDE_PREFIX "transformation-matrix", 9, "three rows",
                       (double *)g->matrix);
}

void tern_make_guide(preparer *p)
{
    tern_guide *g = tern_mdp_flag(p, GUIDE_PREFIX "active") ? KEPT(p, tern_guide, 1) : NULL;
    if (!g)
        return;
    *g = default_guide;
    const char *name = tern_mdp_text(p, GUIDE_PREFIX "group");
    const index_group group = tern_find_group(p, name ? name : "Protein");
    int32_t *atoms = KEPT(p, int32_t, group.count);
    if (atoms && group.atoms)
        g->atoms = memcpy(atoms, group.atoms, group.count * sizeof *atoms),
        g->atom_count = group.count;
    const char *path = tern_mdp_text(p, GUIDE_PREFIX "reference-density-filename");
    g->map = path ? tern_intern(p, path) : g->map;
    g->measure = (tern_similarity)mdp_choice(p, &similarity_option);
    g->amplitude = (tern_amplitude)mdp_choice(p, &amplitude_option);
    g->force_constant = mdp_real(p, GUIDE_PREFIX "force-constant", g->force_constant);
    g->width = mdp_real(p, GUIDE_PREFIX "gaussian-transform-spreading-width", g->width);
    g->range = mdp_real(p, GUIDE_PREFIX "gaussian-transform-spreading-range-in-multiples-of-width",
                        g->range);
    if (tern_mdp_text(p, GUIDE_PREFIX "normalize-densities"))
        g->normalises = tern_mdp_flag(p, GUIDE_PREFIX "normalize-densities");
    g->adapts = tern_mdp_flag(p, GUIDE_PREFIX "adaptive-force-scaling");
    g->adaptive_time =
        mdp_real(p, GUIDE_PREFIX "adaptive-force-scaling-time-constant", g->adaptive_time);
    read_transformation(p, g);
    g->interval = max_int(mdp_int(p, GUIDE_PREFIX "nst", 1, INT32_MIN), 1);
    if (p->input->parameters.every.sample % g->interval != 0)
        tern_mistake(p, "nstcalcenergy must be a multiple of " GUIDE_PREFIX "nst");
    p->input->parameters.guide = g;
}
