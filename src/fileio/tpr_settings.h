/* What the readers of a .tpr file's settings share. */
#ifndef TERN_FILEIO_TPR_SETTINGS_H
#define TERN_FILEIO_TPR_SETTINGS_H

#include "fileio/tpr.h"

/* Returns the meaning of an option's value. One that does not matter is never refused. */
static inline int choose_if(tern_cursor *c, const option *o, bool matters)
{
    size_t count = 0;
    while (count < MAX_CHOICES && o->choices[count].word)
        count++;
    const int32_t value = tern_cursor_index(c, count, o->name);
    if (o->choices[value].meaning != REFUSE)
        return o->choices[value].meaning;
    if (matters)
        tern_cursor_defer(c, "%s = %s", o->name, o->choices[value].word);
    return 0;
}

static inline int choose(tern_cursor *c, const option *o)
{
    return choose_if(c, o, true);
}

/* The features that Tern lacks. Each reads a switch. If that is on, it defers a refusal and steps
 * over the feature's options. */
void tern_tpr_read_multiple_steps(tpr_reader *r);
void tern_tpr_read_implicit_solvent(tpr_reader *r);
void tern_tpr_read_free_energy(tpr_reader *r); /* for tempering and expanded ensembles */
void tern_tpr_read_awh(tpr_reader *r);
void tern_tpr_read_rotation(tpr_reader *r);
void tern_tpr_read_interactive(tpr_reader *r);
void tern_tpr_read_walls(tpr_reader *r);
void tern_tpr_read_swaps(tpr_reader *r);
void tern_tpr_read_qmmm(tpr_reader *r);

void tern_tpr_read_pull(tpr_reader *r);
/* Returns the number of lambda states. */
size_t tern_tpr_read_alchemy(tpr_reader *r);

/* Reads a key-value tree: that of the modules' settings, or else of their internal values. */
void tern_tpr_read_tree(tpr_reader *r, bool settings);

/* Each reads a value after its tag, and returns whether the key is one that it knows. The first
 * takes the members of a guide's settings, and the second the internal values. */
bool tern_tpr_read_guide_option(tpr_reader *r, tern_text key, int tag);
bool tern_tpr_read_guide_atoms(tpr_reader *r, tern_text key, int tag);

#endif
