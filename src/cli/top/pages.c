#include "cli/top/pages.h"

#include "analysis/causes/explanation.h"
#include "analysis/code/listing/listing.h"
#include "analysis/critical/metric.h"
#include "base/clock.h"
#include "base/text/lines.h"
#include "query/heap/history.h"
#include "query/heap/metrics.h"
#include "query/numbers.h"
#include "query/overview.h"
#include "query/resident/sizes.h"
#include "query/select/function_choice.h"
#include "report/views.h"
#include "store/profile/commands.h"
#include "table/print/printers.h"

#include <math.h>

enum {
    MOST_ROWS = 500,
    LOG_FUNCTIONS = 10,
    LOG_OTHER_ROWS = 3,
    SHORTEST_COMMAND = 16,
    LONGEST_COMMAND = 60,
    OUTPUT_SHOWN = 64 << 10,
};

struct panel {
    const char *view;
    struct sheet_table table;
};

static const struct panel panels[] = {
    [TOP_OVERVIEW] = {"functions",
                      {SUBJECT_FUNCTION, .columns = " self self_pct total_pct name module "}},
    [TOP_FUNCTIONS] = {"functions", {.subject = SUBJECT_FUNCTION}},
    [TOP_WAITS] = {"waits", {SUBJECT_FUNCTION, .metric = METRIC_WAIT}},
    [TOP_THREADS] = {"threads",
                     {SUBJECT_THREAD,
                      .columns = " total total_pct cpu_us runnable_us blocked_us "
                                 "pid tid label hottest ",
                      .favourite = "hottest"}},
    [TOP_PROCESSES] = {"processes",
                       {SUBJECT_PROCESS,
                        .columns = " total total_pct cpu_us runnable_us pid "
                                   "threads label hottest ",
                        .favourite = "hottest"}},
    [TOP_STALLS] = {"stalls", {SUBJECT_FUNCTION, .metric = METRIC_WALL}},
    [TOP_MEMORY] = {"heap", {SUBJECT_FUNCTION, .metric = METRIC_PEAK}},
    [TOP_CALLERS] = {"callers", {.subject = SUBJECT_FUNCTION}},
    [TOP_CALLEES] = {"tree", {.subject = SUBJECT_FUNCTION}},
};

static void add_resident_fact(struct buffer *facts, const struct query *query)
{
    AUTO(vector_free) struct resident_points points = {0};
    query_resident_sizes(query, 1, 0, &points);
    if (points.count && vector_last(&points)->bytes)
        buffer_printf(facts, " · %s", number_bytes((double)vector_last(&points)->bytes).text);
}

void page_add_heading(struct sheet *sheet, const struct profile *window)
{
    AUTO(query_close) struct query query = {0};
    AUTO_ERROR struct error *error = query_open(&query, window, NULL);
    if (error) {
        sheet_blank(sheet);
        return;
    }
    AUTO(overview_free) struct overview overview = {0};
    query_overview(&query, &overview);
    const struct run *run = overview.first_run;
    char clock[16] = "";
    time_t end = (time_t)((run->started_unix_ns + run->wall_ns) / SECOND);
    strftime(clock, sizeof clock, "%T", localtime_r(&end, &(struct tm){0}));

    AUTO(buffer_free) struct buffer facts = {0};
    buffer_printf(&facts, "  %s to %s · CPU %.0f%%", number_time((double)run->wall_ns).text, clock,
                  overview.cpu_ns > 0 ? 100 * overview.cpu_ns / overview.wall_ns : 0);
    add_resident_fact(&facts, &query);
    buffer_printf(&facts, " · %s", number_of((double)overview.samples, "sample", "samples").text);
    if (!strcmp(text_at(window->store, run->source), "ptrace"))
        buffer_append_text(&facts, " by ptrace");
    size_t used = text_width(buffer_text(&facts));
    size_t room = GREATER(sheet->terminal.width, used + SHORTEST_COMMAND) - used;
    AUTO_FREE char *command =
        text_fit(text_at(window->store, run->command), LESSER(room, LONGEST_COMMAND));
    terminal_write(&sheet->terminal, STYLE_BOLD, command);
    terminal_write(&sheet->terminal, STYLE_PLAIN, buffer_text(&facts));
    sheet_take(sheet);
}

/* The heading has the number of samples, and the advice that goes with it is for `dwell record`. */
static void add_warnings(struct sheet *sheet, const struct result *result)
{
    vector_for_each (warning, &result->warnings)
        if (!text_starts_with(*warning, "Too few samples"))
            terminal_paragraph(&sheet->terminal, STYLE_YELLOW, "Warning: ", *warning);
    sheet_take(sheet);
}

