/* What a run that exchanges needs of the other replicas. */
#ifndef TERN_MDRUN_COMPANY_H
#define TERN_MDRUN_COMPANY_H

#include <tern/ensemble.h>

/* A replica's part in a meeting. All bring the same size, and the same `sources`. */
typedef struct company_call {
    const void *own;
    size_t size;
    /* Without sources, it gets the bytes of all in turn. With them, those of the replica that its
     * entry names, unless that is itself. */
    void *result;
    const int32_t *sources;
} company_call;

typedef struct run_company {
    const tern_ensemble_options *options;
    int32_t index, count;
    /* Waits for all. False if one has failed, which ends all. */
    bool (*meet)(void *data, const company_call *call);
    void *data;
} run_company;

/* tern_mdrun(), with a company or NULL. */
tern_status tern_mdrun_among(tern_context *ctx, const tern_run_input *input,
                             const tern_mdrun_options *options, const run_company *company);

#endif
