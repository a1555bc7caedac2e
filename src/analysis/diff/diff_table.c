#include "analysis/diff/diff_table.h"

#include "table/totals.h"

#include <math.h>

/* Text leaves out an unchanged row below this part of all rows. */
#define MINOR_BELOW 0.005
/* A change by more than this that the runs cannot confirm is not called noise. */
#define LARGE_FACTOR 1.25

enum {
    TEXT_ROWS = 20
};

void diff_columns(struct result *result, const struct diff *diff, const char *granularity)
{
    bool is_code = !granularity || strstr(granularity, "function") ||
                   !strcmp(granularity, "line") || !strcmp(granularity, "loop");
    const struct column columns[] = {
        {"base", "Base", .type = COLUMN_AMOUNT},
        {"new", "New", .type = COLUMN_AMOUNT},
        {"change", .type = COLUMN_AMOUNT},
        {"change_pct", "Change", .type = COLUMN_CHANGE},
        {"net_change_pct", .type = COLUMN_CHANGE},
        {"significant", .type = COLUMN_FLAG},
        {"verdict", "Verdict", .type = COLUMN_TEXT},
        {"base_total", .type = COLUMN_AMOUNT},
        {"new_total", .type = COLUMN_AMOUNT},
        {"place", "Line", .type = COLUMN_PATH},
        {"name", is_code ? "Function" : "Name", .type = COLUMN_NAME},
        {"module", "Module", COLUMN_TEXT, .optional = 1},
        {"remark", .type = COLUMN_TEXT},
    };
    result_columns(result, columns, LENGTH(columns));
    result->unit = diff->row_unit;
    result->text_limit = TEXT_ROWS;
}

static void add_row(struct result *result, const struct diff *diff, const struct diff_row *row,
                    double least)
{
    const struct difference *own = &row->own;
    double base = own->of[SIDE_BASE].mean, new = own->of[SIDE_NEW].mean;
    bool changed = verdict_is_change(own->verdict);
    bool is_unsure =
        own->verdict == VERDICT_UNCLEAR && fmax(base, new) > LARGE_FACTOR * fmin(base, new);
    struct row *shown = result_row(result);
    shown->tone = !changed ? TONE_PLAIN : own->verdict == VERDICT_MORE ? TONE_BAD : TONE_GOOD;
    shown->minor = !changed && !(fmax(base, new) > least);
    shown->suffix = row->remark ? xformat("(%s)", row->remark) : NULL;
    result_number(result, "base", base);
    result_number(result, "new", new);
    result_number(result, "change", new - base);
    result_share(result, "change_pct",
                 base == 0 && new == 0 ? (struct share){0, NAN, NAN} : own->change);
    result_share(result, "net_change_pct", row->net_change);
    result_number(result, "significant", changed);
    result_text(result, "verdict",
                is_unsure ? "unsure" : verdict_word(own->verdict, diff->row_unit));
    result_number(result, "base_total", row->total[SIDE_BASE]);
    result_number(result, "new_total", row->total[SIDE_NEW]);
    result_text(result, "place", row->place);
    result_text(result, "name", row->name);
    result_text(result, "module", row->module);
    result_text(result, "remark", row->remark);
    if (changed && own->change.low <= 0 && own->change.high >= 0 && !isnan(row->net_change.low))
        result_detail(result,
                      "%s: %+.1f%% (%+.1f to %+.1f) against the unchanged rows of the same runs.",
                      row->place ? row->place : row->name, row->net_change.percent,
                      row->net_change.low, row->net_change.high);
}

void diff_rows(struct result *result, const struct diff *diff)
{
    double all = 0;
    vector_for_each (row, &diff->rows)
        all += fmax(row->own.of[SIDE_BASE].mean, row->own.of[SIDE_NEW].mean);
    vector_for_each (row, &diff->rows)
        add_row(result, diff, row, MINOR_BELOW * all);
}

static void summarise_total(json_t *object, const struct difference *total, enum metric_unit unit)
{
    bool is_time = unit == UNIT_NANOSECONDS;
    json_t *(*amount)(double) = is_time ? json_of_time : json_of_number;
    json_object_set_new(object, is_time ? "base_us" : "base", amount(total->of[SIDE_BASE].mean));
    json_object_set_new(object, is_time ? "new_us" : "new", amount(total->of[SIDE_NEW].mean));
    json_object_set_new(object, "change_pct", json_of_number(total->change.percent));
    json_object_set_new(object, "change_pct_low", json_of_number(total->change.low));
    json_object_set_new(object, "change_pct_high", json_of_number(total->change.high));
    json_object_set_new(object, "significant", json_boolean(verdict_is_change(total->verdict)));
}

void diff_summarise(json_t *object, const struct diff *diff)
{
    static const char *const bases[] = {[BASIS_EXACT] = "exact",
                                        [BASIS_SAMPLING] = "sampling",
                                        [BASIS_RUNS_APART] = "runs_apart",
                                        [BASIS_RUNS_IN_TURN] = "runs_in_turn"};
    json_object_set_new(object, "metric", json_of_text(diff->metric.name));
    json_object_set_new(object, "metric_unit", json_of_text(metric_unit_name(diff->metric.unit)));
    json_object_set_new(object, "basis", json_of_text(bases[diff->basis]));
    json_object_set_new(object, "base_runs", json_of_number((double)diff->runs[SIDE_BASE]));
    json_object_set_new(object, "new_runs", json_of_number((double)diff->runs[SIDE_NEW]));
    summarise_total(object, &diff->whole, diff->metric.unit);
    json_t *wall = diff->has_elapsed ? json_object() : json_null();
    if (diff->has_elapsed)
        summarise_total(wall, &diff->elapsed, UNIT_NANOSECONDS);
    json_object_set_new(object, "wall", wall);
}
