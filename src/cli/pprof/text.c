#include "cli/pprof/text.h"

#include "base/clock.h"
#include "table/print/terminal.h"

#include <inttypes.h>
#include <math.h>

struct text_row {
    const char *label;
    double flat, cumulative;
    double rank;
};

struct text_rows VECTOR(struct text_row);

uint64_t pprof_key(void *context, const struct store *store, const struct frame *frame)
{
    struct pprof_labels *labels = context;
    const struct site *site = site_at(store, frame->site);
    const char *file = text_at(store, site->file);
    bool is_marker = function_at(store, frame->function)->kind == FUNCTION_MARKER;
    enum pprof_grain grain = is_marker ? GRAIN_FUNCTIONS : labels->grain;
    AUTO(buffer_free) struct buffer label = {0};
    if (grain == GRAIN_FILES && *file)
        return text_intern(labels->labels, file);
    if (grain == GRAIN_FILES && function_module_name(store, frame->function))
        return text_intern(labels->labels, function_module_name(store, frame->function));
    if (grain == GRAIN_ADDRESSES)
        buffer_printf(&label, "%016" PRIx64 " ", location_at(store, frame->location)->address);
    buffer_printf(&label, "%s%s", function_name(store, frame->function),
                  frame->inlined ? " (inline)" : "");
    if (grain == GRAIN_LINES || grain == GRAIN_ADDRESSES)
        buffer_printf(&label, " %s:%u", *file ? file : "??", site->line);
    return text_intern(labels->labels, buffer_text(&label));
}

void pprof_histogram(const struct query *query, run_id first_base, bool of_base,
                     struct stack_histogram *histogram)
{
    const struct store *store = query->store;
    uint32_t frequency = run_at(store, 1)->frequency;
    double period = query->metric.unit != UNIT_NANOSECONDS ? 1
                    : frequency ? floor((double)SECOND / MICROSECOND / frequency) * MICROSECOND
                                : MILLISECOND;
    struct amount amount;
    table_for_each (sample, sample, store)
        if ((thread_run(store, sample->thread) >= first_base) == of_base &&
            query_weigh(query, &query->metric, sample, &amount))
            histogram_add(histogram, store, sample->stack,
                          amount_of(amount.weight / GREATER(period, 1), amount.count));
}

/* Returns the total. A label's id is its row's index. */
static double add_rows(const struct query *query, run_id first_base, bool of_base,
                       struct pprof_labels *labels, struct text_rows *rows)
{
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    AUTO(call_tree_free) struct call_tree tree = {0};
    double sign = of_base ? -1 : 1;
    pprof_histogram(query, first_base, of_base, &histogram);
    call_tree_build(&tree, query, &histogram, pprof_key, labels);
    vector_for_each (group, &tree.groups) {
        while (rows->count <= group->key)
            vector_push(rows, (struct text_row){.label = ""});
        struct text_row *row = &rows->items[group->key];
        row->label = text_at(labels->labels, (text_id)group->key);
        row->flat += sign * group->self.weight;
        row->cumulative += sign * group->total.weight;
    }
    return sign * histogram.total.weight;
}

static int compare_rows(const void *left, const void *right)
{
    const struct text_row *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : strcmp(a->label, b->label);
}

static double percent(double part, double total)
{
    return total ? 100 * part / total + 0.0 : 0;
}

/* pprof's first line counts what its filters drop too. */
static double total_without_filters(const struct query *query, run_id first_base)
{
    AUTO(query_close) struct query whole = {0};
    AUTO_ERROR struct error *error = query_open(&whole, query->profile, NULL);
    double total = 0;
    for (int of_base = 0; !error && of_base <= 1; of_base++) {
        AUTO(histogram_free) struct stack_histogram histogram = {0};
        pprof_histogram(&whole, first_base, of_base, &histogram);
        total += of_base ? -histogram.total.weight : histogram.total.weight;
    }
    return total;
}

void pprof_print_text(const struct query *query, const struct pprof_text_options *options,
                      FILE *stream)
{
    AUTO(auto_store) struct store *texts = store_new();
    AUTO(vector_free) struct text_rows rows = {0};
    struct pprof_labels labels = {options->grain, texts};
    double total = add_rows(query, options->first_base, false, &labels, &rows) +
                   add_rows(query, options->first_base, true, &labels, &rows);
    vector_for_each (row, &rows) {
        if (options->drop_negative) {
            total -= LESSER(row->flat, 0);
            row->flat = GREATER(row->flat, 0);
            row->cumulative = GREATER(row->cumulative, row->flat);
        }
        row->rank = options->cumulative ? row->cumulative : row->flat;
    }
    vector_sort(&rows, compare_rows);

    struct terminal terminal = {.stream = stream, .width = SIZE_MAX, .unicode = true};
    double running = 0;
    size_t printed = 0;
    fprintf(stream, "Total: %.0f samples\n",
            round(total_without_filters(query, options->first_base)) + 0.0);
    vector_for_each (row, &rows) {
        running += row->flat;
        if ((!round(row->flat) && !round(row->cumulative)) ||
            (options->limit && printed++ >= options->limit))
            continue;
        fprintf(stream, "%8.0f %5.1f%% %5.1f%% %8.0f %5.1f%% ", round(row->flat) + 0.0,
                percent(row->flat, total), percent(running, total), round(row->cumulative) + 0.0,
                percent(row->cumulative, total));
        terminal_write(&terminal, STYLE_PLAIN, row->label);
        fputc('\n', stream);
    }
}