/* The first sentence always. Then findings come before advice, which follows the first. */
static void add_verdict(struct sheet *sheet, const struct strings *leads, size_t room)
{
    size_t top = sheet->lines.count, used = 0;
    AUTO_FREE bool *is_shown = xcalloc(leads->count + 1, sizeof *is_shown);
    for (size_t turn = 0; turn < leads->count; turn++) {
        size_t i = (leads->count - turn) % leads->count;
        sheet_paragraph(sheet, STYLE_PLAIN, leads->items[i]);
        is_shown[i] = !i || used + sheet->lines.count - top <= room;
        used += is_shown[i] ? sheet->lines.count - top : 0;
        sheet_cut(sheet, top);
    }
    for (size_t i = 0; i < leads->count; i++)
        if (is_shown[i])
            sheet_paragraph(sheet, i ? STYLE_PLAIN : STYLE_BOLD, leads->items[i]);
    if (used > room)
        sheet_cut(sheet, top + room);
}

static void add_panel(struct sheet *sheet, struct result *result, enum top_page page, size_t rows)
{
    if (!rows || !result->rows.count)
        return;
    sheet_blank(sheet);
    sheet_add_table(sheet, result, &panels[page].table, rows);
}

static size_t panel_height(const struct result *result, size_t rows)
{
    return rows && result->rows.count ? 2 + LESSER(rows, result->rows.count) : 0;
}

/* A query remembers what a view worked out, so each has its own, as it would in `dwell report`.
 * Only the functions are sorted and searched. */
static struct error *build_unshaped(const char *view, const struct query *like,
                                    struct result *result)
{
    struct query_options options = like->options;
    options.sort = options.search = NULL;
    AUTO(query_close) struct query query = {0};
    TRY(query_open_any(&query, like->profile, &options));
    return view_build(view, &query, result);
}

static struct error *add_overview(struct sheet *sheet, const struct query *query, size_t height)
{
    AUTO(result_free) struct result summary = {0}, functions = {0}, waits = {0}, threads = {0};
    TRY(view_build("functions", query, &functions));
    TRY(build_unshaped("summary", query, &summary));
    TRY(build_unshaped("threads", query, &threads));
    if (query_find_metric(query, METRIC_WAIT, &(struct query_metric){0}))
        TRY(build_unshaped("waits", query, &waits));

    size_t top = sheet->lines.count;
    add_warnings(sheet, &functions);
    size_t warning_height = LESSER(sheet->lines.count - top, height / 8);
    sheet_cut(sheet, top);

    /* It keeps its height, so that the tables stay where they are. */
    size_t verdict_height = height ? LESSER(GREATER(height / 5, 1), 8) : SIZE_MAX;
    add_verdict(sheet, &summary.leads, verdict_height);
    while (height && sheet->lines.count < top + verdict_height)
        sheet_blank(sheet);
    size_t rows = !height ? LOG_OTHER_ROWS : height < 16 ? 0 : height / 8;
    size_t others = verdict_height + panel_height(&waits, rows) + panel_height(&threads, rows) +
                    warning_height + 2;
    add_panel(sheet, &functions, TOP_OVERVIEW,
              height                     ? GREATER(height, others + 1) - others
              : query->options.limit > 0 ? (size_t)query->options.limit
                                         : LOG_FUNCTIONS);
    add_panel(sheet, &waits, TOP_WAITS, rows);
    add_panel(sheet, &threads, TOP_THREADS, rows);
    add_warnings(sheet, &functions);
    if (height)
        sheet_cut(sheet, top + height);
    return NULL;
}

static struct error *add_view(struct sheet *sheet, enum top_page page, const struct query *query)
{
    AUTO(result_free) struct result result = {0};
    TRY(view_build(panels[page].view, query, &result));
    vector_for_each (lead, &result.leads)
        sheet_paragraph(sheet, STYLE_PLAIN, *lead);
    if (result.title)
        sheet_paragraph(sheet, STYLE_BOLD, result.title);
    sheet_add_table(sheet, &result, &panels[page].table, MOST_ROWS);
    sheet_blank(sheet);
    vector_for_each (note, &result.notes)
        if (!strstr(*note, "--limit"))
            sheet_paragraph(sheet, STYLE_FAINT, *note);
    add_warnings(sheet, &result);
    return NULL;
}

struct size_change {
    const struct resident_size *first, *last;
};

