/* Times a trace on a model of an out-of-order core, four times over: with and without its cache
 * misses, and with and without its mispredictions. The differences are what each costs. */
#pragma once

#include "emulate/core_speed.h"
#include "emulate/model/trace.h"

enum {
    CORE_WIDTH = 4 /* instructions a cycle */
};

struct core_cycles {
    float compute, memory, branches; /* of the steps that the function owns */
    float whole;                     /* of all steps, with every cost */
};

struct core_cycles core_model_run(const struct trace *trace, const struct core_speed *speed);
