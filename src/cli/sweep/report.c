#include "cli/sweep/report.h"

#include "query/numbers.h"
#include "query/overview.h"

#include <math.h>

/* The chance of naming a winner among equals. */
#define RISK 0.01

void variant_free(struct variant *variant)
{
    remarks_free(&variant->remarks);
    query_close(&variant->query);
    profile_free(&variant->profile);
}

static struct error *measure_variant(struct variant *variant)
{
    const struct store *store = variant->query.store;
    AUTO(vector_free) struct VECTOR(struct amount) walls = {0}, cpus = {0};
    for (run_id id = 1; id < run_end(store); id++)
        if (query_keeps_run(&variant->query, id)) {
            vector_push(&walls, amount_of((double)run_at(store, id)->wall_ns, 0));
            vector_push(&cpus, amount_of((double)run_at(store, id)->cpu_ns, 0));
        }
    if (!walls.count)
        return error_new("the options leave no run of %s", variant->name);
    variant->wall = estimate_of(walls.items, walls.count);
    variant->cpu = estimate_of(cpus.items, cpus.count);
    return NULL;
}

/* Any of the variants might have come first by chance, so the risk is shared among them. */
static bool is_surely_slower(const struct variant *variant, const struct variant *best,
                             size_t count)
{
    return contrast_of(best->wall, variant->wall, RISK).chance < 2 * RISK / (double)count;
}

static const struct variant *add_verdict(struct result *result, const struct variant *variants,
                                         size_t count)
{
    const struct variant *best = variants, *second = NULL;
    for (const struct variant *variant = variants; variant < variants + count; variant++)
        best = variant->wall.mean < best->wall.mean ? variant : best;
    AUTO(buffer_free) struct buffer rivals = {0};
    for (const struct variant *variant = variants; variant < variants + count; variant++) {
        if (variant == best)
            continue;
        second = !second || variant->wall.mean < second->wall.mean ? variant : second;
        if (!is_surely_slower(variant, best, count))
            buffer_printf(&rivals, "%s%s", rivals.size ? "; " : "", variant->name);
    }
    bool wins = second && !rivals.size;
    result_summary(result, "winner", json_of_text(wins ? best->name : NULL));
    if (wins)
        result_lead(result, "%s is the fastest: %s, against %s for %s.", best->name,
                    number_time(best->wall.mean).text, number_time(second->wall.mean).text,
                    second->name);
    else if (second && best->wall.runs == 1)
        result_lead(result, "No winner: with one run each, the noise is not known.");
    else if (second)
        result_lead(result,
                    "No clear winner: %s has the least time, but cannot be told from %s. Run the "
                    "sweep again to add runs.",
                    best->name, buffer_text(&rivals));
    return wins ? best : NULL;
}

static void warn_of_outputs(struct result *result, const struct variant *variants, size_t count)
{
    AUTO(buffer_free) struct buffer differing = {0};
    const struct variant *steady = NULL;
    bool varies = false;
    for (const struct variant *variant = variants; variant < variants + count; variant++) {
        varies |= variant->output_varies;
        if (!steady && !variant->output_varies)
            steady = variant;
        if (!variant->output_varies && variant->output_hash != steady->output_hash)
            buffer_printf(&differing, "%s%s", differing.size ? "; " : "", variant->name);
    }
    result_summary(result, "outputs_differ", json_boolean(varies || differing.size));
    if (differing.size)
        result_warn(
            result,
            "The outputs differ: that of %s is not that of %s. See stdout.txt in their folders.",
            buffer_text(&differing), steady->name);
    if (varies)
        result_warn(result, "The outputs differ even between runs of one variant, so they do not "
                            "show that the variants agree.");
}

const struct variant *variant_by_threads(const struct variant *variants, size_t count, size_t build,
                                         bool most)
{
    const struct variant *chosen = &variants[build];
    for (const struct variant *variant = chosen;
         variant < variants + count && variant->build == build; variant++)
        if (most ? variant->threads > chosen->threads : variant->threads < chosen->threads)
            chosen = variant;
    return chosen;
}

