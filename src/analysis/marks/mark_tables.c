#include "analysis/marks/mark_tables.h"

#include "analysis/waits/wait_table.h"
#include "base/clock.h"
#include "query/numbers.h"
#include "store/tables/marks/marked_counter.h"

#include <math.h>

enum {
    NAMES_IN_TEXT = 30,
    SLOWEST_IN_TEXT = 5,
    MOST_SLOWEST = 100,
    EXTRA_IN_TEXT = 8,
};

struct series_sum {
    struct mark_series series;
    double total_ns, self_ns, span_ns, runs;
};

/* Its span runs from the first begin to the last, in each run. */
static struct series_sum add_up(const struct store *store, struct mark_series series)
{
    struct series_sum sum = {.series = series};
    AUTO(map_free) struct map firsts = {0}, lasts = {0};
    for (const struct mark *mark = series.items; mark < series.items + series.count; mark++) {
        run_id run = thread_run(store, mark->thread);
        if (!map_find(&firsts, run) || mark->start_ns < map_value(&firsts, run))
            map_insert(&firsts, run)->value = mark->start_ns;
        struct map_entry *last = map_insert(&lasts, run);
        last->value = GREATER(last->value, mark->start_ns);
        sum.total_ns += (double)mark->length_ns;
        sum.self_ns += (double)mark->self_ns;
    }
    map_for_each (last, &lasts)
        sum.span_ns += (double)(last->value - map_value(&firsts, last->key));
    sum.runs = (double)lasts.count;
    return sum;
}

static int compare_sums(const void *left, const void *right)
{
    const struct series_sum *a = left, *b = right;
    return COMPARE(b->total_ns, a->total_ns);
}

void mark_table(struct result *result, const struct store *store, enum mark_type type,
                const struct marks *marks)
{
    const struct column columns[] = {
        {"count", "Count", .type = COLUMN_COUNT},
        {"per_second", "Per second", .type = COLUMN_REAL, .optional = 1},
        {"total_us", "Total", .type = COLUMN_TIME},
        {"self_us", "Self", .type = COLUMN_TIME, .optional = 2},
        {"mean_us", .type = COLUMN_TIME},
        {"min_us", .type = COLUMN_TIME},
        {"p50_us", "Median", .type = COLUMN_TIME},
        {"p90_us", "90%", .type = COLUMN_TIME, .optional = 3},
        {"p95_us", .type = COLUMN_TIME},
        {"p99_us", "99%", .type = COLUMN_TIME},
        {"max_us", "Longest", .type = COLUMN_TIME},
        {"name", type == MARK_FRAME ? "Frame" : "Task", .type = COLUMN_NAME},
    };
    static const struct {
        const char *key;
        double percent;
    } percentiles[] = {{"min_us", 0},  {"p50_us", 50}, {"p90_us", 90},
                       {"p95_us", 95}, {"p99_us", 99}, {"max_us", 100}};
    AUTO(vector_free) struct VECTOR(struct series_sum) sums = {0};
    for (struct mark_series series = {0}; marks_next_series(marks, &series);)
        vector_push(&sums, add_up(store, series));
    vector_sort(&sums, compare_sums);

    result_columns(result, columns, LENGTH(columns));
    vector_for_each (sum, &sums) {
        double count = (double)sum->series.count;
        result_row(result);
        result_number(result, "count", count);
        result_number(result, "per_second",
                      sum->span_ns > 0 ? (count - sum->runs) * SECOND / sum->span_ns : NAN);
        result_number(result, "total_us", sum->total_ns);
        result_number(result, "self_us", type == MARK_TASK ? sum->self_ns : NAN);
        result_number(result, "mean_us", sum->total_ns / count);
        for (size_t i = 0; i < LENGTH(percentiles); i++)
            result_number(result, percentiles[i].key,
                          (double)mark_series_percentile(sum->series, percentiles[i].percent));
        result_text(result, "name", text_at(store, sum->series.items->name));
    }
}

char *extra_work_describe(const struct store *store, const struct extra_work *work)
{
    AUTO_FREE char *wait = wait_describe(work->wait, text_at(store, work->object));
    const char *doing = work->wait == WAIT_NONE    ? ""
                        : work->wait == WAIT_SLEEP ? ", asleep"
                                                   : ", waiting for ";
    bool says_all = work->wait == WAIT_NONE || work->wait == WAIT_SLEEP;
    return xformat("%s%s%s%s", function_name(store, work->function),
                   work->elsewhere ? " on another thread" : "", doing, says_all ? "" : wait);
}

