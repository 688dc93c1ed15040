/* Where included files are looked for. */
#define _XOPEN_SOURCE 700 /* NOLINT: for realpath() */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "prepare/preparer.h"

const char *tern_find_in_folder(preparer *p, const char *folder, size_t length, const char *name)
{
    char path[PATH_MAX];
    length = *name == '/' ? 0 : length;
    if (length + strlen(name) + 2 > sizeof path)
        return NULL;
    snprintf(path, sizeof path, "%.*s%s%s", (int)length, folder,
             length > 0 && folder[length - 1] != '/' ? "/" : "", name);
    struct stat info;
    const bool found = stat(path, &info) == 0 && S_ISREG(info.st_mode);
    return found ? tern_copy_bytes(p, path, strlen(path)) : NULL;
}

static void add_folder(preparer *p, const char *folder, size_t length)
{
    const char *copy = tern_copy_bytes(p, folder, length);
    APPEND(p, p->folders, p->folder_count, copy);
}

/* An installation has its programs in one folder beside share/. */
static void add_installation(preparer *p, const char *folder, size_t length)
{
    static const char *const programs[] = {"gmx", "gmx_mpi", "gmx_d", "gmx_mpi_d"};
    char real[PATH_MAX], top[PATH_MAX + 32];
    for (size_t k = 0; k < TERN_COUNT_OF(programs); k++) {
        const char *program = tern_find_in_folder(p, folder, length, programs[k]);
        if (!program || !realpath(program, real))
            continue;
        real[folder_length(real) - 1] = '\0';
        snprintf(top, sizeof top, "%.*sshare/gromacs/top", (int)folder_length(real), real);
        add_folder(p, top, strlen(top));
    }
}

static void for_each_folder(preparer *p, const char *list,
                            void (*add)(preparer *, const char *, size_t))
{
    while (list && *list) {
        const size_t length = strcspn(list, ":");
        if (length > 0)
            add(p, list, length);
        list += length + (list[length] != '\0');
    }
}

void tern_find_library(preparer *p)
{
    for_each_folder(p, p->sources.library, add_folder);
    for_each_folder(p, p->sources.programs, add_installation);
    if (p->sources.programs)
        for_each_folder(p, "/usr/local/gromacs/share/gromacs/top:/usr/share/gromacs/top",
                        add_folder);
}

const char *tern_find_in_library(preparer *p, const char *name)
{
    const char *path = NULL;
    for (size_t k = 0; k < p->folder_count && !path; k++)
        path = tern_find_in_folder(p, p->folders[k], strlen(p->folders[k]), name);
    return path;
}
