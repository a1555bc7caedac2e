/* --sort. */
#include "base/text/lines.h"
#include "table/result.h"

#include <strings.h>

struct order {
    const struct result *result;
    size_t column;
    const size_t *parents; /* of each row: its index plus one, or 0 */
};

static bool names_column(const struct result *result, size_t column, const char *key, bool exactly)
{
    AUTO_FREE char *own = result_column_key(result, column);
    const char *title = result->columns.items[column].title;
    if (own[0] == '_' || result_column_type(result, column) == COLUMN_JSON)
        return false;
    if (exactly)
        return strcmp(own, key) == 0;
    const char *rest = text_starts_with(own, key) ? own + strlen(key) : "";
    return !strcmp(rest, "_us") || !strcmp(rest, "_pct") || (title && !strcasecmp(title, key));
}

static struct error *find_column(const struct result *result, const char *key, size_t *column)
{
    for (int exactly = 1; exactly >= 0; exactly--)
        for (*column = 0; *column < result->columns.count; ++*column)
            if (names_column(result, *column, key, exactly))
                return NULL;
    AUTO(buffer_free) struct buffer keys = {0};
    for (size_t i = 0; i < result->columns.count; i++) {
        AUTO_FREE char *own = result_column_key(result, i);
        if (names_column(result, i, own, true))
            buffer_printf(&keys, "%s%s", keys.size ? ", " : "", own);
    }
    return error_new("--sort cannot be '%s' here; the columns are %s", key,
                     keys.size ? buffer_text(&keys) : "none");
}

static int compare_cells(const struct cell *a, const struct cell *b, enum column_type type)
{
    if (!a->is_set || !b->is_set)
        return COMPARE(b->is_set, a->is_set);
    if (column_holds_text(type))
        return strcmp(a->text, b->text);
    return type == COLUMN_ID ? COMPARE(a->number, b->number) : COMPARE(b->number, a->number);
}

static int by_parent_and_cell(const void *first, const void *second, void *context)
{
    const struct order *order = context;
    const struct result *result = order->result;
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    if (order->parents[a] != order->parents[b])
        return COMPARE(order->parents[a], order->parents[b]);
    int by_cell = compare_cells(result_cell(result, &result->rows.items[a], order->column),
                                result_cell(result, &result->rows.items[b], order->column),
                                result_column_type(result, order->column));
    return by_cell ? by_cell : COMPARE(a, b);
}

struct error *result_sort(struct result *result, const char *key)
{
    struct order order = {.result = result};
    TRY(find_column(result, key, &order.column));
    size_t count = result->rows.count;
    if (count < 2)
        return NULL;
    AUTO_FREE struct row *rows = xmemdup(result->rows.items, count * sizeof *rows);
    AUTO_FREE size_t *parents = xcalloc(count, sizeof *parents);
    AUTO_FREE size_t *sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        size_t above = result->is_tree ? i : 0;
        while (above && rows[above - 1].depth >= rows[i].depth)
            above = parents[above - 1];
        parents[i] = above;
        sorted[i] = i;
    }
    order.parents = parents;
    qsort_r(sorted, count, sizeof *sorted, by_parent_and_cell, &order);

    /* Siblings are now neighbours, and a parent's come before its children's. */
    AUTO_FREE size_t *sizes = xcalloc(count + 1, sizeof *sizes);
    AUTO_FREE size_t *next_place = xcalloc(count + 1, sizeof *next_place);
    for (size_t i = count; i--;)
        sizes[parents[i]] += ++sizes[i + 1];
    for (size_t i = 0; i < count; i++) {
        size_t row = sorted[i], place = next_place[parents[row]];
        result->rows.items[place] = rows[row];
        next_place[parents[row]] += sizes[row + 1];
        next_place[row + 1] = place + 1;
    }
    return NULL;
}
