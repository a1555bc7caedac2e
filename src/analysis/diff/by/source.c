/* Lines and loops move when a file is edited. They are matched within their function: by their text
 * where the recordings hold it, and otherwise by their distance from the function's first line. */
#include "analysis/code/loops.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/series.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "store/tables/code/source_text.h"

#include <ctype.h>
#include <math.h>

/* Maps each recorded line's place to the key of its text without white space. */
static void index_source_lines(struct diff_series *series)
{
    const struct store *store = series->query->store;
    table_for_each (piece, source_text, store) {
        const char *file = text_at(store, source_file_at(store, piece->file)->path);
        AUTO(lines_free)
        struct lines lines =
            lines_over(text_at(store, piece->lines), text_size(store, piece->lines));
        for (char *text; (text = lines_next(&lines));) {
            char *end = text;
            for (const char *at = text; *at; at++)
                if (!isspace((unsigned char)*at))
                    *end++ = *at;
            *end = '\0';
            uint32_t line = piece->first_line + (uint32_t)lines.number - 1;
            map_insert(&series->line_texts, series_key(series, line, file))->value =
                series_key(series, 0, text);
        }
    }
}

/* The 1 keeps these apart from the keys of texts. */
static uint64_t key_within(const struct diff_series *series, uint64_t scope, uint64_t part)
{
    return string_map_intern(series->keys, NUMBERS_KEY(scope, part, 1));
}

struct diff_place {
    function_id function;
    const char *file;
    uint32_t line;
    /* 0 for a line and 1 for a loop. A loop within another on the same line adds its depth. */
    uint32_t kind;
};

static struct item *place_item(struct diff_series *series, struct diff_place place)
{
    const struct store *store = series->query->store;
    const char *name = series->function_names.items[place.function];
    uint64_t scope = series_key(series, place.kind, name);
    uint64_t where = series_key(series, place.line, place.file);
    struct item *item = series_item(series, key_within(series, scope, where));
    if (item->name)
        return item;
    const struct function *function = function_at(store, place.function);
    bool in_own_file = function->line && !strcmp(text_at(store, function->file), place.file);
    item->name = xstrdup(name);
    AUTO_FREE char *depth = place.kind > 1 ? xformat(" (depth %u)", place.kind - 1) : NULL;
    item->place = place.line
                      ? xformat("%s:%u%s", path_base(place.file), place.line, depth ? depth : "")
                      : NULL;
    item->module = function_module_name(store, place.function);
    item->position = place.line;
    uint64_t text = map_value(&series->line_texts, where);
    item->keys[0] = text ? key_within(series, scope, text) : 0;
    item->keys[1] = !place.line   ? scope
                    : in_own_file ? key_within(series, scope, place.line - function->line)
                                  : series_key(series, scope, item->place);
    item->keys[2] = place.kind ? scope : 0;
    return item;
}

static uint64_t key_of_line_item(void *context, const struct store *store,
                                 const struct frame *frame)
{
    struct diff_series *series = context;
    const struct site *site = site_at(store, frame->site);
    const struct item *item = place_item(
        series, (struct diff_place){site->function, text_at(store, site->file), site->line, 0});
    return (uint64_t)(item - series->items.items) + 1;
}

static struct error *gather_lines(struct diff_series *series)
{
    index_source_lines(series);
    series_add_frames(series, key_of_line_item);
    return NULL;
}

/* The copies that a compiler made of one loop, such as a vector loop and its tail, are one item. */
static struct error *gather_loops(struct diff_series *series)
{
    index_source_lines(series);
    AUTO(auto_code_index) struct code_index *index = code_index_new(series->query);
    for (size_t run = 0; run < series->runs; run++) {
        AUTO(loop_costs_free) struct loop_costs costs = {0};
        loops_of_histogram(index, &series->histograms.items[run], &costs);
        vector_for_each (cost, &costs.rows) {
            const struct loop_info *loop = loop_get(index, cost->loop);
            const struct loop_info *parent = loop->parent ? loop_get(index, loop->parent) : NULL;
            /* Loops on one line would count their time twice. */
            bool shares_line = parent && parent->line == loop->line;
            struct item *item = place_item(
                series, (struct diff_place){loop->function, loop->file ? loop->file : "",
                                            loop->line, shares_line ? 1 + loop->depth : 1});
            amount_add(&item->amounts[run], cost->self);
            item->total = fmax(item->total, 0) + cost->total.weight;
        }
    }
    vector_for_each (warning, code_index_warnings(index))
        vector_push(&series->warnings, xstrdup(*warning));
    return NULL;
}

const struct granularity granularity_line = {"line", gather_lines, .divides_whole = true};
const struct granularity granularity_loop = {"loop", gather_loops, .divides_whole = false};
