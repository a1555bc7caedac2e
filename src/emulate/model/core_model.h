/* Times a trace on a model of an out-of-order core. What each instruction and each miss costs is an
 * input, so the same trace can be timed again as if the program had been edited. */
#pragma once

#include "emulate/model/body.h"
#include "emulate/model/caches.h"

enum mispredictions {
    MISPREDICTED_AS_TRACED,
    MISPREDICTED_NEVER,
    MISPREDICTED_OFTEN, /* as on data in no order */
};

/* Cycles. */
struct instruction_cost {
    float issue, latency;
    float occupancy; /* of a unit that is not pipelined */
    float delays;    /* scales the time of its loads from level 1 */
    float jump;      /* for the front end to follow it elsewhere */
    enum mispredictions mispredictions;
};

struct trace_costs {
    struct instruction_cost *instructions; /* by place in the body */
    struct miss_cost *misses;              /* by line */
    float refill;
    size_t first_timed; /* step */
};

/* Those of the program as it is. */
struct trace_costs trace_costs_new(const struct trace *trace, const struct body *body,
                                   const struct caches *caches);
struct trace_costs trace_costs_copy(const struct trace_costs *costs, const struct trace *trace,
                                    const struct body *body);
void trace_costs_free(struct trace_costs *costs);

struct core_cycles {
    struct probe_timing owned; /* of the steps that the function owns */
    float whole;               /* of all steps, with the usual costs */
};

/* `waits` may be NULL. Otherwise each instruction's place in it gets the cycles of computing, in
 * owned steps, after which a sample would land on that instruction. */
struct core_cycles core_model_run(const struct trace *trace, const struct trace_costs *costs,
                                  float *waits);
