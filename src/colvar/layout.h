/* A set of variables and biases as kernels see it. */
#ifndef TERN_COLVAR_LAYOUT_H
#define TERN_COLVAR_LAYOUT_H

#include <tern/colvars.h>

#include "colvar/contacts.h"
#include "core/units.h"

/* A centre is its anchor, or its last place, plus the weighted shortest vectors of its entries
 * from their partners. In a chain, such a vector moves all atoms from there on. */
typedef struct centre_entry {
    int32_t atom, partner, centre;
    double share; /* of the centre's force */
    double reach; /* the weight of its vector */
} centre_entry;

/* Entries are summed in blocks, by a warp each. */
enum { BLOCK_ENTRIES = 128 };

typedef struct centre_layout {
    int32_t first_entry, entry_count;
    int32_t first_block, block_count; /* none for a single atom */
    int32_t anchor;                   /* -1 without atoms */
    int32_t first_end;                /* see variable_layout */
    bool follows;                     /* TERN_IMAGING_PREVIOUS */
} centre_layout;

enum { MAX_VECTORS = 3, MAX_ENDS = 2 * MAX_VECTORS, MAX_AXES = 2 };

/* Ends of vectors are numbered by variable and then by centre, and arguments by bias and then by
 * axis. Those of one centre, or of one variable, form a list that ends at -1. */
typedef struct variable_layout {
    tern_variable given;
    int32_t next_end[MAX_ENDS];
    int32_t first_argument;
    int32_t first_block; /* a cylinder's own sums */
    int32_t contacts;    /* the number of a coordination number's view */
} variable_layout;

typedef struct bias_layout {
    tern_bias given; /* its waypoints are in context memory */
    int32_t next_argument[MAX_AXES];
    bool periodic[MAX_AXES];
    size_t state;
} bias_layout;

/* A run of up to BLOCK_ENTRIES entries of a centre, or of a cylinder's first centre. */
typedef struct entry_block {
    int32_t owner, first, end;
} entry_block;

/* With m the share of an atom, w its radial weight and z its height: the sums of m w, m w z,
 * m grad w and m z grad w. */
typedef struct cylinder_sums {
    double weight, height;
    dvec lean, moment;
} cylinder_sums;

/* What a variable leaves for the forces. */
typedef struct variable_work {
    dvec slopes[MAX_VECTORS]; /* by its vectors */
    dvec around;              /* the point from which a cylinder's heights are taken */
    dvec sideways;            /* the rest of a cylinder's slope by its second centre */
    double height, per_weight;
    double box[TERN_COMPONENTS]; /* the box derivative */
} variable_work;

/* A run of items that each give an atom a force, after those of the centres' entries. */
typedef struct force_run {
    int32_t variable, first;
} force_run;

typedef struct colvar_totals {
    double energy, virial[TERN_COMPONENTS];
    int32_t culprit; /* 1 more than the variable of a fault that was raised here */
} colvar_totals;

typedef struct colvars_view {
    int32_t centre_count, variable_count, bias_count, contact_count;
    int32_t entry_count, run_count;
    const centre_layout *centres;
    const variable_layout *variables;
    const bias_layout *biases;
    const centre_entry *entries;
    const entry_block *blocks, *cylinder_blocks;
    const force_run *runs;
    const contacts_view *contacts;
    const int32_t *contact_variables;
    const tern_lattice *lattice;
    tern_faults *faults;

    dvec *block_sums;
    cylinder_sums *cylinder_block_sums;
    variable_work *work;
    double *argument_forces;
    dvec *centre_forces;
    colvar_totals *totals;
    tern_variable_report *variable_reports;
    tern_bias_report *bias_reports;
    dvec *places; /* of the centres */
} colvars_view;

struct tern_colvars {
    tern_pool pool;
    size_t atom_count;
    colvars_view view;
    bias_layout *biases; /* on the host */
    tern_coordination **coordinations;
    int32_t block_count, cylinder_block_count, force_count;
    size_t state_count, report_count;
    const tern_vec3 *x; /* of the last evaluation */
    tern_moment moment;
    tern_sum *gradient_sums; /* made when first needed */
};

TERN_BEGIN_DECLS
tern_status tern_colvars_check(tern_context *ctx, size_t atom_count, const tern_colvar_set *set);
tern_status tern_colvars_lay_out(tern_colvars *self, tern_pool *scratch,
                                 const tern_colvar_set *set);
/* Waits, and returns and forgets the variable of a fault that was raised here, or -1. */
int32_t tern_colvars_culprit(tern_colvars *self);
TERN_END_DECLS

TERN_INLINE int32_t vector_count(tern_variable_kind kind)
{
    return kind == TERN_VARIABLE_COORDINATION ? 0
           : kind == TERN_VARIABLE_DIHEDRAL   ? 3
           : kind == TERN_VARIABLE_ANGLE      ? 2
                                              : 1;
}

TERN_INLINE int32_t argument_count(const tern_bias *bias)
{
    return bias->kind == TERN_BIAS_METADYNAMICS ? bias->hills.axis_count : 1;
}

TERN_INLINE int32_t argument_of(const tern_bias *bias, int32_t k)
{
    return bias->kind == TERN_BIAS_METADYNAMICS ? bias->hills.axes[k].variable : bias->variable;
}

/* Where results lie in tern_colvars_report(), in doubles. */
#define VARIABLE_REPORT(k, field)                                                                  \
    (((size_t)(k) * sizeof(tern_variable_report) + offsetof(tern_variable_report, field)) /        \
     sizeof(double))
#define BIAS_REPORT(set, k, field)                                                                 \
    (VARIABLE_REPORT((set)->variable_count, value) +                                               \
     ((size_t)(k) * sizeof(tern_bias_report) + offsetof(tern_bias_report, field)) /                \
         sizeof(double))
#define CENTRE_REPORT(set, k) (BIAS_REPORT(set, (set)->bias_count, energy) + 3 * (size_t)(k))

/* A bias's state begins with whether it has seen a step. A moving restraint then has its work and
 * what that needs of the last step; metadynamics has a value and slopes for each grid point. */
enum { STATE_BEGUN, STATE_GRID };
enum { STATE_WORK = 1, STATE_AT, STATE_STRENGTH, STATE_FORCE, STATE_SQUARE, MOVING_STATE };

TERN_INLINE int32_t grid_points(const bias_layout *bias, int32_t axis)
{
    const tern_metadynamics *m = &bias->given.hills;
    return axis < m->axis_count ? m->axes[axis].bins + !bias->periodic[axis] : 1;
}

TERN_INLINE double wrapped_if(bool periodic, double angle)
{
    return periodic ? angle - 2 * TERN_PI * floor(angle / (2 * TERN_PI) + 0.5) : angle;
}

#endif
