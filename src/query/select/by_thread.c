/* --run, --rank, --process and --thread. Each takes numbers, such as 0-3,8, or a name. */
#include "base/text/pattern.h"
#include "query/select/selection.h"
#include "store/profile/commands.h"
#include "store/tables/page/part.h"

#include <ctype.h>
#include <string.h>

struct selectable {
    bool has_number;
    uint64_t number;
    const char *name;
    const char *label; /* a second name, which must be given whole, or NULL */
};

typedef struct selectable candidate_at(const struct store *store, row_id id);

static struct selectable run_candidate(const struct store *store, row_id id)
{
    return (struct selectable){true, id, .name = text_at(store, run_at(store, id)->label)};
}

static struct selectable rank_candidate(const struct store *store, row_id id)
{
    const struct run *run = run_at(store, id);
    return (struct selectable){run->has_rank, run->rank, .name = text_at(store, run->host)};
}

static struct selectable process_candidate(const struct store *store, row_id id)
{
    const struct process *process = process_at(store, id);
    return (struct selectable){true, process->pid, text_at(store, process->name),
                               process_label(store, id)};
}

static struct selectable thread_candidate(const struct store *store, row_id id)
{
    const struct thread *thread = thread_at(store, id);
    return (struct selectable){true, thread->tid, .name = text_at(store, thread->name)};
}

static bool is_number_list(const char *text)
{
    return isdigit((unsigned char)*text) && !text[strspn(text, "0123456789,-")];
}

static bool list_holds(const char *list, uint64_t number)
{
    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        uint64_t first = strtoull(list, &end, 10);
        uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
        if (first <= number && number <= last)
            return true;
    }
    return false;
}

static bool is_called(struct selectable candidate, const char *text)
{
    return !strcmp(candidate.name, text) || (candidate.label && !strcmp(candidate.label, text));
}

/* Clears `kept` for the rows that the option does not name. A whole name wins over a pattern, so
 * that worker-1 does not bring worker-10 along. */
static struct error *narrow(const struct store *store, const char *option, const char *text,
                            candidate_at *candidate_of, row_id end, bool *kept)
{
    if (!text)
        return NULL;
    bool by_number = is_number_list(text), by_whole_name = false, found = false;
    for (row_id id = 1; id < end; id++)
        by_whole_name |= is_called(candidate_of(store, id), text);

    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, text);
    for (row_id id = 1; id < end; id++) {
        struct selectable candidate = candidate_of(store, id);
        bool named = by_whole_name ? is_called(candidate, text)
                     : by_number   ? candidate.has_number && list_holds(text, candidate.number)
                                   : pattern_matches(&pattern, candidate.name);
        kept[id] &= named;
        found |= named;
    }
    if (found)
        return NULL;
    TRY(pattern_fault(&pattern, option));
    return error_new("no %s of this profile matches '%s'", option, text);
}

static bool *all_kept(row_id end)
{
    bool *kept = xcalloc(end, sizeof *kept);
    for (row_id id = 1; id < end; id++)
        kept[id] = true;
    return kept;
}

struct error *select_threads(const struct query *query, struct selection *selection)
{
    const struct store *store = query->store;
    const struct query_options *options = &query->options;
    bool *runs = selection->keeps_run = all_kept(run_end(store));
    bool *threads = selection->keeps_thread = all_kept(thread_end(store));
    AUTO_FREE bool *processes = all_kept(process_end(store));
    table_for_each (window, kept_window, store)
        runs[window->run] = window->end_ns;
    TRY(narrow(store, "run", options->run, run_candidate, run_end(store), runs));
    TRY(narrow(store, "rank", options->rank, rank_candidate, run_end(store), runs));
    TRY(narrow(store, "process", options->process, process_candidate, process_end(store),
               processes));
    TRY(narrow(store, "thread", options->thread, thread_candidate, thread_end(store), threads));
    for (thread_id id = 1; id < thread_end(store); id++) {
        threads[id] &= processes[thread_at(store, id)->process] && runs[thread_run(store, id)];
        selection->by_thread |= !threads[id];
    }
    selection->narrowed = selection->by_thread || store_is_part(store);
    return NULL;
}
