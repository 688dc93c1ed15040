/** @file
 *  Makes a run input from GROMACS's text files, as `gmx grompp` does, or from OpenMM's XML files.
 *
 *  All arrays are in host memory. The context, of either back end, only holds the error message,
 *  which names the file and the line. */
#ifndef TERN_PREPARE_H
#define TERN_PREPARE_H

#include <tern/fileio.h>

TERN_BEGIN_DECLS

/** The paths of the files. `structure` and one of `topology` and `system` are needed; the others
 *  may be NULL. */
typedef struct tern_sources {
    size_t struct_size;     /**< Set by #TERN_SOURCES_INIT. */
    const char *settings;   /**< An .mdp file. Its options overrule those of the XML files. */
    const char *structure;  /**< A .gro, .pdb or .g96 file, or with `system` a State in .xml. */
    const char *topology;   /**< A .top file. */
    const char *index;      /**< An .ndx file, whose groups go before the default ones. */
    const char *restraints; /**< A structure with the reference positions of restraints. */
    const char *state;      /**< A .cpt or .trr file, whose last state replaces the structure's. */
    const char *system;     /**< An OpenMM System. */
    const char *integrator; /**< An OpenMM Integrator. */
    /** Folders with colons between them, as in GMXLIB. They are searched for included files after
     *  the including file's own and those of the .mdp option `include`. */
    const char *library;
    /** Folders as in PATH. The force fields of a GROMACS in one of them, or else in its usual
     *  places, are searched last. */
    const char *programs;
} tern_sources;

/** No files. */
#define TERN_SOURCES_INIT                                                                          \
    {                                                                                              \
        sizeof(tern_sources), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL           \
    }

/** A run input that was made from such files. */
typedef struct tern_prepared tern_prepared;

/** Reads the files. The result borrows `ctx`.
 *  @return TERN_ERR_IO; TERN_ERR_FORMAT for a mistake in a file, or files that do not belong
 *  together; TERN_ERR_UNSUPPORTED, with its name, for what #tern_run_input cannot express. */
TERN_API tern_status tern_prepare(tern_context *ctx, const tern_sources *sources,
                                  tern_prepared **out);

/** Returns the input, which lives as long as `self`. */
TERN_API const tern_run_input *tern_prepared_input(const tern_prepared *self);

/** Returns lines for the user, such as what was replaced by an equivalent, or "". They live as long
 *  as `self`. */
TERN_API const char *tern_prepared_notes(const tern_prepared *self);

/** Frees the input. Accepts NULL. */
TERN_API void tern_prepared_destroy(tern_prepared *self);

TERN_END_DECLS
#endif
