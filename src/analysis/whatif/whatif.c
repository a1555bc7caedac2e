#include "analysis/whatif/whatif.h"

#include "analysis/whatif/edit.h"
#include "query/numbers.h"
#include "query/origin.h"
#include "query/overview.h"
#include "query/select/function_choice.h"
#include "table/view.h"

#include <math.h>

enum {
    MOST_NAMES = 3
};

/* The matching functions, and the stacks that any of them is on. */
struct matched_code {
    bool *functions, *stacks;
};

static void matched_code_free(struct matched_code *code)
{
    free(code->functions);
    free(code->stacks);
}

static struct error *match_code(const struct store *store, const char *regex,
                                struct matched_code *code)
{
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, regex);
    code->functions = xcalloc(function_end(store), sizeof(bool));
    code->stacks = xcalloc(stack_end(store), sizeof(bool));
    if (!choose_functions_matching(store, &pattern, code->functions)) {
        TRY(pattern_fault(&pattern, "whatif"));
        return error_new("no function matches '%s'; 'dwell report --metric wall' lists them",
                         regex);
    }
    AUTO_FREE bool *sites = xcalloc(site_end(store), sizeof *sites);
    for (site_id id = 1; id < site_end(store); id++)
        sites[id] =
            sites[site_at(store, id)->inlined_at] || code->functions[site_at(store, id)->function];
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        code->stacks[id] =
            code->stacks[stack->caller] || sites[location_at(store, stack->location)->site];
    }
    return NULL;
}

/* "parse", or "parse, parse_line, parse_word and 2 more". The caller frees it. */
static char *list_names(const struct store *store, const bool *functions)
{
    struct buffer list = {0};
    const char *listed[MOST_NAMES];
    size_t count = 0;
    /* Twice through the functions, for the program's own first. */
    for (size_t turn = 0; turn < 2 * (size_t)function_end(store); turn++) {
        function_id id = (function_id)(turn % function_end(store));
        bool is_new =
            functions[id] && (function_origin(store, id) == ORIGIN_PROGRAM) == (turn == id);
        for (size_t i = 0; is_new && i < LESSER(count, MOST_NAMES); i++)
            is_new = strcmp(listed[i], function_name(store, id)) != 0;
        if (is_new && count < MOST_NAMES) {
            listed[count] = function_name(store, id);
            buffer_printf(&list, "%s%s", count ? ", " : "", listed[count]);
        }
        count += is_new;
    }
    if (count > MOST_NAMES)
        buffer_printf(&list, " and %zu more", count - MOST_NAMES);
    return buffer_take_text(&list);
}

static double waiting_for_threads(const struct query *query, const struct schedule *schedule,
                                  const bool *stacks)
{
    double sum = 0;
    for (thread_id id = 1; id < schedule->graph->thread_count; id++)
        vector_for_each (wait, &schedule->graph->threads[id].waits)
            if (wait->edge.waker && stacks[wait->stack] && query_keeps_thread(query, id) &&
                !map_value(&schedule->graph->lock_of_wait, wait->stack))
                sum += (double)wait->waited_ns;
    return sum;
}

static void add_row(struct result *result, double percent, double wall_ns,
                    struct predicted_share saving)
{
    result_row(result);
    result_number(result, "cut_pct", percent);
    result_number(result, "wall_us", wall_ns * (1 - saving.likely));
    result_number(result, "wall_us_low", wall_ns * (1 - saving.high));
    result_number(result, "wall_us_high", wall_ns * (1 - saving.low));
    result_share(result, "saves_pct",
                 (struct share){100 * saving.likely, 100 * saving.low, 100 * saving.high});
}

