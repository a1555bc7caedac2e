/* The loops of a profile's machine code, and what was measured in them. */
#pragma once

#include "analysis/code/code_index.h"
#include "query/sums/tree.h"

/* From 1, in the order in which an index meets them. A parent's is the smaller. 0 is none. */
typedef uint32_t loop_id;

struct loop_info {
    loop_id parent;
    uint32_t depth;       /* within its function; 1 is outermost */
    function_id function; /* that holds the machine code */
    module_id module;
    uint64_t address;       /* of its header */
    const char *written_in; /* the function whose source has it, which may have been inlined */
    const char *file;       /* NULL: not known */
    uint32_t line;
    uint32_t first_line, last_line; /* of that file, among those that have code in the loop */
    bool has_inner_loops;
    uint16_t vector_bits;  /* 0: no vector instructions of its own */
    uint16_t unrolled;     /* the copies of the source's body in one trip; 0: no sign of any */
    double entries, trips; /* exact, or NAN when they were not counted */
};

/* The innermost loop around a location, or 0. */
loop_id loop_at(struct code_index *index, location_id location);
const struct loop_info *loop_get(const struct code_index *index, loop_id loop);

struct loop_cost {
    loop_id loop;
    struct amount self;  /* in the loop and its inner loops, without callees */
    struct amount total; /* with callees; a stack counts once, however often it recurs */
};

struct loop_costs {
    struct VECTOR(struct loop_cost) rows; /* each loop with a cost, in no order */
    struct map row_of_loop;
    struct amount whole;
};

/* Under all the options of the index's query. */
void query_loops(struct code_index *index, const struct query_metric *metric,
                 struct loop_costs *costs);
/* For a histogram of your own, such as one thread's or one run's. */
void loops_of_histogram(struct code_index *index, const struct stack_histogram *histogram,
                        struct loop_costs *costs);
/* NULL when the loop has no cost. */
const struct loop_cost *loop_costs_find(const struct loop_costs *costs, loop_id loop);
void loop_costs_free(struct loop_costs *costs);
