#include "store/profile/interpreter.h"

#include "store/script.h"
#include "store/tables/interpreter_code.h"
#include "store/tables/source_file.h"

bool *interpreter_locations(const struct store *store)
{
    if (interpreter_code_end(store) == 1)
        return NULL;
    AUTO_FREE bool *has_some = xcalloc(module_end(store), sizeof *has_some);
    table_for_each (code, interpreter_code, store)
        has_some[code->module] = code->module;
    bool *found = xcalloc(location_end(store), sizeof *found);
    for (location_id id = 1; id < location_end(store); id++) {
        const struct location *location = location_at(store, id);
        if (has_some[location->module])
            table_for_each (code, interpreter_code, store)
                found[id] |= code->module == location->module && code->start <= location->address &&
                             location->address < code->end;
    }
    return found;
}

static module_id stack_module(const struct store *store, stack_id stack)
{
    return location_at(store, stack_at(store, stack)->location)->module;
}

static bool ends_in_script(const struct store *store, stack_id stack)
{
    return module_at(store, stack_module(store, stack))->kind == MODULE_SCRIPT;
}

void mark_script_libraries(struct store *store)
{
    if (!store_has_scripts(store))
        return;
    AUTO_FREE bool *is_interpreters = interpreter_locations(store);
    /* By stack: whether it has entered an interpreter, or lost the callers that would tell. */
    AUTO_FREE bool *has_entered = xcalloc(stack_end(store), sizeof *has_entered);
    AUTO_FREE bool *has_script = xcalloc(stack_end(store), sizeof *has_script);
    AUTO_FREE bool *is_called = xcalloc(module_end(store), sizeof *is_called);
    AUTO_FREE bool *is_programs = xcalloc(module_end(store), sizeof *is_programs);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        has_script[id] = has_script[stack->caller] || ends_in_script(store, id);
        is_called[stack_module(store, id)] |= has_script[id];
        bool enters = is_interpreters && is_interpreters[stack->location];
        bool is_embedded = enters && stack->caller && !has_entered[stack->caller];
        is_programs[stack_module(store, stack->caller)] |= is_embedded;
        has_entered[id] = has_entered[stack->caller] || enters || !stack_module(store, id);
    }
    table_for_each (file, source_file, store)
        is_programs[file->module] = true;
    for (module_id id = 1; id < module_end(store); id++)
        if (is_called[id] && !is_programs[id] && module_at(store, id)->kind == MODULE_FILE)
            module_edit(store, id)->role = SCRIPT_LIBRARY;
}

/* Other tables refer to stacks by id, so a stack that loses its leaf becomes a copy of its caller.
 */
void fold_interpreter(struct store *store)
{
    AUTO_FREE bool *is_interpreters = interpreter_locations(store);
    if (!is_interpreters)
        return;
    location_id marker = location_of_marker(store, MARKER_INTERPRETER);
    AUTO_FREE stack_id *image = xcalloc(stack_end(store), sizeof *image);
    AUTO_FREE bool *has_script = xcalloc(stack_end(store), sizeof *has_script);
    AUTO(map_free) struct map first_of_row = {0};
    for (stack_id id = 1; id < stack_end(store); id++) {
        struct stack row = *stack_at(store, id);
        bool is_script = ends_in_script(store, id);
        has_script[id] = has_script[row.caller] || is_script;
        row.caller = image[row.caller];
        const struct stack *caller = stack_at(store, row.caller);
        /* A stack keeps its root, which shows that it is whole. */
        if (is_interpreters[row.location] && row.caller)
            row = has_script[id] || caller->location == marker ? *caller
                                                               : (struct stack){row.caller, marker};
        else if (is_script && caller->location == marker)
            row.caller = caller->caller;
        *stack_edit(store, id) = row;
        struct map_entry *first = map_insert(&first_of_row, map_key_pair(row.caller, row.location));
        image[id] = (stack_id)(first->value = first->value ?: id);
    }
}
