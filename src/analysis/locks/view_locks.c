#include "analysis/locks/locks.h"
#include "query/numbers.h"
#include "query/origin.h"
#include "table/view.h"

enum {
    ROWS_IN_TEXT = 12,
    STACKS_IN_TEXT = 3,
    CALLERS_IN_TEXT = 3,
    STACKS_IN_JSON = 100,
};

static json_t *functions_json(const struct store *store, const struct lock_stacks *stacks)
{
    AUTO(vector_free) struct lock_functions functions = {0};
    lock_stacks_by_function(store, stacks, &functions);
    json_t *list = json_array();
    vector_for_each (function, &functions)
        json_array_append_new(list,
                              json_pack("{soso}", "name",
                                        json_of_text(function_name(store, function->function)),
                                        "wait_us", json_of_time(function->wait_ns)));
    return list;
}

static json_t *stacks_json(const struct query *query, const struct lock_stacks *stacks)
{
    AUTO(vector_free) struct frames frames = {0};
    json_t *list = json_array();
    for (size_t i = 0; i < LESSER(stacks->count, STACKS_IN_JSON); i++) {
        json_t *names = json_array();
        query_stack_frames(query, stacks->items[i].stack, &frames);
        vector_for_each (frame, &frames)
            json_array_append_new(names,
                                  json_of_text(function_name(query->store, frame->function)));
        json_array_append_new(list, json_pack("{soso}", "frames", names, "wait_us",
                                              json_of_time(stacks->items[i].wait_ns)));
    }
    return list;
}

/* "function (file.c:12) < caller < its caller", from the program's own call outward. */
static char *describe_stack(const struct query *query, stack_id stack)
{
    const struct store *store = query->store;
    AUTO(vector_free) struct frames frames = {0};
    query_stack_frames(query, stack, &frames);
    site_id site = stack_program_call(store, stack).site;
    AUTO_FREE char *place = site_describe(store, site);
    struct buffer text = {0};
    buffer_append_text(&text, place);
    size_t at = frames.count;
    while (at && frames.items[at - 1].site != site)
        at--;
    for (size_t shown = 0; at > 1 && shown < CALLERS_IN_TEXT; at--) {
        const struct site *caller = site_at(store, frames.items[at - 2].site);
        if (site_is_programs(store, caller)) {
            buffer_printf(&text, " < %s", function_name(store, caller->function));
            shown++;
        }
    }
    return buffer_take_text(&text);
}

struct stack_line {
    char *text;
    double wait_ns;
};

static int compare_lines(const void *left, const void *right)
{
    const struct stack_line *a = left, *b = right;
    return COMPARE(b->wait_ns, a->wait_ns);
}

/* Stacks that differ only inside the libraries, or far out, read the same and are one line. */
static void add_details(const struct query *query, struct result *result, const char *verb,
                        const struct lock_stacks *stacks, double whole_ns)
{
    AUTO(vector_free) struct VECTOR(struct stack_line) lines = {0};
    for (size_t i = 0; i < LESSER(stacks->count, STACKS_IN_JSON); i++) {
        AUTO_FREE char *text = describe_stack(query, stacks->items[i].stack);
        size_t at = 0;
        while (at < lines.count && strcmp(lines.items[at].text, text) != 0)
            at++;
        if (at == lines.count)
            vector_push(&lines, (struct stack_line){TAKE(text), 0});
        lines.items[at].wait_ns += stacks->items[i].wait_ns;
    }
    vector_sort(&lines, compare_lines);
    vector_for_each (line, &lines) {
        if (line == lines.items ||
            (line < lines.items + STACKS_IN_TEXT && line->wait_ns >= whole_ns / 100))
            result_detail(result, "%-9s %8s  %s", line == lines.items ? verb : "",
                          number_time(line->wait_ns).text, line->text);
        free(line->text);
    }
}

static void add_still_waiting(const struct query *query, struct result *result,
                              const struct lock_group *lock)
{
    result_number(result, "still_waiting", lock->still_waiting);
    if (!lock->holder) {
        if (lock->still_waiting)
            result_detail(result, "%u still waited at the end, for a holder that is not known",
                          lock->still_waiting);
        return;
    }
    const struct thread *holder = thread_at(query->store, lock->holder);
    AUTO_FREE char *place = lock->holder_stack ? describe_stack(query, lock->holder_stack) : NULL;
    result_number(result, "still_held_by", holder->tid);
    result_detail(result, "%u still waited at the end, for thread %s (%u)%s%s", lock->still_waiting,
                  text_at(query->store, holder->name), holder->tid, place ? ", last seen in " : "",
                  place ? place : "");
}

static void add_row(const struct query *query, struct result *result, const struct lock_group *lock)
{
    struct row *row = result_row(result);
    if (lock->instances > 1)
        row->suffix = xformat("(%u of them)", lock->instances);
    result_number(result, "wait_us", lock->wait_ns);
    result_number(result, "waits", lock->waits);
    result_number(result, "longest_us", lock->longest_ns);
    result_text(result, "kind", lock_kind_name(lock->kind));
    result_text(result, "name", lock->name);
    result_number(result, "instances", lock->instances);
    result_json(result, "waiters", functions_json(query->store, &lock->waiters));
    result_json(result, "waiter_stacks", stacks_json(query, &lock->waiters));
    add_details(query, result, "waited in", &lock->waiters, lock->wait_ns);
    if (lock->kind == LOCK_FUTEX)
        return;
    result_json(result, "holders", functions_json(query->store, &lock->holders));
    result_json(result, "holder_stacks", stacks_json(query, &lock->holders));
    add_details(query, result, lock_kind_excludes(lock->kind) ? "held by" : "ended by",
                &lock->holders, lock->wait_ns);
    add_still_waiting(query, result, lock);
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"wait_us", "Waited", .type = COLUMN_TIME},
        {"waits", "Waits", .type = COLUMN_COUNT},
        {"longest_us", "Longest", .type = COLUMN_TIME, .optional = 1},
        {"kind", "Kind", .type = COLUMN_TEXT},
        {"name", "Lock", .type = COLUMN_NAME},
        {"instances", .type = COLUMN_COUNT},
        {"still_waiting", .type = COLUMN_COUNT},
        {"still_held_by", .type = COLUMN_COUNT},
        {"waiters", .type = COLUMN_JSON},
        {"holders", .type = COLUMN_JSON},
        {"waiter_stacks", .type = COLUMN_JSON},
        {"holder_stacks", .type = COLUMN_JSON},
    };
    struct query_metric metric;
    if (lock_end(query->store) == 1 && !query_find_metric(query, METRIC_WAIT, &metric))
        return error_new("this profile did not measure waits, so it shows no locks");
    AUTO(lock_groups_free) struct lock_groups locks = {0};
    query_locks(query, &locks);
    result_columns(result, columns, LENGTH(columns));
    bool has_futex = false;
    vector_for_each (lock, &locks) {
        add_row(query, result, lock);
        has_futex |= lock->kind == LOCK_FUTEX;
    }
    result->text_limit = ROWS_IN_TEXT;
    result_title(result, locks.count ? "Contended locks, by the time that threads waited for them"
                                     : "No thread was seen to wait for a lock");
    if (has_futex)
        result_note(result, "%s", lock_holders_advice(query->store));
    return NULL;
}

const struct view view_locks = {
    .name = "locks",
    .summary = "Contended locks, their waiters and their holders",
    .build = build,
};
