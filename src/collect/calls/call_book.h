/* Adds up a run's counted calls, and turns them into rows once locations have their names: an edge
 * for each call site and callee, and a sample without callers for each thread and callee. */
#pragma once

#include "base/string_map.h"
#include "process/modules.h"

struct booked_function {
    module_id module;
    uint64_t address;
    location_id location; /* once it is named */
};

/* Set the first three. */
struct call_book {
    struct store *store;
    struct modules *modules;
    run_id run;
    bool is_inexact;
    struct VECTOR(struct booked_function) functions;
    struct string_map function_of_address;
    struct map by_caller, by_thread; /* counts, by either and the function's index */
};

/* `caller` is a call's location, a jump's, or 0. The callee's module must be readable. */
void call_book_add(struct call_book *book, thread_id thread, location_id caller, module_id module,
                   uint64_t callee, uint64_t count);
void call_book_write(struct call_book *book);
void call_book_free(struct call_book *book);

/* The function that holds the code at an address. */
function_id call_book_function(const struct call_book *book, module_id module, uint64_t address);
