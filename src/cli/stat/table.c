#include "cli/stat/table.h"

#include "query/numbers.h"
#include "table/print/terminal.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    enum column_type column;
} units[] = {
    [FIGURE_NANOSECONDS] = {"us", COLUMN_TIME},     [FIGURE_BYTES] = {"bytes", COLUMN_BYTES},
    [FIGURE_COUNT] = {"count", COLUMN_COUNT},       [FIGURE_RATIO] = {"ratio", COLUMN_REAL},
    [FIGURE_PERCENT] = {"percent", COLUMN_PERCENT}, [FIGURE_OWN_UNIT] = {NULL, COLUMN_REAL},
};

static struct number_text value_text(const struct figure *figure)
{
    struct number_text text = {"unavailable"};
    if (isnan(figure->value))
        return figure->counted == 0 ? (struct number_text){"not counted"} : text;
    if (figure->unit == FIGURE_NANOSECONDS)
        return number_time(figure->value);
    if (figure->unit == FIGURE_BYTES)
        return number_bytes(figure->value);
    bool is_round = figure->value >= 100 || figure->value == floor(figure->value);
    if (figure->unit == FIGURE_COUNT ? is_round
                                     : figure->unit == FIGURE_RATIO && figure->value >= 100)
        return number_count(figure->value);
    if (figure->unit == FIGURE_OWN_UNIT)
        snprintf(text.text, sizeof text.text, "%.4g %s", figure->value, figure->counter->unit);
    else
        snprintf(text.text, sizeof text.text, "%.2f%s", figure->value,
                 figure->unit == FIGURE_PERCENT ? "%" : "");
    return text;
}

static bool was_asked_for(const struct figure *figure)
{
    return figure->counter && !figure->counter->by_default;
}

static bool deserves_row(const struct figure *figure)
{
    return was_asked_for(figure) || (!figure->is_detail && !isnan(figure->value));
}

static void add_remarks(struct result *result, const struct figure *figure)
{
    AUTO(buffer_free) struct buffer text = {0};
    if (figure->about && !figure->unavailable)
        buffer_printf(&text, "; %s", figure->about);
    if (figure->unavailable)
        buffer_printf(&text, "; %s", figure->unavailable);
    else if (figure->some_cores)
        buffer_printf(&text, "; on one kind of core only, for %.0f%% of the time",
                      100 * figure->counted);
    else if (figure->counted < 0.995)
        buffer_printf(&text, "; scaled from %.0f%% of the time", 100 * figure->counted);
    result_text(result, "_about", text.size ? buffer_text(&text) + strlen("; ") : NULL);
}

static void add_row(struct result *result, const struct figure *figure,
                    const struct figure_spread *spread, size_t value_width)
{
    double unit = figure->unit == FIGURE_NANOSECONDS ? 1000 : 1;
    result_row(result)->tone = isnan(figure->value) ? TONE_FAINT : TONE_PLAIN;
    result_text(result, "name", figure->name);
    result_number(result, "mean", spread->mean / unit);
    result_number(result, "stddev", spread->deviation / unit);
    result_text(result, "unit",
                figure->unit == FIGURE_OWN_UNIT ? figure->counter->unit : units[figure->unit].name);
    result_number(result, "min", spread->least / unit);
    result_number(result, "max", spread->most / unit);
    result_number(result, "counted_pct", 100 * figure->counted);
    result_number(result, "user_only", figure->unavailable ? NAN : figure->user_only);
    result_text(result, "unavailable", figure->unavailable);

    struct number_text value = value_text(figure);
    AUTO_FREE char *aligned =
        xformat("%*s%s", (int)(value_width - text_width(value.text)), "", value.text);
    result_text(result, "_value", aligned);
    if (spread->mean > 0)
        result_number(result, "_spread", 100 * spread->deviation / spread->mean);
    add_remarks(result, figure);
}

static bool is_quietly_missing(const struct figure *figure)
{
    return figure->unavailable && !deserves_row(figure) && !figure->is_derived &&
           !figure->is_detail;
}

