#include "report/wait_table.h"

#include "report/site_cells.h"

char *wait_describe(const struct store *store, enum wait_kind kind, text_id object)
{
    const char *name = text_at(store, object);
    if (kind == WAIT_RUNNABLE)
        return xstrdup("a core");
    if (kind == WAIT_OTHER && object)
        return xstrdup(name);
    return xformat("%s%s%s", wait_kind_name(kind), object ? " " : "", name);
}

void wait_table_columns(struct result *result)
{
    static const struct column columns[] = {
        {"wait_us", "Waited", .type = COLUMN_TIME},
        {"stall_us", "Stalled", .type = COLUMN_TIME},
        {"threads", "Threads", .type = COLUMN_COUNT, .optional = 2},
        {"_for", "For", .type = COLUMN_PATH},
        {"name", "In", .type = COLUMN_NAME},
        {"kind", .type = COLUMN_TEXT},
        {"object", .type = COLUMN_TEXT},
        {"call", .type = COLUMN_TEXT},
        {"idle", .type = COLUMN_FLAG},
    };
    result_columns(result, columns, LENGTH(columns));
    site_columns(result, "At");
}

void wait_table_row(struct result *result, const struct store *store,
                    const struct wait_group *group)
{
    struct row *row = result_row(result);
    if (group->idle) {
        row->tone = TONE_FAINT;
        row->suffix = xstrdup("(idle)");
    }
    AUTO_FREE char *what = wait_describe(store, group->kind, group->object);
    result_number(result, "wait_us", group->wait_ns);
    result_number(result, "stall_us", group->stall_ns);
    result_number(result, "threads", group->threads);
    result_text(result, "_for", what);
    result_text(result, "name", function_name(store, group->function));
    result_text(result, "kind", wait_kind_name(group->kind));
    result_text(result, "object", text_at(store, group->object));
    result_text(result, "call", function_name(store, group->call.callee));
    result_number(result, "idle", group->idle);
    site_cells(result, store, site_at(store, group->call.site));
}
