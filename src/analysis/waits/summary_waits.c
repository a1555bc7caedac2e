/* The waits that held the program up, the holder of the worst lock, and idle cores. */
#include "analysis/locks/locks.h"
#include "analysis/threads/concurrency.h"
#include "analysis/waits/wait_table.h"
#include "query/numbers.h"
#include "table/summary_part.h"

enum {
    MOST_ROWS = 4
};

/* Shares of the elapsed time. */
#define WORTH_A_ROW 0.03
#define WORTH_A_LEAD 0.2

static void note_holder(const struct query *query, double elapsed_ns, struct result *section)
{
    const struct store *store = query->store;
    AUTO(lock_groups_free) struct lock_groups locks = {0};
    query_locks(query, &locks);
    const struct lock_group *lock = locks.items;
    if (!locks.count || !lock_kind_excludes(lock->kind) || lock->wait_ns < WORTH_A_ROW * elapsed_ns)
        return;
    AUTO(vector_free) struct lock_functions waiters = {0}, holders = {0};
    lock_stacks_by_function(store, &lock->waiters, &waiters);
    lock_stacks_by_function(store, &lock->holders, &holders);
    if (waiters.count && holders.count)
        result_note(section, "%s waited %s for %s, held by %s.",
                    function_name(store, waiters.items->function),
                    number_time(waiters.items->wait_ns).text, lock->name,
                    function_name(store, holders.items->function));
}

static void add_waits(const struct query *query, const struct concurrency *concurrency,
                      struct result *summary)
{
    const struct wait_groups *groups = query_wait_groups(query);
    struct result *section = NULL;
    const struct wait_group *worst = groups->items;
    bool shows_lock = false;
    vector_for_each (group, groups) {
        worst = group->stall_ns > worst->stall_ns ? group : worst;
        if (group->idle || group->delay_ns < WORTH_A_ROW * concurrency->elapsed_ns ||
            (section && section->rows.count == MOST_ROWS))
            continue;
        if (!section)
            wait_table_columns(section = result_section(summary, "waits", "Waits that held it up"));
        wait_table_row(section, query->store, group);
        shows_lock |= group->kind == WAIT_LOCK;
    }
    if (section && lock_end(query->store) > 1)
        note_holder(query, concurrency->elapsed_ns, section);
    else if (shows_lock)
        result_note(section, "%s", lock_holders_advice(query->store));

    double stalled = concurrency->time_at.items[0] / concurrency->elapsed_ns;
    if (!section || query_idleness(query)->is_service || stalled < WORTH_A_LEAD)
        return;
    if (worst->kind == WAIT_RUNNABLE) {
        result_lead(
            summary,
            "No thread worked for %.0f%% of the time, chiefly because the cores were taken (%s).",
            100 * stalled, number_time(worst->stall_ns).text);
        return;
    }
    AUTO_FREE char *what = wait_describe(worst->kind, worst->object);
    result_lead(summary,
                "No thread worked for %.0f%% of the time; the chief wait is in %s (%s, %s).",
                100 * stalled, function_name(query->store, worst->function), what,
                number_time(worst->stall_ns).text);
}

static void add(const struct query *query, struct result *summary)
{
    AUTO(concurrency_free) struct concurrency concurrency = {0};
    bool is_service = query_idleness(query)->is_service;
    query_concurrency(query, query_timeline(query, is_service), &concurrency);
    if (!concurrency.time_at.count)
        return;
    add_waits(query, &concurrency, summary);
    if (is_service)
        return;

    double parallel =
        1 - concurrency.serial_share - concurrency.time_at.items[0] / concurrency.elapsed_ns;
    if (!(parallel >= WORTH_A_ROW && concurrency.serial_share >= WORTH_A_LEAD))
        return;
    AUTO_FREE char *what =
        concurrency.cores ? xformat("of %u cores", concurrency.cores) : xstrdup("threads");
    result_lead(
        summary,
        "It was serial for %.0f%% of the time, and kept %.1f %s at work (--view concurrency).",
        100 * concurrency.serial_share, concurrency.mean, what);
}

const struct summary_part summary_waits = {.order = 30, .add = add};
