#include "analysis/memory/holder_table.h"

#include "query/own_code.h"
#include "table/site_cells.h"

/* A line with less than this of every total is left out of a short table. */
#define MINOR_BELOW 0.02

struct holder_row {
    const struct heap_holder *holder;
    const struct heap_growth *growth;
    bool churns;
    double importance; /* the greatest part that it has of any total, the peak counting double */
};

static int by_importance(const void *first, const void *second)
{
    const struct holder_row *a = first, *b = second;
    return COMPARE(b->importance, a->importance) ?: COMPARE(a->holder, b->holder);
}

static double importance_of(const struct heap_holder *holder, const struct heap_holder *whole)
{
    double held = fmax(holder->peak.weight, holder->live.weight) / whole->peak.weight;
    double made = fmax(holder->use.bytes.weight / whole->use.bytes.weight,
                       holder->use.blocks.weight / whole->use.blocks.weight);
    return fmax(fmax(held, made / 2), 0);
}

static void add_row(struct result *result, const struct query *query, const struct holder_row *row)
{
    const struct store *store = query->store;
    const struct heap_holder *holder = row->holder;
    const struct site *site = site_at(store, holder->site);
    result_row(result);
    result_number(result, "peak_bytes", holder->peak.weight);
    result_share(result, "peak_pct",
                 amount_share(holder->peak, query_heap_holders(query)->whole.peak));
    result_number(result, "live_bytes", holder->live.weight);
    result_number(result, "allocated_bytes", holder->use.bytes.weight);
    result_number(result, "allocations", round(holder->use.blocks.weight));
    double lifetime_ns = heap_use_lifetime_ns(&holder->use, 0.5);
    result_number(result, "lifetime_us", isinf(lifetime_ns) ? NAN : lifetime_ns);
    result_number(result, "growth_bytes_per_s",
                  row->growth ? round(row->growth->bytes_per_s) : NAN);
    result_text(result, "pattern", row->growth ? "grows" : row->churns ? "short-lived" : NULL);
    if (holder->use.blocks.weight > 0) {
        result_number(result, "least_bytes", (double)holder->use.least_size);
        result_number(result, "most_bytes", (double)holder->use.most_size);
    }
    result_text(result, "name", function_name(store, site->function));
    if (holder->above) {
        AUTO_FREE char *above = function_in_sentence(store, holder->above, 0);
        vector_last(&result->rows)->suffix = xformat("(under %s)", above);
    }
    site_cells(result, store, site);
}

void holder_table(struct result *result, const struct query *query,
                  const struct heap_findings *findings, size_t most_rows)
{
    static const struct column columns[] = {
        {"peak_bytes", "At peak", .type = COLUMN_BYTES},
        {"peak_pct", "Share", .type = COLUMN_SHARE},
        {"live_bytes", "At end", COLUMN_BYTES, .optional = 2},
        {"allocated_bytes", "Allocated", COLUMN_BYTES, .optional = 4},
        {"allocations", "Blocks", COLUMN_COUNT, .optional = 3},
        {"least_bytes", .type = COLUMN_BYTES},
        {"most_bytes", .type = COLUMN_BYTES},
        {"lifetime_us", .type = COLUMN_TIME},
        {"growth_bytes_per_s", .type = COLUMN_BYTES},
        {"pattern", "Pattern", .type = COLUMN_TEXT},
        {"name", "Function", .type = COLUMN_NAME},
    };
    result_columns(result, columns, LENGTH(columns));
    site_columns(result, "Line");

    const struct heap_holders *holders = query_heap_holders(query);
    AUTO(vector_free) struct VECTOR(struct holder_row) rows = {0};
    vector_reserve(&rows, holders->all.count);
    vector_for_each (holder, &holders->all)
        vector_push(&rows, (struct holder_row){holder, .importance =
                                                           importance_of(holder, &holders->whole)});
    vector_for_each (growth, &findings->growths)
        if (growth->holder)
            rows.items[growth->holder - holders->all.items].growth = growth;
    vector_for_each (churner, &findings->churners)
        rows.items[*churner - holders->all.items].churns = true;
    vector_sort(&rows, by_importance);
    vector_for_each (row, &rows) {
        bool matters = most_rows ? result->rows.count < most_rows &&
                                       (row->importance >= MINOR_BELOW || row->growth)
                                 : row->importance > 0;
        if (matters)
            add_row(result, query, row);
    }
}