static void list_resident_sizes(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"bytes", "Resident", .type = COLUMN_BYTES},
        {"change", "Change", .type = COLUMN_TEXT},
        {"anonymous_bytes", "Anonymous", COLUMN_BYTES, .optional = 1},
        {"swapped_bytes", "Swapped", COLUMN_BYTES, .optional = 2},
        {"pid", "PID", .type = COLUMN_ID},
        {"name", "Process", .type = COLUMN_TEXT},
    };
    const struct store *store = query->store;
    AUTO_FREE struct size_change *sizes = xcalloc(process_end(store), sizeof *sizes);
    table_for_each (row, resident_size, store) {
        struct size_change *own = &sizes[row->process];
        own->first = own->first && own->first->time_ns <= row->time_ns ? own->first : row;
        own->last = own->last && own->last->time_ns > row->time_ns ? own->last : row;
    }
    result_columns(result, columns, LENGTH(columns));
    for (process_id id = 1; id < process_end(store); id++) {
        const struct resident_size *last = sizes[id].last;
        uint64_t end_ns = process_at(store, id)->end_ns;
        if (!last || !query_process_threads(query)[id] ||
            (end_ns && end_ns < run_at(store, 1)->wall_ns))
            continue;
        double change = (double)last->bytes - (double)sizes[id].first->bytes;
        AUTO_FREE char *change_text =
            xformat("%c%s", change < 0 ? '-' : '+', number_bytes(fabs(change)).text);
        result_row(result);
        result_number(result, "bytes", (double)last->bytes);
        result_text(result, "change", change != 0 ? change_text : NULL);
        result_number(result, "anonymous_bytes", (double)last->anonymous_bytes);
        result_number(result, "swapped_bytes",
                      last->swapped_bytes ? (double)last->swapped_bytes : NAN);
        result_number(result, "pid", process_at(store, id)->pid);
        result_text(result, "name", process_label(store, id));
    }
}

static struct error *add_memory(struct sheet *sheet, const struct query *query, size_t height)
{
    AUTO(result_free) struct result sizes = {0};
    list_resident_sizes(query, &sizes);
    TRY(result_sort(&sizes, "bytes"));
    bool has_heap = store_has_heap(query->store);
    sheet_paragraph(sheet, STYLE_BOLD,
                    sizes.rows.count ? "Resident sizes, and their change in these seconds"
                                     : "No resident size was read in these seconds.");
    sheet_add_table(sheet, &sizes, &(struct sheet_table){.subject = SUBJECT_PROCESS},
                    has_heap ? GREATER(height / 4, 1) : MOST_ROWS);
    sheet_blank(sheet);
    if (has_heap)
        return add_view(sheet, TOP_MEMORY, query);
    sheet_paragraph(sheet, STYLE_FAINT, "To see who allocates: dwell top --heap -- PROGRAM");
    return NULL;
}

static struct error *add_body(struct sheet *sheet, enum top_page page, const struct query *query,
                              size_t height)
{
    const char *function = query->options.from;
    /* A name that is not there would be taken for a pattern, and find other functions. */
    AUTO_FREE bool *chosen = xcalloc(function_end(query->store), sizeof *chosen);
    if (function && !choose_functions_named(query->store, function, chosen))
        return error_new("%s was not seen in these seconds", function);
    const struct print_options print = {.color = sheet->terminal.color ? "always" : "never",
                                        .width = (long)sheet->terminal.width};
    /* The window has no source in it. It is of the user's own making, so any folder may be read. */
    const struct listing_options listing = {.search = {(const char *[]){"/"}, .map_count = 1}};
    AUTO(result_free) struct result why = {0};
    switch (page) {
    case TOP_OVERVIEW:
        return add_overview(sheet, query, height);
    case TOP_MEMORY:
        return add_memory(sheet, query, height);
    case TOP_WHY:
        TRY(explanation_result(query, &(struct remarks){0}, &why));
        return result_print(&why, &print, sheet->terminal.stream);
    case TOP_SOURCE:
        return listing_print(query, function, &listing, &print, sheet->terminal.stream);
    default:
        return add_view(sheet, page, query);
    }
}

void page_add(struct sheet *sheet, enum top_page page, const struct profile *window,
              const struct query_options *options, size_t height)
{
    AUTO(query_close) struct query query = {0};
    AUTO_ERROR struct error *error = query_open_any(&query, window, options);
    if (!error)
        error = add_body(sheet, page, &query, height);
    sheet_take(sheet);
    if (error)
        terminal_paragraph(&sheet->terminal, STYLE_YELLOW, "Nothing to show: ", error->message);
    sheet_take(sheet);
}

/* Returns the last byte of the control sequence that starts at `at`. */
static const char *skip_control_sequence(const char *at, const char *end)
{
    for (at += 2; at + 1 < end && *at >= ' ' && *at < '@';)
        at++;
    return at;
}

void page_add_output(struct sheet *sheet, const char *output, size_t size)
{
    AUTO(buffer_free) struct buffer line = {0};
    const char *end = output + size;
    for (const char *at = end - LESSER(size, OUTPUT_SHOWN); at < end; at++) {
        if (*at == '\033' && at + 2 < end && at[1] == '[') {
            at = skip_control_sequence(at, end);
        } else if (*at == '\n') {
            sheet_paragraph(sheet, STYLE_PLAIN, buffer_text(&line));
            line.size = 0;
        } else if (*at == '\r') {
            line.size = at + 1 < end && at[1] != '\n' ? 0 : line.size;
        } else {
            buffer_append_byte(&line, *at && *at != '\t' ? (uint8_t)*at : ' ');
        }
    }
    if (line.size)
        sheet_paragraph(sheet, STYLE_PLAIN, buffer_text(&line));
}