static void add_columns(struct result *result, bool has_threads)
{
    const struct column columns[] = {
        {"name", "Variant", .type = COLUMN_TEXT},
        {"wall_us", "Wall", .type = COLUMN_TIME},
        {"wall_stddev_us", .type = COLUMN_TIME},
        {"spread_pct", "Spread", .type = COLUMN_PERCENT},
        {"cpu_us", "CPU", .type = COLUMN_TIME},
        {"cpu_per_wall", "CPU/wall", .type = COLUMN_REAL},
        {"threads", "Threads", .type = COLUMN_COUNT, .optional = has_threads ? 2 : 0},
        {"speedup", "Speed-up", .type = COLUMN_REAL},
        {"efficiency_pct", "Efficiency", .type = COLUMN_PERCENT},
        {"change_pct", "Against first", COLUMN_CHANGE, .optional = has_threads ? 4 : 1},
        {"runs", "Runs", COLUMN_COUNT, .optional = 3},
        {"winner", .type = COLUMN_FLAG},
        {"compiler", .type = COLUMN_TEXT},
        {"flags", .type = COLUMN_TEXT},
        {"threads_asked", .type = COLUMN_COUNT},
        {"folder", .type = COLUMN_PATH},
        {"hottest", .type = COLUMN_JSON},
        {"waits", .type = COLUMN_JSON},
    };
    result_columns(result, columns, LENGTH(columns));
}

static void add_row(struct result *result, const struct variant *variants, size_t count,
                    const struct variant *variant, bool wins)
{
    AUTO(overview_free) struct overview overview = {0};
    query_overview(&variant->query, &overview);
    vector_for_each (warning, &overview.warnings)
        result_warn(result, "(%s) %s", variant->name, *warning);
    if (variant->threads > overview.first_run->cores && overview.first_run->cores)
        result_warn(
            result,
            "The program may use only %s here, so more threads than that cannot speed it up.",
            number_of(overview.first_run->cores, "core", "cores").text);

    double deviation = variant->wall.runs > 1 ? sqrt(variant->wall.variance) : NAN;
    result_row(result)->tone = wins ? TONE_GOOD : TONE_PLAIN;
    result_text(result, "name", variant->name);
    result_number(result, "wall_us", variant->wall.mean);
    result_number(result, "wall_stddev_us", deviation);
    result_number(result, "spread_pct", 100 * deviation / variant->wall.mean);
    result_number(result, "cpu_us", variant->cpu.mean);
    result_number(result, "cpu_per_wall", variant->cpu.mean / variant->wall.mean);
    result_number(result, "threads", round((double)overview.threads / (double)overview.runs));
    if (variant->threads) {
        const struct variant *fewest = variant_by_threads(variants, count, variant->build, false);
        double speedup = fewest->wall.mean / variant->wall.mean;
        result_number(result, "speedup", speedup);
        result_number(result, "efficiency_pct",
                      100 * speedup * (double)fewest->threads / (double)variant->threads);
        result_number(result, "threads_asked", (double)variant->threads);
    }
    if (variant != variants)
        result_share(result, "change_pct", contrast_of(variants->wall, variant->wall, RISK).change);
    result_number(result, "runs", (double)variant->wall.runs);
    result_number(result, "winner", wins);
    result_text(result, "compiler", variant->compiler);
    result_text(result, "flags", variant->flags);
    result_text(result, "folder", variant->folder);
    sweep_add_profile(result, variant);
}

struct error *sweep_report(struct variant *variants, size_t count, struct result *result)
{
    for (size_t i = 0; i < count; i++)
        TRY(measure_variant(&variants[i]));
    const struct variant *winner = add_verdict(result, variants, count);
    warn_of_outputs(result, variants, count);
    add_columns(result, variants->threads);
    for (const struct variant *variant = variants; variant < variants + count; variant++)
        add_row(result, variants, count, variant, variant == winner);
    result_note(result, "Times are means, and the spread is the wall time's standard deviation. "
                        "Intervals are 99%%.");
    result->unit = variants->query.metric.unit;
    sweep_add_scaling(result, variants, count);
    sweep_add_loops(result, variants, count);
    return NULL;
}
