#include "page/part/part.h"

#include "base/string_map.h"
#include "base/system/file.h"
#include "page/part/cutting.h"
#include "query/select/ranges.h"
#include "store/copy.h"
#include "store/profile/commands.h"
#include "store/tables/code/code_line.h"
#include "store/tables/code/code_range.h"
#include "store/tables/code/source_text.h"
#include "store/tables/folded_function.h"
#include "store/tables/page/part.h"
#include "store/tables/property.h"

#include <ctype.h>

bool part_is_selected(const struct query *query)
{
    return query_is_narrowed(query) || query->options.hide;
}

static bool keeps_whole_runs(const struct query *query)
{
    for (thread_id id = 1; id < thread_end(query->store); id++)
        if (query_keeps_run(query, thread_run(query->store, id)) != query_keeps_thread(query, id))
            return false;
    return !query->options.focus && !query->options.ignore &&
           !query_options_select_time(&query->options);
}

/* Their frames stay, for the sums, and every query of the part hides them. */
static void blank_hidden(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    for (site_id id = 1; id < site_end(store); id++)
        if (query_hides(cutting->query, site_at(store, id)->function)) {
            struct site *site = site_edit(store, id);
            site->file = site->line = site->column = 0;
        }
    text_id name = text_intern(store, MARKER_HIDDEN);
    for (function_id id = 1; id < function_end(store); id++)
        if (query_hides(cutting->query, id))
            *function_edit(store, id) =
                (struct function){name, function_at(store, id)->module, .kind = FUNCTION_MARKER};
    for (location_id id = 1; id < location_end(store); id++) {
        /* The name of what a call leads to has served when the profile was loaded. */
        location_edit(store, id)->callee = 0;
        if (query_hides(cutting->query, location_outer_function(store, id)))
            location_edit(store, id)->address = 0;
    }
}

/* A run that is left out stays as an empty row, so that the others keep their numbers. */
static void cut_runs(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    AUTO_FREE bool *has_root = xcalloc(run_end(store), sizeof *has_root);
    for (process_id id = 1; id < process_end(store); id++) {
        struct process *process = process_edit(store, id);
        has_root[process->run] |= cutting->processes[id] && !process->parent;
        process->parent = cutting->processes[process->parent] ? process->parent : 0;
    }
    AUTO_FREE uint64_t *cpu_ns = xcalloc(run_end(store), sizeof *cpu_ns),
                       *unsampled_ns = xcalloc(run_end(store), sizeof *unsampled_ns);
    metric_id cpu = metric_find(store, METRIC_CPU);
    table_for_each (sample, sample, store)
        if (measure_at(store, sample->measure)->metric == cpu) {
            cpu_ns[thread_run(store, sample->thread)] += sample->weight;
            unsampled_ns[thread_run(store, sample->thread)] += sample->count ? 0 : sample->weight;
        }
    struct time_range window = query_window(cutting->query);
    const struct query_options *options = &cutting->query->options;
    for (run_id id = 1; id < run_end(store); id++) {
        bool is_kept = query_keeps_run(cutting->query, id);
        kept_window_add(store, &(struct kept_window){id, is_kept ? window.start_ns : 0,
                                                     is_kept ? window.end_ns : 0,
                                                     query_options_select_time(options),
                                                     options->thread || options->process,
                                                     options->focus || options->ignore});
        AUTO_FREE char *program = command_program(text_at(store, run_at(store, id)->command));
        struct run *run = run_edit(store, id);
        run->command = has_root[id] ? run->command : text_intern(store, program);
        if (!cutting->keeps_whole_runs && run->cpu_ns) {
            double share = (double)cpu_ns[id] / (double)run->cpu_ns;
            run->user_ns = (uint64_t)(share * (double)run->user_ns);
            run->system_ns = (uint64_t)(share * (double)run->system_ns);
            run->cpu_ns = cpu_ns[id];
            run->unsampled_ns = unsampled_ns[id];
        }
        if (!is_kept)
            *run = (struct run){0};
    }
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

/* Whether it speaks of a program or a library that is left out. */
static bool names_what_is_cut(const struct cutting *cutting, const char *text)
{
    const struct store *store = cutting->store;
    AUTO(string_map_free) struct string_map held = {0};
    for (process_id id = 1; id < process_end(store); id++) {
        const char *name = text_at(store, process_at(store, id)->name);
        if (has_word(text, name))
            string_map_insert(&held, TEXT_KEY(name))->value |= cutting->processes[id];
    }
    AUTO_FREE bool *modules = xcalloc(module_end(store), sizeof *modules);
    for (function_id id = 1; id < function_end(store); id++)
        modules[function_at(store, id)->module] |= cutting->functions[id];
    for (module_id id = 1; id < module_end(store); id++) {
        const char *name = path_base(text_at(store, module_at(store, id)->path));
        if (has_word(text, name))
            string_map_insert(&held, TEXT_KEY(name))->value |= modules[id];
    }
    string_map_for_each (entry, &held)
        if (!entry->value)
            return true;
    return false;
}

static bool keeps_fact(void *context, const struct schema *schema, const void *row,
                       bool is_attached)
{
    const struct cutting *cutting = context;
    if (schema == &warning_schema) {
        const struct warning *warning = row;
        return (!warning->run || query_keeps_run(cutting->query, warning->run)) &&
               !names_what_is_cut(cutting, text_at(cutting->store, warning->text));
    }
    if (schema == &property_schema) {
        run_id run = ((const struct property *)row)->run;
        return !run || query_keeps_run(cutting->query, run);
    }
    if (schema == &folded_function_schema)
        return cutting->functions
            [site_at(cutting->store, ((const struct folded_function *)row)->site)->function];
    /* cut_code() has chosen these, and a file is copied if any of its text is. */
    return schema != &source_file_schema &&
           (is_attached || schema == &code_range_schema || schema == &code_line_schema ||
            schema == &source_text_schema);
}

/* Labels are not saved, so the copy has them as ids in the whole. They are not worked out again,
 * since a function whose namesake was cut would get another. */
static void copy_labels(struct store *part, const struct store *whole)
{
    for (function_id id = 1; id < function_end(part); id++)
        function_edit(part, id)->label =
            text_intern(part, text_at(whole, function_at(part, id)->label));
    for (process_id id = 1; id < process_end(part); id++)
        process_edit(part, id)->label =
            text_intern(part, text_at(whole, process_at(part, id)->label));
}

struct store *part_copy(const struct query *query, struct left_out *left_out)
{
    struct store *whole = query->profile->store, *part = store_new();
    AUTO_FREE bool *threads = xcalloc(thread_end(whole), sizeof *threads),
                   *processes = xcalloc(process_end(whole), sizeof *processes),
                   *stacks = xcalloc(stack_end(whole), sizeof *stacks),
                   *functions = xcalloc(function_end(whole), sizeof *functions);
    struct cutting cutting = {
        query, whole, threads, processes, stacks, functions, keeps_whole_runs(query), left_out};
    cut_events(&cutting);
    left_out_find(left_out, query, functions);
    blank_hidden(&cutting);
    cut_code(&cutting);
    if (query_is_narrowed(query)) {
        cut_locks(&cutting);
        cut_runs(&cutting);
    }
    store_copy(part, whole,
               &(struct copy_filter){
                   .keep_fact = keeps_fact, .context = &cutting, .prune_entities = true});
    copy_labels(part, whole);
    return part;
}
