#include "analysis/code/block_counts.h"
#include "base/system/file.h"
#include "table/view.h"

#include <inttypes.h>
#include <math.h>

enum {
    ROWS_IN_TEXT = 25
};

static int compare_blocks(const void *left, const void *right)
{
    const struct block_row *a = left, *b = right;
    return a->self.weight != b->self.weight     ? COMPARE(b->self.weight, a->self.weight)
           : a->total.weight != b->total.weight ? COMPARE(b->total.weight, a->total.weight)
                                                : COMPARE(a->address, b->address);
}

static void add_row(const struct query *query, const struct code_index *index,
                    const struct block_row *block, struct amount whole, struct result *result)
{
    AUTO_FREE char *address = xformat("0x%" PRIx64, block->address);
    result_row(result);
    result_number(result, "self_pct", amount_share(block->self, whole).percent);
    result_number(result, "self", block->self.weight);
    if (query->metric.quality == QUALITY_SAMPLED)
        result_number(result, "total", block->total.weight);
    result_number(result, "entries", block->runs);
    result_number(result, "length", block->length);
    result_number(result, "instructions", block->runs * block->length);
    result_number(result, "loop_depth", block->loop ? loop_get(index, block->loop)->depth : 0);
    result_text(result, "address", address);
    result_text(result, "function", function_name(query->store, block->function));
    result_text(result, "module", function_module_name(query->store, block->function));
    if (block->file && block->line) {
        AUTO_FREE char *place = xformat("%s:%u", path_base(block->file), block->line);
        result_text(result, "_at", place);
        result_text(result, "file", block->file);
        result_number(result, "line", block->line);
    }
}

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"self_pct", "Self %", .type = COLUMN_PERCENT},
        {"self", "Self", .type = COLUMN_AMOUNT},
        {"total", "Total", COLUMN_AMOUNT, .optional = 3},
        {"entries", "Entries", .type = COLUMN_COUNT},
        {"length", "Length", COLUMN_COUNT, .optional = 1},
        {"instructions", .type = COLUMN_COUNT},
        {"loop_depth", "Depth", COLUMN_ID, .optional = 4},
        {"address", "Address", .type = COLUMN_TEXT},
        {"_at", "Starts at", COLUMN_PATH, .optional = 2},
        {"function", "Function", .type = COLUMN_NAME},
        {"file", .type = COLUMN_PATH},
        {"line", .type = COLUMN_ID},
        {"module", .type = COLUMN_PATH},
    };
    AUTO(auto_code_index) struct code_index *index = code_index_new(query);
    AUTO(vector_free) struct block_rows blocks = {0};
    query_blocks(index, &query->metric, &blocks);
    vector_sort(&blocks, compare_blocks);
    struct amount whole = known_sums(index, &query->metric)->whole;
    result_columns(result, columns, LENGTH(columns));
    vector_for_each (block, &blocks)
        add_row(query, index, block, whole, result);
    view_title(result, "Basic blocks", &query->metric, whole);
    result->text_limit = ROWS_IN_TEXT;
    if (!counts_available(index))
        result_note(result, "For how often each block ran, use: dwell count --select blocks");
    else if (query_is_narrowed(query))
        result_note(result, "Entries are those of whole runs.");
    vector_for_each (warning, code_index_warnings(index))
        result_warn(result, "%s", *warning);
    return NULL;
}

const struct view view_blocks = {
    .name = "blocks",
    .summary = "Basic blocks, and how often each ran",
    .needs = NEEDS_SUMS,
    .build = build,
};
