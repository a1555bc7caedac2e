#include "analysis/causes/software/stacks/unoptimised.h"

#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/libraries.h"
#include "store/tables/causes/probe.h"
#include "store/tables/property.h"

/* Of a module's time, that in calls which an optimiser would have removed. */
#define SIGN_OF_NO_OPTIMISER 0.04

/* An unoptimised function shows in its instructions or its debug information. C++ and Rust also
 * leave calls of the slightest library functions, and then the whole module is taken to be so. */
void mark_unoptimised(struct habit_reader *reader, struct stack_habits *habits)
{
    const struct store *store = reader->store;
    AUTO_FREE double *all_ns = xcalloc(module_end(store), sizeof *all_ns),
                     *slight_ns = xcalloc(module_end(store), sizeof *slight_ns);
    AUTO(map_free) struct map files = {0};
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_UNOPTIMISED))
            map_insert(&files, property->text);
    vector_for_each (class, &habits->classes) {
        location_id leaf = class->leaf;
        module_id module = location_at(store, leaf)->module;
        if (!class->habit.site || !location_at(store, leaf)->address)
            continue;
        function_id outer = location_outer_function(store, leaf);
        all_ns[module] += class->cpu_ns;
        if (class->habit.location != leaf && name_is_always_inlined(function_name(store, outer)))
            slight_ns[module] += class->cpu_ns;
        else if (class->habit.location == leaf && reader_is_hot(reader, leaf) &&
                 is_unoptimised_function(reader->code, leaf))
            map_insert(&files, function_at(store, outer)->file ?: map_key_pair(module, 0));
    }
    vector_for_each (class, &habits->classes) {
        struct stack_habit *habit = &class->habit;
        module_id module = location_at(store, class->leaf)->module;
        text_id file = function_at(store, habit->routine)->file;
        if (habit->site && (slight_ns[module] > SIGN_OF_NO_OPTIMISER * all_ns[module] ||
                            (module && module == function_at(store, habit->routine)->module &&
                             map_find(&files, file ?: map_key_pair(module, 0))))) {
            habit->is_in_own_code = habit->location == class->leaf;
            habit->habit = HABIT_UNOPTIMISED;
            habit->call = function_module_name(store, habit->routine);
        }
    }
}
