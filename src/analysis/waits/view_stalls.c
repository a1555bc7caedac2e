#include "analysis/waits/stalls/stalls.h"
#include "store/profile/commands.h"
#include "table/view.h"

enum {
    ROWS_IN_TEXT = 10,
    MOST_ROWS = 10000,
    PARTS_IN_TEXT = 3,
};

static void add_parts(struct result *result, const struct store *store, const struct stall *stall)
{
    json_t *list = json_array();
    AUTO(buffer_free) struct buffer text = {0};
    size_t shown = 0;
    bool says_more = false;
    vector_for_each (part, &stall->parts) {
        const char *name = part->function ? function_name(store, part->function) : NULL;
        json_array_append_new(list, json_pack("{so so sb}", "name", json_of_text(name), "time_us",
                                              json_of_time(part->time_ns), "blocked", part->waits));
        if (!name || shown == PARTS_IN_TEXT || 10 * part->time_ns < (double)stall->turn.length_ns)
            continue;
        buffer_printf(&text, "%s%s%s (%s)", shown++ ? ", " : "", part->waits ? "blocked in " : "",
                      name, number_time(part->time_ns).text);
        says_more |= part->function != stall->function;
    }
    result_json(result, "parts", list);
    if (says_more)
        result_detail(result, "%s", buffer_text(&text));
}

static void add_row(struct result *result, const struct store *store, const struct stall *stall)
{
    const struct turn *turn = &stall->turn;
    const struct thread *thread = thread_at(store, turn->thread);
    bool was_kept_off = 2 * turn->kept_off_ns > (double)turn->length_ns;
    const char *remark = was_kept_off        ? "(mostly kept from running)"
                         : turn->may_be_many ? "(or many turns without a pause)"
                         : turn->is_cut      ? "(not over when the recording ended)"
                                             : NULL;
    struct row *row = result_row(result);
    row->tone = was_kept_off ? TONE_FAINT : TONE_PLAIN;
    row->suffix = remark ? xstrdup(remark) : NULL;
    result_number(result, "duration_us", (double)turn->length_ns);
    result_number(result, "start_us", (double)turn->start_ns);
    result_number(result, "blocked_us", stall->blocked_ns);
    result_number(result, "runnable_us", turn->kept_off_ns);
    result_text(result, "thread",
                thread->name && thread->name != process_at(store, thread->process)->name
                    ? text_at(store, thread->name)
                    : process_label(store, thread->process));
    result_number(result, "tid", thread->tid);
    result_number(result, "run", thread_run(store, turn->thread));
    result_text(result, "name",
                stall_is_lack_of_core(stall) ? "[not running]"
                : stall->function            ? function_name(store, stall->function)
                                             : MARKER_UNSAMPLED);
    result_number(result, "may_be_many", turn->may_be_many);
    result_number(result, "unfinished", turn->is_cut);
    add_parts(result, store, stall);
}

static struct error *build(const struct query *query, struct result *result)
{
    const struct store *store = query->store;
    const struct column columns[] = {
        {"duration_us", "Lasted", .type = COLUMN_TIME},
        {"start_us", "From", .type = COLUMN_TIME},
        {"blocked_us", "Blocked", COLUMN_TIME, .optional = 1},
        {"runnable_us", "Runnable", COLUMN_TIME, .optional = 1},
        {"thread", "Thread", COLUMN_TEXT, .optional = 2},
        {"tid", thread_end(store) > 2 ? "TID" : NULL, COLUMN_ID, .optional = 3},
        {"run", run_end(store) > 2 ? "Run" : NULL, COLUMN_ID, .optional = 3},
        {"name", "In", .type = COLUMN_NAME},
        {"may_be_many", .type = COLUMN_FLAG},
        {"unfinished", .type = COLUMN_FLAG},
        {"parts", .type = COLUMN_JSON},
    };
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        return error_new("this profile did not measure waits, which mark an event loop's turns");
    AUTO(stalls_free) struct stalls stalls = {0};
    query_stalls(query, MOST_ROWS, &stalls);
    result_columns(result, columns, LENGTH(columns));
    vector_for_each (stall, &stalls.list)
        add_row(result, store, stall);
    result->text_limit = ROWS_IN_TEXT;
    result_title(result, "The longest stretches in which an event loop did not return to its wait");
    if (!stalls.loops.list.count)
        result_note(
            result,
            "No thread was seen to wait in epoll, poll or select, so no event loop is known.");
    else if (!stalls.list.count)
        result_note(result, "No turn was long enough to be told from those around it.");
    else if (stalls.list.items->loop->usual_ns > 0)
        result_note(result, "A usual turn takes %s.",
                    usual_turn_text(stalls.list.items->loop).text);
    return NULL;
}

const struct view view_stalls = {
    .name = "stalls",
    .summary = "The longest turns of event loops, and what ran in them",
    .build = build,
};
