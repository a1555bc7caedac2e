#include "analysis/diff/gate.h"

#include "analysis/diff/pairs.h"

#include <math.h>

/* What is assumed of a program that ran only once, to say how many runs it needs. */
#define USUAL_SPREAD 0.05

enum {
    FEWEST_RUNS = 3,
    MOST_RUNS = 10000,
};

static enum gate_outcome outcome_of(struct share change, double limit, double margin)
{
    if (100 + change.low > margin * (100 + limit))
        return GATE_FAILED;
    return margin * (100 + change.high) <= 100 + limit ? GATE_PASSED : GATE_UNDECIDED;
}

static enum gate_outcome judge(const struct diff *diff, const struct difference *total,
                               double limit)
{
    if (total->of[SIDE_BASE].mean == 0)
        return total->verdict == VERDICT_MORE  ? GATE_FAILED
               : total->of[SIDE_NEW].mean == 0 ? GATE_PASSED
                                               : GATE_UNDECIDED;
    bool is_time = diff->metric.unit == UNIT_NANOSECONDS || diff->metric.counts_samples;
    return outcome_of(total->change, limit,
                      diff->basis == BASIS_SAMPLING && is_time ? LONE_RUN_NOISE : 1);
}

static size_t runs_needed(const struct diff *diff, const struct difference *total, double limit)
{
    struct estimate sides[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        sides[side] = total->of[side];
        sides[side].drift = 0;
        if (sides[side].runs == 1)
            sides[side].variance =
                fmax(fmax(total->of[!side].variance, 0), pow(USUAL_SPREAD * sides[side].mean, 2));
    }
    size_t had = LESSER(diff->runs[SIDE_BASE], diff->runs[SIDE_NEW]);
    size_t runs = GREATER(diff->basis == BASIS_RUNS_APART ? had : had + 1, FEWEST_RUNS);
    for (; runs <= MOST_RUNS; runs += 1 + runs / 20) {
        sides[SIDE_BASE].runs = sides[SIDE_NEW].runs = runs;
        if (outcome_of(contrast_of(sides[SIDE_BASE], sides[SIDE_NEW], RISK_OF_TOTAL).change, limit,
                       1) != GATE_UNDECIDED)
            return runs;
    }
    return 0;
}

struct gate gate_decide(const struct diff *diff, double limit, bool metric_was_chosen)
{
    bool is_wall = !strcmp(diff->metric.name, METRIC_WALL);
    struct gate gate = {.limit = limit,
                        .on_elapsed = diff->has_elapsed && (is_wall || !metric_was_chosen)};
    const struct difference *total = gate.on_elapsed ? &diff->elapsed : &diff->whole;
    gate.outcome = judge(diff, total, limit);
    if (gate.outcome == GATE_UNDECIDED && gate.on_elapsed && total->change.percent > limit &&
        judge(diff, &diff->whole, limit) == GATE_FAILED)
        return (struct gate){limit, GATE_FAILED, .on_elapsed = false};
    if (gate.outcome == GATE_UNDECIDED)
        gate.runs_needed = runs_needed(diff, total, limit);
    return gate;
}
