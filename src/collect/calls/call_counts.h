/* Adds up a run's counted calls, and turns them into rows once locations have their names: an edge
 * for each call site and callee, and a sample without callers for each thread and callee. */
#pragma once

#include "base/string_map.h"
#include "process/modules.h"

struct counted_callee {
    module_id module;
    uint64_t address;
    location_id location; /* once it is named */
};

/* To start one, set `store`, `modules` and `run`, and zero the rest. */
struct call_counts {
    struct store *store;
    struct modules *modules;
    run_id run;
    bool is_inexact;
    struct VECTOR(struct counted_callee) functions;
    struct string_map function_of_address;
    struct map by_caller, by_thread; /* counts, by either and the function's index */
};

/* `caller` is a call's location, a jump's, or 0. The callee's module must be readable. */
void call_counts_add(struct call_counts *totals, thread_id thread, location_id caller,
                     module_id module, uint64_t callee, uint64_t count);
void call_counts_write(struct call_counts *totals);
void call_counts_free(struct call_counts *totals);

/* The function that holds the code at an address. */
function_id call_counts_function(const struct call_counts *totals, module_id module,
                                 uint64_t address);
