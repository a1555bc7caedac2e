#include "report/summary.h"

#include "analysis/costs/costs.h"
#include "base/system/parallel.h"
#include "import/load.h"
#include "query/memo.h"
#include "query/overlay.h"
#include "query/own_code.h"
#include "report/views.h"
#include "table/print/terminal.h"
#include "table/summary_part.h"
#include "table/totals.h"
#include "table/view.h"

#include <math.h>

#define ENTRY(name) extern const struct summary_part summary_##name;
#include "summary_parts.inc"
#undef ENTRY

static int by_order(const void *first, const void *second)
{
    const struct summary_part *const *a = first, *const *b = second;
    return COMPARE((*a)->order, (*b)->order);
}

struct summary_work {
    const struct query *query;
    struct result *summary;
    const struct summary_part *const *parts;
    size_t count;
    const struct query *own_query; /* for the parts that stand apart */
    struct result *apart;          /* by part */
};

static void add_first_or_apart(void *context, size_t task)
{
    const struct summary_work *work = context;
    const struct store *remembered = origins_remember(work->query->store);
    for (size_t i = 0; !task && i < work->count && !work->parts[i]->stands_apart; i++)
        work->parts[i]->add(work->query, work->summary);
    for (size_t i = 0; task && i < work->count; i++)
        if (work->parts[i]->stands_apart)
            work->parts[i]->add(work->own_query, &work->apart[i]);
    origins_remember(remembered);
}

static void add_parts(const struct query *query, struct result *summary)
{
    const struct summary_part *parts[] = {
#define ENTRY(name) &summary_##name,
#include "summary_parts.inc"
    };
    qsort(parts, LENGTH(parts), sizeof *parts, by_order);
    struct result apart[LENGTH(parts)];
    for (size_t i = 0; i < LENGTH(parts); i++)
        apart[i] = (struct result){.unit = summary->unit};
    /* A query serves one thread. One whose metric was worked out is not worth opening twice. */
    AUTO(query_close) struct query second = {0};
    AUTO_ERROR struct error *error =
        query_derived_metric(query) ? NULL : query_open(&second, query->profile, &query->options);
    bool has_second = second.store && !error;
    parallel_for(2, has_second ? sample_end(query->store) : 0, add_first_or_apart,
                 &(struct summary_work){query, summary, parts, LENGTH(parts),
                                        has_second ? &second : query, apart});
    bool is_added = true;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        is_added &= !parts[i]->stands_apart;
        vector_for_each (section, &apart[i].sections)
            vector_push(&summary->sections, *section);
        vector_free(&apart[i].sections);
        if (!is_added && !parts[i]->stands_apart)
            parts[i]->add(query, summary);
    }
}

/* For a profile of which no part can say why it is slow. */
static void add_plain_verdict(const struct query *query, struct result *summary)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    AUTO(histogram_free) struct stack_histogram own = {0};
    histogram_add_own(&own, query->store, query_own_calls(query), query_histogram(query));
    call_tree_build_flat(&tree, query, &own, frame_key_own_function, NULL);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, query->store, &tree);
    const struct group *top = ranked.count ? ranked.items[0] : NULL;
    if (!top || function_is_marker(query->store, top->frame.function, MARKER_UNSAMPLED)) {
        result_lead(summary, "Too little was sampled to say where the time goes.");
        return;
    }
    stack_id stack = stack_end(query->store) - 1;
    while (stack && stack_at(query->store, stack)->location != top->frame.location)
        stack--;
    AUTO_FREE char *name = function_in_sentence(query->store, top->frame.function, stack);
    double percent = amount_share(top->self, call_tree_total(&tree)).percent;
    if (percent >= 15)
        result_lead(summary, "%.0f%% of the %s is in %s.", percent, metric_title(&query->metric),
                    name);
    else
        result_lead(summary, "No function stands out: the hottest, %s, has %.0f%% of the %s.", name,
                    percent, metric_title(&query->metric));
}

static void add_fact(struct buffer *facts, const char *before, const char *value, const char *after)
{
    buffer_printf(facts, "%s%s%s%s", facts->size ? " · " : "", before, value, after);
}

static void add_totals(const struct overview *overview, struct result *summary)
{
    AUTO(buffer_free) struct buffer facts = {0};
    if (!isnan(overview->wall_ns))
        add_fact(&facts, "Wall ", number_time(overview->wall_ns).text, "");
    if (!isnan(overview->cpu_ns))
        add_fact(&facts, "CPU ", number_time(overview->cpu_ns).text, "");
    if (!isnan(overview->cpu_ns / overview->wall_ns))
        buffer_printf(&facts, " · CPU/wall %.2f", overview->cpu_ns / overview->wall_ns);
    if (overview->runs > 1) {
        bool ranked = overview->first_run->has_rank;
        add_fact(&facts, ranked ? "" : "over ", number_count((double)overview->runs).text,
                 ranked ? " ranks" : " runs");
    }
    if (overview->processes > overview->runs)
        add_fact(&facts, "", number_count((double)overview->processes).text, " processes");
    if (overview->threads > overview->processes)
        add_fact(&facts, "", number_count((double)overview->threads).text, " threads");
    if (overview->runs == 1 && overview->first_run->peak_memory_bytes)
        add_fact(&facts, "", number_bytes((double)overview->first_run->peak_memory_bytes).text,
                 " peak");
    if (overview->runs == 1 && overview->first_run->exit_status)
        add_fact(&facts, "exit status ", number_count(overview->first_run->exit_status).text, "");
    if (facts.size)
        result_title(summary, "%s", buffer_text(&facts));
}

void summary_build(const struct query *query, struct result *summary)
{
    summary->unit = query->metric.unit;
    const struct store *remembered = origins_remember(query->store);
    add_parts(query, summary);
    origins_remember(remembered);
    if (!summary->leads.count)
        add_plain_verdict(query, summary);

    AUTO(overview_free) struct overview overview = {0};
    query_overview(query, &overview);
    add_totals(&overview, summary);
    totals_to_summary(summary, query, &overview);
    struct result *footer = result_section(summary, NULL, NULL);
    totals_note_sureness(footer, &overview);
    const struct strings *paths = &query->profile->paths;
    if (paths->count == 1)
        result_note(footer, "More from %s: dwell report, explain, annotate or view.",
                    paths->items[0]);
}

struct error *summary_print(const char *const *paths, const struct print_options *options,
                            FILE *stream)
{
    AUTO(profile_free) struct profile profile = {0};
    TRY(profile_load(paths, NULL, &profile));
    if (options && options->report)
        TRY(profile_spare_file(&profile, options->report));
    AUTO(query_close) struct query query = {0};
    TRY(query_open(&query, &profile,
                   &(struct query_options){.all_rows = !print_is_for_people(options)}));
    AUTO(result_free) struct result summary = {0};
    TRY(view_build("summary", &query, &summary));
    return result_print(&summary, options, stream);
}
