#include "analysis/threads/concurrency.h"
#include "analysis/threads/elapsed_table.h"
#include "query/numbers.h"
#include "table/view.h"

enum {
    FUNCTIONS_IN_TEXT = 10
};

static struct error *build(const struct query *query, struct result *result)
{
    static const struct column columns[] = {
        {"threads", "Threads", .type = COLUMN_ID},
        {"elapsed_us", "Elapsed", .type = COLUMN_TIME},
        {"elapsed_pct", "Share", .type = COLUMN_PERCENT, .bar = true},
        {"_meaning", " ", .type = COLUMN_TEXT},
    };
    AUTO(timeline_free) struct timeline timeline = {0};
    AUTO(concurrency_free) struct concurrency concurrency = {0};
    timeline_build_selected(&timeline, query);
    query_concurrency(query, &timeline, &concurrency);
    if (!concurrency.time_at.count)
        return error_new(timeline.steps.count ? "no selected thread lived in the selected time"
                                              : "this profile does not say when its threads ran");

    result_columns(result, columns, LENGTH(columns));
    for (size_t threads = 0; threads < GREATER(concurrency.time_at.count, concurrency.cores + 1U);
         threads++) {
        double time_ns =
            threads < concurrency.time_at.count ? concurrency.time_at.items[threads] : 0;
        bool fills = threads && threads == concurrency.cores;
        result_row(result)->minor = time_ns <= 0 && threads > 1 && !fills;
        result_number(result, "threads", (double)threads);
        result_number(result, "elapsed_us", time_ns);
        result_number(result, "elapsed_pct", 100 * time_ns / concurrency.elapsed_ns);
        result_text(result, "_meaning",
                    fills          ? "all cores"
                    : threads == 1 ? "serial"
                    : threads      ? ""
                                   : "stalled");
    }
    AUTO_FREE char *cores = xformat(" on %u cores", concurrency.cores);
    result_title(result, "Threads at work at once: %.2f on average%s, over %s", concurrency.mean,
                 concurrency.cores > 1 ? cores : "", number_time(concurrency.elapsed_ns).text);
    result_summary(result, "mean_threads", json_of_number(concurrency.mean));
    result_summary(result, "serial_pct", json_of_number(100 * concurrency.serial_share));
    result_summary(result, "cores",
                   concurrency.cores ? json_integer(concurrency.cores) : json_null());

    struct result *functions = result_section(result, "functions", NULL);
    elapsed_table(query, query_timeline(query, false), functions);
    functions->text_limit = FUNCTIONS_IN_TEXT;
    return NULL;
}

const struct view view_concurrency = {
    .name = "concurrency",
    .summary = "How many threads worked at once",
    .build = build,
};
