/* Sums up an emulated trace as a row of the probe table, which holds none of the program's data. */
#pragma once

#include "emulate/model/core_model.h"

struct trace_summary {
    struct probe row; /* without what says where and when */
    /* The addresses, in the function, behind the row's locations. */
    uint64_t access, branch, chain, division;
    float whole_cycles; /* of the whole trace */
    uint32_t whole_steps;
};

/* After every other pass over the trace. */
struct trace_summary trace_summarise(const struct trace *trace, struct address_range function,
                                     const struct caches *caches, bool rewrites_data);
/* The function's instruction that a step belongs to: its own, or the call into a library. */
uint64_t step_caller(const struct trace *trace, uint32_t step, struct address_range function);
