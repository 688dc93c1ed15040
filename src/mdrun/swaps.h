/* Which replicas exchange, and what the log says of it. Every replica works out the same. */
#ifndef TERN_MDRUN_SWAPS_H
#define TERN_MDRUN_SWAPS_H

#include "fileio/table.h"

typedef struct replica_state {
    double temperature, pressure;
    int32_t lambda; /* its state */
} replica_state;

/* A row for each configuration has these, and then its energy in each replica less its own. */
enum { ROW_WISHES, ROW_POTENTIAL, ROW_VOLUME, ROW_DIFFERENCES };

typedef struct swap_book {
    int32_t index, count, interval, trials;
    uint64_t seed;
    bool isobaric, by_temperature, by_lambda;
    replica_state *states;
    double *rows;
    int32_t *sources; /* per replica: whose configuration it gets */
    int32_t *order;   /* per replica: where its configuration began */
    int64_t attempts[2], *exchanges, *moves;
    double *chances, *chance_sums; /* per replica, with the one before */
} swap_book;

static inline size_t row_length(const swap_book *book)
{
    return ROW_DIFFERENCES + (size_t)book->count;
}

/* Allocates the arrays for `count`. */
tern_status tern_swaps_open(tern_pool *pool, swap_book *book);

/* Sets `sources` from the rows. */
void tern_swaps_decide(swap_book *book, int64_t step, double time, text_builder *log);

/* The lines are GROMACS's, which its demux.pl reads. */
void tern_swaps_introduce(const swap_book *book, text_builder *log);
void tern_swaps_summarise(swap_book *book, text_builder *log);

#endif