static void add_extra(struct result *result, const struct store *store, const char *word,
                      const struct slow_marks *slow)
{
    static const struct column columns[] = {
        {"extra_us", "Extra", .type = COLUMN_TIME},
        {"slow_us", "Slow", .type = COLUMN_TIME},
        {"median_us", "Median", .type = COLUMN_TIME},
        {"_what", "In", .type = COLUMN_NAME},
        {"name", .type = COLUMN_TEXT},
        {"kind", .type = COLUMN_TEXT},
        {"object", .type = COLUMN_TEXT},
        {"other_thread", .type = COLUMN_FLAG},
    };
    struct result *section = result_section(result, "extra", NULL);
    const char *name = text_at(store, slow->slow.items->name);
    AUTO_FREE char *which =
        slow->slow.count == 1
            ? xformat("slowest '%s' %s (%s)", name, word, number_time(slow->slow_ns).text)
            : xformat("%zu slowest '%s' %ss (%s each)", slow->slow.count, name, word,
                      number_time(slow->slow_ns).text);
    result_title(section, "What the %s did beyond the median ones (%s)", which,
                 number_time(slow->median_ns).text);
    result_columns(section, columns, LENGTH(columns));
    section->text_limit = EXTRA_IN_TEXT;
    vector_for_each (work, &slow->extra) {
        AUTO_FREE char *what = extra_work_describe(store, work);
        result_row(section);
        result_number(section, "extra_us", work->slow_ns - work->median_ns);
        result_number(section, "slow_us", work->slow_ns);
        result_number(section, "median_us", work->median_ns);
        result_text(section, "_what", what);
        result_text(section, "name", function_name(store, work->function));
        result_text(section, "kind", work->wait ? wait_kind_name(work->wait) : METRIC_CPU);
        result_text(section, "object", text_at(store, work->object));
        result_number(section, "other_thread", work->elsewhere);
    }
    if (!slow->extra.count)
        result_note(section, "They hold too few samples to tell. Record for longer, or raise -F.");
}

static void add_slowest(struct result *result, const struct store *store, const char *word,
                        struct mark_series slow)
{
    static const struct column columns[] = {
        {"number", "Number", .type = COLUMN_ID},
        {"length_us", "Length", .type = COLUMN_TIME},
        {"start_us", "Began at", .type = COLUMN_TIME},
        {"tid", "Thread", .type = COLUMN_ID},
        {"name", .type = COLUMN_TEXT},
    };
    struct result *section = result_section(result, "slowest", NULL);
    result_title(section, "The slowest of them; --%s NAME:NUMBER narrows any view to one", word);
    result_columns(section, columns, LENGTH(columns));
    section->text_limit = SLOWEST_IN_TEXT;
    for (size_t i = 0; i < LESSER(slow.count, MOST_SLOWEST); i++) {
        const struct mark *mark = &slow.items[slow.count - 1 - i];
        result_row(section);
        result_number(section, "number", mark->number);
        result_number(section, "length_us", (double)mark->length_ns);
        result_number(section, "start_us", (double)mark->start_ns);
        result_number(section, "tid", thread_at(store, mark->thread)->tid);
        result_text(section, "name", text_at(store, mark->name));
    }
}

struct counter_sum {
    const struct marked_counter *last;
    double count, sum, least, most;
};

static void add_counters(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"count", "Reports", .type = COLUMN_COUNT}, {"min", "Least", .type = COLUMN_REAL},
        {"mean", "Mean", .type = COLUMN_REAL},      {"max", "Most", .type = COLUMN_REAL},
        {"last", "Last", .type = COLUMN_REAL},      {"name", "Counter", .type = COLUMN_NAME},
    };
    AUTO(map_free) struct map index = {0};
    AUTO(vector_free) struct VECTOR(struct counter_sum) sums = {0};
    vector_reserve(&sums, 1);
    table_for_each (row, marked_counter, query->store) {
        if (!row->thread || !query_keeps_time(query, row->thread, row->time_ns))
            continue;
        struct map_entry *entry = map_insert(&index, row->name);
        if (!entry->value) {
            vector_push(&sums, (struct counter_sum){row, 0, 0, row->value, row->value});
            entry->value = sums.count;
        }
        struct counter_sum *sum = &sums.items[entry->value - 1];
        *sum = (struct counter_sum){row->time_ns >= sum->last->time_ns ? row : sum->last,
                                    sum->count + 1, sum->sum + row->value,
                                    fmin(sum->least, row->value), fmax(sum->most, row->value)};
    }
    if (!sums.count)
        return;
    struct result *section = result_section(result, "counters", "Values that the program reported");
    result_columns(section, columns, LENGTH(columns));
    vector_for_each (sum, &sums) {
        result_row(section);
        result_number(section, "count", sum->count);
        result_number(section, "min", sum->least);
        result_number(section, "mean", sum->sum / sum->count);
        result_number(section, "max", sum->most);
        result_number(section, "last", sum->last->value);
        result_text(section, "name", text_at(query->store, sum->last->name));
    }
}

/* --slowest says which are compared, so it must not take the median ones away. */
static struct error *add_comparison(const struct query *query, enum mark_type type,
                                    struct marks *marks, struct result *result)
{
    struct query_options options = query->options;
    options.slowest = 0;
    AUTO(query_close) struct query wider = {0};
    TRY(query_open(&wider, query->profile, &options));
    if (query->options.slowest > 0) {
        marks->count = 0;
        marks_select(&wider, type, marks);
    }
    AUTO(slow_marks_free) struct slow_marks slow = {0};
    query_slow_marks(&wider, type, marks_main_series(query->store, marks), query->options.slowest,
                     &slow);
    if (slow.slow.count) {
        add_extra(result, query->store, mark_type_name(type), &slow);
        add_slowest(result, query->store, mark_type_name(type), slow.slow);
    }
    return NULL;
}

struct error *mark_view(const struct query *query, enum mark_type type, struct result *result)
{
    AUTO(vector_free) struct marks marks = {0};
    marks_select(query, type, &marks);
    mark_table(result, query->store, type, &marks);
    result->text_limit = NAMES_IN_TEXT;
    if (marks.count)
        result_title(result, "%s, by their total time", type == MARK_FRAME ? "Frames" : "Tasks");
    else
        result_title(result, "No %ss: a program marks them with dwell.h or ITT",
                     mark_type_name(type));
    TRY(add_comparison(query, type, &marks, result));
    add_counters(query, result);
    return NULL;
}
