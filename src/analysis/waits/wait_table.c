#include "analysis/waits/wait_table.h"

#include "query/numbers.h"
#include "table/site_cells.h"

enum {
    PARTS_IN_TEXT = 3
};

char *wait_describe(enum wait_kind kind, const char *object)
{
    const char *name = object ? object : "";
    if (kind == WAIT_RUNNABLE)
        return xstrdup("a core");
    if (kind == WAIT_OTHER && *name)
        return xstrdup(name);
    return *name ? xformat("%s %s", wait_kind_name(kind), name) : xstrdup(wait_kind_name(kind));
}

void wait_table_columns(struct result *result)
{
    static const struct column columns[] = {
        {"wait_us", "Waited", .type = COLUMN_TIME},
        {"stall_us", "Stalled", .type = COLUMN_TIME},
        {"threads", "Threads", .type = COLUMN_COUNT, .optional = 2},
        {"_for", "For", .type = COLUMN_PATH},
        {"name", "In", .type = COLUMN_NAME},
        {"longest_us", .type = COLUMN_TIME},
        {"kind", .type = COLUMN_TEXT},
        {"object", .type = COLUMN_TEXT},
        {"call", .type = COLUMN_TEXT},
        {"idle", .type = COLUMN_FLAG},
        {"lock", .type = COLUMN_FLAG},
        {"parts", .type = COLUMN_JSON},
    };
    result_columns(result, columns, LENGTH(columns));
    site_columns(result, "At");
    result_columns(result, &(struct column){"critical_us", "On path", .type = COLUMN_TIME}, 1);
}

/* Text has them only where the row's own function does not tell the whole story. */
static void add_parts(struct result *result, const struct store *store,
                      const struct wait_group *group)
{
    json_t *list = json_array();
    AUTO(buffer_free) struct buffer text = {0};
    size_t shown = 0;
    bool has_detail = !group->idle && group->parts.items->wait_ns < 0.9 * group->wait_ns;
    vector_for_each (part, &group->parts) {
        const char *name = function_name(store, part->function);
        json_array_append_new(list, json_pack("{soso}", "name",
                                              json_of_text(part->function ? name : NULL), "wait_us",
                                              json_of_time(part->wait_ns)));
        if (has_detail && part->function && shown < PARTS_IN_TEXT &&
            part->wait_ns >= group->wait_ns / 10)
            buffer_printf(&text, "%s%s (%s)", shown++ ? ", " : "", name,
                          number_time(part->wait_ns).text);
    }
    result_json(result, "parts", list);
    if (shown)
        result_detail(result, "%s %s", group->kind == WAIT_RUNNABLE ? "in" : "called from",
                      buffer_text(&text));
}

void wait_table_row(struct result *result, const struct store *store,
                    const struct wait_group *group)
{
    struct row *row = result_row(result);
    if (group->idle) {
        row->tone = TONE_FAINT;
        row->suffix = xstrdup("(idle)");
    }
    AUTO_FREE char *what =
        group->for_work ? xstrdup("work")
                        : wait_describe(group->is_lock ? WAIT_LOCK : group->kind, group->object);
    result_number(result, "wait_us", group->wait_ns);
    result_number(result, "critical_us", group->critical_ns);
    result_number(result, "stall_us", group->stall_ns);
    result_number(result, "threads", group->threads);
    result_text(result, "_for", what);
    result_text(result, "name", function_name(store, group->function));
    result_text(result, "kind", wait_kind_name(group->kind));
    result_text(result, "object", group->object);
    result_text(result, "call", function_name(store, group->call.callee));
    result_number(result, "longest_us", group->longest_ns);
    result_number(result, "lock", group->is_lock);
    result_number(result, "idle", group->idle);
    site_cells(result, store, site_at(store, group->call.site));
    add_parts(result, store, group);
}
