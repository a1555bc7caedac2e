/* A comparison in sentences. */
#include "analysis/diff/diff_table.h"
#include "query/numbers.h"
#include "table/print/terminal.h"
#include "table/view.h"

#include <ctype.h>
#include <math.h>

enum {
    LONGEST_NAME = 60
};

const char *verdict_word(enum diff_verdict verdict, enum metric_unit unit)
{
    switch (verdict) {
    case VERDICT_MORE:
        return unit == UNIT_NANOSECONDS ? "slower" : "more";
    case VERDICT_LESS:
        return unit == UNIT_NANOSECONDS ? "faster" : unit == UNIT_COUNT ? "fewer" : "less";
    case VERDICT_EQUAL:
        return "equal";
    case VERDICT_MOVED:
        return "moved";
    case VERDICT_UNKNOWN:
        return "unknown";
    default:
        return "noise";
    }
}

static void append_change(struct buffer *text, const struct difference *difference,
                          enum metric_unit unit)
{
    struct share change = difference->change;
    buffer_printf(text, "%s to %s", number_amount(difference->of[SIDE_BASE].mean, unit).text,
                  number_amount(difference->of[SIDE_NEW].mean, unit).text);
    if (!isnan(change.percent))
        buffer_printf(text, ", %+.*f%%", change.percent != 0 && fabs(change.percent) < 0.05 ? 3 : 1,
                      change.percent);
}

static char *describe_total(const char *what, const struct difference *total, enum metric_unit unit)
{
    static const char *const verbs[] = {[VERDICT_UNCLEAR] = "shows no clear change:",
                                        [VERDICT_UNKNOWN] = "went from",
                                        [VERDICT_EQUAL] = "did not change:",
                                        [VERDICT_MORE] = "rose from",
                                        [VERDICT_LESS] = "fell from"};
    bool is_lone = total->of[SIDE_BASE].runs == 1 && total->of[SIDE_NEW].runs == 1 &&
                   (total->verdict == VERDICT_UNCLEAR || total->verdict == VERDICT_UNKNOWN);
    struct buffer text = {0};
    buffer_printf(&text, "%s %s ", what, verbs[is_lone ? VERDICT_UNKNOWN : total->verdict]);
    text.data[0] = (uint8_t)toupper(text.data[0]);
    append_change(&text, total, unit);
    if (is_lone)
        buffer_append_text(&text, ", which one run a side cannot tell from noise");
    else if (total->change.low < total->change.high)
        buffer_printf(&text, isinf(total->change.high) ? " (%+.1f or more)" : " (%+.1f to %+.1f)",
                      total->change.low, total->change.high);
    buffer_append_text(&text, ".");
    return buffer_take_text(&text);
}

static const char *total_title(const struct diff *diff)
{
    return strcmp(diff->metric.name, METRIC_WALL) ? metric_title(&diff->metric)
                                                  : "the threads' wall time";
}

void diff_describe(const struct diff *diff, struct strings *sentences)
{
    if (diff->has_elapsed)
        vector_push(sentences, describe_total("Wall time", &diff->elapsed, UNIT_NANOSECONDS));
    vector_push(sentences, describe_total(total_title(diff), &diff->whole, diff->metric.unit));
    const struct diff_row *top = diff->rows.items;
    if (!diff->rows.count || !verdict_is_change(top->own.verdict))
        return;
    struct buffer text = {0};
    AUTO_FREE char *name = text_fit_name(top->name, LONGEST_NAME);
    buffer_printf(&text, "The largest real change is in %s%s%s: ", name, top->place ? " at " : "",
                  top->place ? top->place : "");
    append_change(&text, &top->own, diff->row_unit);
    buffer_append_text(&text, ".");
    vector_push(sentences, buffer_take_text(&text));
}

const char *gate_outcome_name(enum gate_outcome outcome)
{
    return outcome == GATE_FAILED ? "failed" : outcome == GATE_PASSED ? "passed" : "undecided";
}

char *gate_describe(const struct gate *gate, const struct diff *diff)
{
    const char *what = gate->on_elapsed ? "wall time" : total_title(diff);
    if (gate->outcome == GATE_FAILED)
        return xformat("Regression: %s rose by more than %g%%.", what, gate->limit);
    if (gate->outcome == GATE_PASSED)
        return xformat("Passed: %s did not rise by more than %g%%.", what, gate->limit);
    AUTO_FREE char *remedy =
        !gate->runs_needed
            ? xstrdup("The change lies so near the limit that no likely number of runs would")
        : diff->basis == BASIS_RUNS_IN_TURN
            ? xformat("About %zu runs a side would", gate->runs_needed)
            : xformat("About %zu runs a side would, taken in turn by dwell compare",
                      gate->runs_needed);
    return xformat("Undecided: the data cannot decide whether %s rose by more than %g%%. %s.", what,
                   gate->limit, remedy);
}

void diff_notes(struct result *result, const struct diff *diff)
{
    if (diff->basis == BASIS_EXACT)
        result_note(result, "These amounts were counted, so they are compared exactly.");
    else
        result_note(result,
                    "Intervals are 99%%, and are widened so that they hold for all rows at once.");
    if (diff->basis == BASIS_RUNS_APART)
        result_note(
            result,
            "The sides were recorded at different times, so the intervals allow for a drift in the "
            "machine's speed. dwell compare takes the runs in turn, and is sharper.");
    if (diff->basis == BASIS_SAMPLING)
        result_warn(result,
                    "With one run a side only the sampling error is known, not the spread between "
                    "runs, which is often larger. Use dwell compare, or record with --repeat 10.");
    bool waits_matter =
        diff->has_elapsed && verdict_is_change(diff->elapsed.verdict) &&
        !strcmp(diff->metric.name, METRIC_CPU) &&
        fabs(diff->elapsed.of[SIDE_NEW].mean - diff->elapsed.of[SIDE_BASE].mean) >
            2 * fabs(diff->whole.of[SIDE_NEW].mean - diff->whole.of[SIDE_BASE].mean);
    if (waits_matter)
        result_note(result, "CPU time does not explain the change in wall time. --metric wall "
                            "compares the waits too.");
    vector_for_each (warning, &diff->warnings)
        result_warn(result, "%s", *warning);
}
