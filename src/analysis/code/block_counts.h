/* How often blocks and loops ran, from a run that counted every instruction. */
#pragma once

#include "analysis/code/known_code.h"

/* Whether the query keeps such a run. Counts cover all threads of the kept runs and processes. */
bool counts_available(struct code_index *index);
/* Whether the routine's own file was in such a run. */
bool counts_cover(struct code_index *index, const struct known_routine *known);

uint64_t block_runs(const struct known_routine *known, uint32_t index);
/* How often control passed from one block straight to the next. */
uint64_t block_flow(const struct known_routine *known, uint32_t from, uint32_t to);

struct block_row {
    function_id function;
    module_id module;
    uint64_t address;
    uint32_t length;  /* in instructions */
    const char *file; /* NULL: not known */
    uint32_t line;
    loop_id loop;
    double runs; /* NAN when it was not counted */
    struct amount self, total;
};

struct block_rows VECTOR(struct block_row);

/* The blocks that have some of a metric, in no order. */
void query_blocks(struct code_index *index, const struct query_metric *metric,
                  struct block_rows *blocks);