/* Where there is no graph, only a program that does one thing at a time can be predicted. */
static struct error *serial_share(const struct query *query, const struct overview *overview,
                                  const bool *stacks, struct predicted_share *share)
{
    if (isnan(overview->wall_ns))
        return error_new("this profile does not say how long the run took; record it with 'dwell "
                         "record'");
    if (overview->threads > overview->runs || overview->first_run->has_rank)
        return error_new("this profile does not say when its threads waited for each other; record "
                         "it with 'dwell record', without --no-waits");
    const struct query_metric wall = {
        METRIC_WALL,
        .stored = {metric_find(query->store, METRIC_CPU), metric_find(query->store, METRIC_WAIT)}};
    if (!wall.stored[0])
        return error_new("this profile has no sampled times; record it with 'dwell record'");
    struct amount part = {0}, whole = {0}, amount;
    table_for_each (sample, sample, query->store)
        if (query_weigh(query, &wall, sample, &amount)) {
            amount_add(&whole, amount);
            amount_add(&part, stacks[sample->stack] ? amount : (struct amount){0});
        }
    struct share of_samples = amount_share(part, whole);
    double sampled = fmin(whole.weight / overview->wall_ns, 1);
    /* Any of the time that was not recorded may be in the function's waits. */
    *share = (struct predicted_share){
        sampled * fmax(of_samples.percent, 0) / 100, sampled * fmax(of_samples.low, 0) / 100,
        sampled * fmin(of_samples.high, 100) / 100 + (wall.stored[1] ? 0 : 1 - sampled)};
    return NULL;
}

static void add_words(struct result *result, const struct query *query, const struct edit *edit,
                      double saving_of_all)
{
    double own_ns = edit->running_ns + edit->outside_ns + edit->lock_ns;
    double others_ns = waiting_for_threads(query, edit->schedule, edit->stacks);
    result_note(result, "In the recording they take %s, and run for %.0f%% of that.",
                number_time(own_ns).text, 100 * edit->running_ns / fmax(own_ns, 1));
    if (others_ns > own_ns / 10)
        result_note(result,
                    "They spend %s more waiting for the program's other threads. That is not cut: "
                    "it lasts as long as those take.",
                    number_time(others_ns).text);
    if (saving_of_all < 0.4 * fmin(own_ns / edit->schedule->elapsed_ns, 1) - 0.02)
        result_note(result, "Other work goes on beside them and sets the pace. 'dwell report "
                            "--metric critical' shows what does.");
}

struct error *whatif_result(const struct query *query, const char *regex, double percent,
                            struct result *result)
{
    static const struct column columns[] = {
        {"cut_pct", "Cut", .type = COLUMN_PERCENT},
        {"wall_us", "Elapsed", .type = COLUMN_TIME},
        {"wall_us_low", "At best", .type = COLUMN_TIME},
        {"wall_us_high", "At worst", .type = COLUMN_TIME},
        {"saves_pct", "Saves", .type = COLUMN_SHARE, .bar = true, .is_capped = true},
    };
    static const double usual[] = {10, 25, 50, 100};
    AUTO(matched_code_free) struct matched_code code = {0};
    TRY(match_code(query->store, regex, &code));
    AUTO(overview_free) struct overview overview;
    query_overview(query, &overview);
    AUTO(graph_free) struct graph graph;
    graph_build(&graph, query->store);
    AUTO(schedule_free) struct schedule schedule;
    schedule_build(&schedule, &graph, query);
    AUTO(edit_close) struct edit edit;
    edit_open(&edit, &schedule, code.stacks);
    bool is_replayed = schedule.elapsed_ns > 0;
    struct predicted_share share = {0}, saving = {0};
    if (!is_replayed)
        TRY(serial_share(query, &overview, code.stacks, &share));
    double wall_ns = isnan(overview.wall_ns) ? schedule.elapsed_ns : overview.wall_ns;
    /* An edit does nothing for a run of which the recording says too little, or for a pause. */
    double covered = is_replayed ? fmin(schedule.elapsed_ns / wall_ns, 1) : 1;

    result_columns(result, columns, LENGTH(columns));
    double part = 0;
    for (size_t i = 0; i < (percent > 0 ? 1 : LENGTH(usual)); i++) {
        part = (percent > 0 ? percent : usual[i]) / 100;
        struct predicted_share depth = {part, part, part};
        saving = is_replayed ? edit_saving(&edit, depth, depth)
                             : (struct predicted_share){part * share.likely, part * share.low,
                                                        part * share.high};
        add_row(result, percent > 0 ? percent : usual[i], wall_ns,
                (struct predicted_share){covered * saving.likely, covered * saving.low,
                                         covered * saving.high + part * (1 - covered)});
    }
    AUTO_FREE char *names = list_names(query->store, code.functions);
    result_title(result, "The elapsed time of %s, if %s took less time", number_time(wall_ns).text,
                 names);
    if (is_replayed)
        add_words(result, query, &edit, saving.likely / part);
    return view_finish(query, result);
}
