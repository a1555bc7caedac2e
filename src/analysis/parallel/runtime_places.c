#include "analysis/parallel/runtime_places.h"

#include "base/text/lines.h"
#include "store/profile/profile.h"

/* In a static program the thread's start is in the program's module, so only this name tells. */
static bool starts_worker(const struct store *store, function_id function)
{
    const char *name = function_name(store, function);
    return !strcmp(name, "gomp_thread_start") || text_starts_with(name, "__kmp_launch_");
}

/* GCC names tasks as it does regions, but its runtime calls a region from its outermost frame. */
static bool is_task(const struct store *store, const struct stack *body, function_id entry)
{
    const char *name = function_name(store, location_outer_function(store, body->location));
    function_id caller = location_outer_function(store, stack_at(store, body->caller)->location);
    const char *runtime = function_module_name(store, entry);
    bool is_gcc = text_starts_with(runtime ? runtime : "", "libgomp") ||
                  text_starts_with(function_name(store, caller), "gomp_");
    return text_starts_with(name, ".omp_task_entry") || (is_gcc && caller != entry);
}

struct runtime_place *runtime_places(const struct store *store, enum origin runtime)
{
    AUTO_FREE enum origin *origins = xcalloc(function_end(store), sizeof *origins);
    bool present = false;
    for (function_id id = 1; id < function_end(store); id++) {
        origins[id] = function_origin(store, id);
        present |= origins[id] == runtime;
    }
    if (!present)
        return NULL;

    struct runtime_place *places = xcalloc(stack_end(store), sizeof *places);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        function_id function = location_outer_function(store, stack->location);
        struct runtime_place place = places[stack->caller];
        if (origins[function] == runtime) {
            if (!place.entry && starts_worker(store, function))
                place.call = 0;
            place.entry = place.entry ? place.entry : function;
            place.inside = true;
        } else if (function && origins[function] == ORIGIN_PROGRAM) {
            if (!place.entry) {
                place.call = stack->location;
            } else if (!place.body) {
                place.body = function;
                place.body_is_task = is_task(store, stack, place.entry);
            }
            place.inside = false;
        } else if (!place.entry && function_at(store, function)->kind != FUNCTION_MARKER) {
            /* What the C library calls from here, such as a destructor, is no call of the
             * program's. */
            place.call = 0;
        }
        places[id] = place;
    }
    return places;
}
