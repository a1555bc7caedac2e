#include "analysis/causes/software/unoptimised.h"

#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/libraries.h"
#include "store/tables/causes/probe.h"
#include "store/tables/property.h"

/* Of a module's time, that in calls which an optimiser would have removed. */
#define SIGN_OF_NO_OPTIMISER 0.04

static module_id module_of_stack(const struct store *store, stack_id stack)
{
    return location_at(store, stack_at(store, stack)->location)->module;
}

/* An unoptimised function shows in its instructions or its debug information. C++ and Rust also
 * leave calls of the slightest library functions, and then the whole module is taken to be so. */
void mark_unoptimised(struct habit_reader *reader, const double *cpu_ns, struct stack_habit *habits)
{
    const struct store *store = reader->store;
    AUTO_FREE double *all_ns = xcalloc(module_end(store), sizeof *all_ns),
                     *slight_ns = xcalloc(module_end(store), sizeof *slight_ns);
    AUTO(map_free) struct map files = {0};
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_UNOPTIMISED))
            map_insert(&files, property->text);
    for (stack_id id = 1; id < stack_end(store); id++) {
        location_id leaf = stack_at(store, id)->location;
        if (!(cpu_ns[id] > 0) || !habits[id].site || !location_at(store, leaf)->address)
            continue;
        function_id outer = location_outer_function(store, leaf);
        all_ns[module_of_stack(store, id)] += cpu_ns[id];
        if (habits[id].location != leaf && name_is_always_inlined(function_name(store, outer)))
            slight_ns[module_of_stack(store, id)] += cpu_ns[id];
        else if (habits[id].location == leaf && reader_is_hot(reader, leaf) &&
                 is_unoptimised_function(reader->code, leaf))
            map_insert(&files, function_at(store, outer)->file
                                   ?: map_key_pair(module_of_stack(store, id), 0));
    }
    for (stack_id id = 1; id < stack_end(store); id++) {
        module_id module = module_of_stack(store, id);
        text_id file = function_at(store, habits[id].routine)->file;
        if (habits[id].site &&
            (slight_ns[module] > SIGN_OF_NO_OPTIMISER * all_ns[module] ||
             (module && module == function_at(store, habits[id].routine)->module &&
              map_find(&files, file ?: map_key_pair(module, 0))))) {
            habits[id].is_in_own_code = habits[id].location == stack_at(store, id)->location;
            habits[id].habit = HABIT_UNOPTIMISED;
            habits[id].call = function_module_name(store, habits[id].routine);
        }
    }
}
