/* The stages of part_copy(). Each drops rows from the whole store or changes them, so that a copy
 * of what is still referred to is the part. */
#pragma once

#include "page/part/left_out.h"

struct cutting {
    const struct query *query;
    struct store *store;
    bool *threads, *processes; /* which the part holds */
    bool *stacks, *functions;  /* the same, with their callers */
    bool keeps_whole_runs;
    const struct left_out *left_out;
};

/* The rows that happened at a time, in a thread or under a stack. Sets what the part holds. */
void cut_events(struct cutting *cutting);
/* A step of cut_events(). What is held in the selected time stays, whenever it was allocated. */
void cut_memory(const struct cutting *cutting);
/* Machine code and source. */
void cut_code(const struct cutting *cutting);
/* Whoever made a selected thread wait is kept as one function, and a lock as what names it. This
 * makes stacks that the query does not know, so nothing may ask that about stacks afterwards. */
void cut_locks(const struct cutting *cutting);
