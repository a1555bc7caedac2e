#include "table/site_cells.h"

#include "base/system/file.h"

void site_columns(struct result *result, const char *title)
{
    const struct column columns[] = {
        {"_at", title, .type = COLUMN_PATH, .optional = 1},
        {"file", .type = COLUMN_PATH},
        {"line", .type = COLUMN_ID},
    };
    result_columns(result, columns, LENGTH(columns));
}

void site_cells(struct result *result, const struct store *store, const struct site *site)
{
    if (!site->file || !site->line)
        return;
    AUTO_FREE char *place = xformat("%s:%u", path_base(text_at(store, site->file)), site->line);
    result_text(result, "_at", place);
    result_text(result, "file", text_at(store, site->file));
    result_number(result, "line", site->line);
}