static void note_missing(struct result *result, const struct figures *figures)
{
    AUTO_FREE bool *said = xcalloc(figures->count, sizeof *said);
    for (size_t i = 0; i < figures->count; i++) {
        if (said[i] || !is_quietly_missing(&figures->items[i]))
            continue;
        const char *reason = figures->items[i].unavailable;
        AUTO(buffer_free) struct buffer names = {0};
        for (size_t j = i; j < figures->count; j++) {
            const struct figure *other = &figures->items[j];
            if (!is_quietly_missing(other) || strcmp(other->unavailable, reason) != 0)
                continue;
            buffer_printf(&names, "%s%s", names.size ? ", " : "", other->name);
            said[j] = true;
        }
        result_note(result, "These are unavailable, because %s: %s.", reason, buffer_text(&names));
    }
}

void stat_table_totals(struct result *result, const struct figures *means,
                       const struct figure_spread *spreads, bool for_people)
{
    static const struct column columns[] = {
        {"name", "Figure", .type = COLUMN_NAME},
        {"mean", .type = COLUMN_REAL},
        {"stddev", .type = COLUMN_REAL},
        {"unit", .type = COLUMN_TEXT},
        {"min", .type = COLUMN_REAL},
        {"max", .type = COLUMN_REAL},
        {"counted_pct", .type = COLUMN_PERCENT},
        {"user_only", .type = COLUMN_FLAG},
        {"unavailable", .type = COLUMN_TEXT},
        {"_value", "Mean", .type = COLUMN_TEXT},
        {"_spread", "Stddev", .type = COLUMN_PERCENT},
        {"_about", "", .type = COLUMN_TEXT},
    };
    result_columns(result, columns, LENGTH(columns));
    result->no_header = spreads[0].runs == 1;
    size_t value_width = 0;
    bool user_only = false;
    vector_for_each (figure, means) {
        if (!for_people || deserves_row(figure))
            value_width = GREATER(value_width, text_width(value_text(figure).text));
        user_only |= figure->user_only && !figure->unavailable;
    }
    for (size_t i = 0; i < means->count; i++)
        if (!for_people || deserves_row(&means->items[i]))
            add_row(result, &means->items[i], &spreads[i], value_width);
    note_missing(result, means);
    if (user_only)
        result_note(result, "The processor's events cover user mode only, since this user may not "
                            "count in the kernel.");
}

static bool is_main(const struct figures *figures, const struct figure *figure)
{
    static const char *const names[] = {
        "task-clock",     "cpu-per-wall",     "page-faults",     "ipc",
        "cache-hit-rate", "branch-miss-rate", "context-switches"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (figures_find(figures, names[i]) == figure)
            return true;
    return was_asked_for(figure);
}

static char *column_key(const struct figure *figure)
{
    return xformat("%s%s", figure->name, figure->unit == FIGURE_NANOSECONDS ? "_us" : "");
}

void stat_table_columns(struct result *result, const struct figures *figures, struct strings *keys)
{
    vector_for_each (figure, figures) {
        vector_push(keys, column_key(figure));
        const struct column column = {
            *vector_last(keys), is_main(figures, figure) ? figure->name : NULL,
            units[figure->unit].column, .optional = !was_asked_for(figure)};
        result_columns(result, &column, 1);
    }
}

void stat_table_cells(struct result *result, const struct figures *figures)
{
    vector_for_each (figure, figures) {
        AUTO_FREE char *key = column_key(figure);
        result_number(result, key, figure->value);
    }
}

void stat_print_interval(FILE *stream, double end_ns, const struct figures *figures)
{
    AUTO(buffer_free) struct buffer line = {0};
    buffer_printf(&line, "%8.3f s", end_ns / 1e9);
    vector_for_each (figure, figures) {
        struct number_text value = value_text(figure);
        if (is_main(figures, figure) && deserves_row(figure))
            buffer_printf(&line, "  %s %s", figure->name, value.text);
    }
    fprintf(stream, "%s\n", buffer_text(&line));
}
