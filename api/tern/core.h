/** @file
 *  Status codes and the small value types that every module shares.
 *
 *  Units throughout: nm, ps, u, e, K, kJ/mol, bar and radians.
 *
 *  An options struct begins with its own size. Start from its `_INIT` macro. Fields beyond
 *  `struct_size` take their defaults; a size newer than the library is rejected. */
#ifndef TERN_CORE_H
#define TERN_CORE_H

#include <stddef.h>
#include <stdint.h>

/** @cond */
#ifdef __cplusplus
#define TERN_BEGIN_DECLS extern "C" {
#define TERN_END_DECLS }
#else
#define TERN_BEGIN_DECLS
#define TERN_END_DECLS
#endif
#define TERN_API __attribute__((visibility("default")))
/** @endcond */

TERN_BEGIN_DECLS

/** The most atoms that a module accepts. */
#define TERN_MAX_ATOMS 50000000

/** The most temperature or centre-of-mass groups that a module accepts. */
#define TERN_MAX_GROUPS 256

/** The most energy groups that a module accepts. */
#define TERN_MAX_ENERGY_GROUPS 64

/** The result of a call. tern_context_message() has the details of a failure. */
typedef enum tern_status {
    TERN_OK = 0,          /**< Success. */
    TERN_ERR_ARGUMENT,    /**< An argument was rejected; nothing changed. */
    TERN_ERR_MEMORY,      /**< Host or device memory ran out. */
    TERN_ERR_DEVICE,      /**< There is no usable GPU, or a CUDA call failed. */
    TERN_ERR_NO_CUDA,     /**< The library was built without CUDA. */
    TERN_ERR_IO,          /**< A file could not be read or written. */
    TERN_ERR_FORMAT,      /**< A file is truncated, damaged or of another kind. */
    TERN_ERR_UNSUPPORTED, /**< The input asks for something that is not implemented. */
    TERN_ERR_OVERFLOW,    /**< A pair list outgrew its memory; see tern_nbnxm_search_async(). */
    TERN_ERR_UNSTABLE     /**< Forces, positions or the box left their valid range. */
} tern_status;

/** A back end, its streams and the last error message. See gpu_utils.h. */
typedef struct tern_context tern_context;

/** A position, velocity or force. */
typedef struct tern_vec3 {
    float x; /**< First component. */
    float y; /**< Second component. */
    float z; /**< Third component. */
} tern_vec3;

/** A lower-triangular matrix with rows (xx, 0, 0), (yx, yy, 0) and (zx, zy, zz).
 *  As a box, its rows are the cell vectors. As a transformation, it multiplies a row vector
 *  from the right. */
typedef struct tern_triangular {
    float xx; /**< Row x, column x. */
    float yx; /**< Row y, column x. */
    float zx; /**< Row z, column x. */
    float yy; /**< Row y, column y. */
    float zy; /**< Row z, column y. */
    float zz; /**< Row z, column z. */
} tern_triangular;

/** The order of a symmetric tensor's components in an array. */
enum tern_component {
    TERN_XX,        /**< Diagonal. */
    TERN_YY,        /**< Diagonal. */
    TERN_ZZ,        /**< Diagonal. */
    TERN_XY,        /**< Off-diagonal. */
    TERN_XZ,        /**< Off-diagonal. */
    TERN_YZ,        /**< Off-diagonal. */
    TERN_COMPONENTS /**< The array's length. */
};

/** A sum in fixed point, so that the order of its terms does not change its bits.
 *  Divide by #TERN_SUM_SCALE for its value. */
typedef int64_t tern_sum;

/** The number of #tern_sum steps in one unit. */
#define TERN_SUM_SCALE 1048576.0

/** What a constraint solver adds up on request. */
typedef struct tern_constraint_sums {
    tern_sum virial[TERN_COMPONENTS]; /**< -1/2 sum of r (x) f over constraint forces, kJ/mol. */
    tern_sum deviation; /**< Sum of squared relative length errors, each in units of 1e-4.
                             SETTLE adds nothing. */
} tern_constraint_sums;

/** The step number that keys random numbers: `*counter + offset`. A replayed graph sees a new
 *  step when the counter, which lies in the context's memory space, has advanced. */
typedef struct tern_step {
    const int64_t *counter; /**< NULL counts as zero. */
    int64_t offset;         /**< Added to the counter. */
} tern_step;

/** Returns a short static description of a status. */
TERN_API const char *tern_status_string(tern_status status);

/** Returns the library's version, such as "0.1.0". */
TERN_API const char *tern_version(void);

TERN_END_DECLS
#endif
