#include "analysis/causes/words/notes.h"

#include "analysis/causes/words/draft.h"
#include "base/system/file.h"
#include "store/tables/property.h"

/* Of the CPU time. */
#define WORTH_A_NOTE 0.1

static const char *property_text(const struct store *store, const char *name)
{
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), name))
            return text_at(store, property->text);
    return NULL;
}

const char *why_not_probed(const struct store *store)
{
    const char *source = text_at(store, run_at(store, 1)->source);
    bool is_imported = strcmp(source, "perf") != 0 && strcmp(source, "ptrace") != 0;
    return probe_end(store) > 1 ? NULL
           : is_imported        ? "it was not sampled by dwell"
                                : property_text(store, PROPERTY_NO_PROBE);
}

static void note_optimisation(const struct attribution *attribution, double cpu_ns,
                              struct strings *notes)
{
    const char *file = property_text(attribution->store, PROPERTY_UNOPTIMISED);
    const char *module = NULL;
    vector_for_each (group, &attribution->habits.all)
        if (group->habit == HABIT_UNOPTIMISED && group->cpu_ns > WORTH_A_NOTE * cpu_ns)
            module = group->lines.items->call;
    if (file)
        vector_push(notes, xformat("This is an unoptimised build: %s was compiled with -O0.",
                                   path_base(file)));
    else if (module)
        vector_push(notes, xformat("%s looks like an unoptimised build.", module));
}

static void note_debug_information(const struct attribution *attribution, double cpu_ns,
                                   struct strings *notes)
{
    const struct store *store = attribution->store;
    AUTO(map_free) struct map modules = {0};
    vector_for_each (hotspot, &attribution->hotspots) {
        const struct function *function = function_at(store, hotspot->function);
        if (module_at(store, function->module)->kind == MODULE_FILE && function->module &&
            !function->file && function_origin(store, hotspot->function) == ORIGIN_PROGRAM &&
            !site_at(store, hotspot_site(store, hotspot))->line)
            map_insert(&modules, function->module)->value += (uint64_t)hotspot->cpu_ns;
    }
    module_id module = (module_id)heaviest_key(&modules);
    if (module && (double)map_value(&modules, module) > WORTH_A_NOTE * cpu_ns)
        vector_push(notes, xformat("%s has no debug information, so lines, types and fields cannot "
                                   "be named. Build it with -g, or install its debug package.",
                                   path_base(text_at(store, module_at(store, module)->path))));
}

void notes_add(const struct attribution *attribution, struct explanation *explanation)
{
    double cpu_ns = 0, script_ns = 0;
    vector_for_each (hotspot, &attribution->hotspots) {
        cpu_ns += hotspot->cpu_ns;
        script_ns += hotspot->is_script ? hotspot->cpu_ns : 0;
    }
    note_optimisation(attribution, cpu_ns, &explanation->notes);
    explanation->is_unoptimised = explanation->notes.count;
    note_debug_information(attribution, cpu_ns, &explanation->notes);
    const char *reason = why_not_probed(attribution->store);
    if (reason && script_ns <= (1 - WORTH_A_NOTE) * cpu_ns)
        vector_push(&explanation->notes, xformat("No code was emulated, because %s.", reason));
    if (run_end(attribution->store) > 1 && !run_at(attribution->store, 1)->has_waits)
        vector_push(&explanation->notes,
                    xstrdup("Waits were not measured, so the shares are of CPU time."));
}
