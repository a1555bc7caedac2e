/* Which rows and columns people are shown, and how their numbers read. */
#include "query/numbers.h"
#include "table/print/printers.h"

#include <math.h>

void excerpt_choose(struct excerpt *excerpt, const struct result *result, long limit)
{
    limit = result->limits_itself ? 0 : limit;
    size_t most = limit > 0 ? (size_t)limit : result->text_limit ? result->text_limit : SIZE_MAX;
    uint32_t hidden_below = UINT32_MAX;
    vector_for_each (row, &result->rows) {
        if (excerpt->rows.count == most)
            break;
        if (result->is_tree && row->depth > hidden_below)
            continue;
        hidden_below = row->minor && limit <= 0 ? row->depth : UINT32_MAX;
        if (hidden_below == UINT32_MAX)
            vector_push(&excerpt->rows, row);
    }
    for (size_t column = 0; column < result->columns.count; column++) {
        bool has_value = false;
        vector_for_each (row, &excerpt->rows)
            has_value |= result_cell(result, *row, column)->is_set;
        const struct column *own = &result->columns.items[column];
        if (has_value && own->title && own->type != COLUMN_JSON)
            vector_push(&excerpt->columns, column);
    }
}

void excerpt_free(struct excerpt *excerpt)
{
    vector_free(&excerpt->rows);
    vector_free(&excerpt->columns);
}

static void describe_share(struct cell_text *text, struct share share, bool is_capped, bool unicode)
{
    bool is_tiny = share.percent > 0 && share.percent < 0.05;
    snprintf(text->value, sizeof text->value, is_tiny ? "<0.1%%" : "%.1f%%", share.percent);
    if (isnan(share.low) || isnan(share.high))
        return;
    /* The interval is lopsided near 0% and 100%, so its longer side is given. */
    double reach = fmax(fmax(share.high - share.percent, share.percent - share.low), 0.1);
    if (is_capped && share.percent + reach > 100)
        snprintf(text->aside, sizeof text->aside, "(%.0f to %.0f)", floor(share.low),
                 ceil(share.high));
    else
        snprintf(text->aside, sizeof text->aside, "%s%.*f", unicode ? "±" : "+-", reach < 9.95,
                 reach);
}

static void describe_change(struct cell_text *text, struct share change)
{
    int decimals = fabs(change.percent) >= 999.5                        ? 0
                   : change.percent != 0 && fabs(change.percent) < 0.05 ? 3
                                                                        : 1;
    snprintf(text->value, sizeof text->value, "%+.*f%%", decimals, change.percent);
    if (!isfinite(change.low) || !(change.low < change.high))
        return;
    if (change.low <= -100 && isinf(change.high)) {
        snprintf(text->aside, sizeof text->aside, "(no bounds)");
        return;
    }
    decimals = change.high - change.low < 100;
    snprintf(text->aside, sizeof text->aside,
             isinf(change.high) ? "(%+.*f or more)" : "(%+.*f to %+.*f)", decimals, change.low,
             decimals, change.high);
}

struct cell_text cell_describe(const struct result *result, const struct row *row, size_t column,
                               bool unicode)
{
    const struct cell *cell = result_cell(result, row, column);
    enum column_type type = result_column_type(result, column);
    struct cell_text text = {"", ""};
    if (!cell->is_set)
        return text;
    char *value = text.value;
    switch (type) {
    case COLUMN_ID:
        snprintf(value, sizeof text.value, "%.0f", cell->number);
        break;
    case COLUMN_REAL:
        snprintf(value, sizeof text.value, "%.*f", fabs(cell->number) < 1000 ? 2 : 0, cell->number);
        break;
    case COLUMN_PERCENT:
    case COLUMN_SHARE:
        describe_share(&text, cell->share, result->columns.items[column].is_capped, unicode);
        break;
    case COLUMN_CHANGE:
        describe_change(&text, cell->share);
        break;
    case COLUMN_FLAG:
        snprintf(value, sizeof text.value, "%s", cell->number != 0 ? "yes" : "no");
        break;
    default: {
        enum metric_unit unit = type == COLUMN_TIME    ? UNIT_NANOSECONDS
                                : type == COLUMN_BYTES ? UNIT_BYTES
                                                       : UNIT_COUNT;
        snprintf(value, sizeof text.value, "%s", number_amount(cell->number, unit).text);
    }
    }
    return text;
}
