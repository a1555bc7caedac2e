#include "analysis/causes/scripts/script_causes.h"

#include "base/text/lines.h"
#include "store/profile/interpreter.h"
#include "store/profile/profile.h"
#include "store/script.h"
#include "store/system_library.h"

/* The interpreter itself uses the C library and the kernel all the time, but not for mathematics.
 */
static bool is_native_library(const struct store *store, function_id function)
{
    module_id module = function_at(store, function)->module;
    const char *name = function_module_name(store, function);
    if (function_at(store, function)->kind == FUNCTION_MARKER ||
        function_is_kernel(store, function))
        return false;
    return !module_is_system_library(store, module) || text_starts_with(name, "libm");
}

static enum cause cause_beneath(const struct store *store, enum cause caller, function_id function,
                                bool is_interpreters)
{
    const struct module *module = module_at(store, function_at(store, function)->module);
    if (caller == CAUSE_GARBAGE || function_is_marker(store, function, MARKER_GARBAGE_COLLECTION))
        return CAUSE_GARBAGE;
    /* What the program's own files do when they are imported is its work. */
    if (module->kind == MODULE_SCRIPT && module->role != SCRIPT_LIBRARY)
        return module->role == SCRIPT_IMPORTER ? CAUSE_IMPORT : CAUSE_INTERPRETING;
    if (caller == CAUSE_IMPORT)
        return caller;
    if (module->kind == MODULE_SCRIPT || function_is_marker(store, function, MARKER_INTERPRETER))
        return CAUSE_INTERPRETING;
    if (is_interpreters)
        return caller == CAUSE_UNKNOWN ? CAUSE_INTERPRETING : caller;
    /* A library's own threads have no script in their stacks. */
    bool is_called = caller != CAUSE_UNKNOWN || module->role == SCRIPT_LIBRARY;
    return is_called && is_native_library(store, function) ? CAUSE_NATIVE : caller;
}

enum cause *script_causes_find(const struct store *store)
{
    if (!store_has_scripts(store))
        return NULL;
    AUTO_FREE bool *is_interpreters = interpreter_locations(store);
    enum cause *causes = xcalloc(stack_end(store), sizeof *causes);
    causes[0] = CAUSE_UNKNOWN;
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        causes[id] = cause_beneath(store, causes[stack->caller],
                                   location_outer_function(store, stack->location),
                                   is_interpreters && is_interpreters[stack->location]);
    }
    return causes;
}

module_id native_library_of(const struct store *store, stack_id stack)
{
    for (; stack; stack = stack_at(store, stack)->caller) {
        function_id function = location_outer_function(store, stack_at(store, stack)->location);
        if (is_native_library(store, function))
            return function_at(store, function)->module;
    }
    return 0;
}
