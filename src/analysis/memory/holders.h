/* Charges each block of the heap to the line of the program's own that asked for it. */
#pragma once

#include "query/heap/history.h"
#include "query/numbers.h"

/* What was allocated somewhere, and what became of it. Zeroed, it is empty. */
struct heap_use {
    struct amount bytes, blocks;
    double resized;                 /* of the blocks, those that realloc made from others */
    uint64_t least_size, most_size; /* of those that were sampled */
    double freed;                   /* blocks */
    double freed_within[65];        /* the same, by heap_change.lifetime_bits */
};

/* Adds what the change did, if the query keeps it. */
void heap_use_add(struct heap_use *use, const struct query *query,
                  const struct heap_change *change);
/* The time within which this part of all blocks were freed, as a power of two; else INFINITY. */
double heap_use_lifetime_ns(const struct heap_use *use, double part);
/* The longest life that counts as short in the selected runs. */
double query_short_life_ns(const struct query *query);
/* Such a time, rounded up to one digit. */
struct number_text number_lifetime(double nanoseconds);
/* Such as "12,400 blocks of 48 B". The caller frees it. */
char *heap_use_describe(const struct heap_use *use);

/* A line of the program's. For stacks that have none, it is their innermost. */
struct heap_holder {
    site_id site;
    bool is_own;
    function_id above; /* code without a name is divided by the nearest caller that has one */
    struct heap_use use;
    struct amount peak, live; /* bytes */
};

/* Where a stack allocates. */
struct stack_holder {
    uint32_t holder;     /* its index plus one; 0 for a stack that allocates nothing */
    function_id wrapper; /* the program's own allocator that the line called, or 0 */
    function_id caller;  /* the next of the program's functions outward, or 0 */
};

struct heap_holders {
    struct VECTOR(struct heap_holder) all;
    struct stack_holder *of_stack;
    struct heap_holder whole;
};

/* Of what the query keeps, summed over its runs. They last as long as the query. */
const struct heap_holders *query_heap_holders(const struct query *query);

/* Such as "load (app.c:12), called from main". `weights` says how much each stack matters, and
 * decides which caller is named, if any. The caller frees it. */
char *holder_describe(const struct query *query, const struct heap_holder *holder,
                      const struct map *weights);
