/* Keeps two runs from writing to one file. */
#define _GNU_SOURCE /* NOLINT: the C library's switch for F_OFD_SETLK */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fileio/output.h"

/* These locks belong to an open file rather than to a process, so they also hold between threads
 * and outlast other descriptors. They exclude the older kind, which GROMACS takes. */
#ifdef F_OFD_SETLK
enum { SET_LOCK = F_OFD_SETLK, GET_LOCK = F_OFD_GETLK };
#else
enum { SET_LOCK = F_SETLK, GET_LOCK = F_GETLK };
#endif

static tern_status fail_in_use(tern_context *ctx, const char *path)
{
    return tern_fail(ctx, TERN_ERR_IO,
                     "%.800s is in use by another run; stop that one, or choose other file names",
                     path);
}

tern_status tern_check_unlocked(tern_context *ctx, const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return TERN_OK;
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const bool locked = fcntl(descriptor, GET_LOCK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked ? fail_in_use(ctx, path) : TERN_OK;
}

/* A rival may have renamed the file between our opening and our locking it. */
tern_status tern_take_lock(tern_context *ctx, int descriptor, const char *path)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(descriptor, SET_LOCK, &lock) != 0)
        return errno == EAGAIN || errno == EACCES ? fail_in_use(ctx, path) : TERN_OK;
    struct stat ours, named;
    const bool moved = fstat(descriptor, &ours) == 0 &&
                       (stat(path, &named) == 0 ? named.st_ino != ours.st_ino : errno == ENOENT);
    return moved ? fail_in_use(ctx, path) : TERN_OK;
}
