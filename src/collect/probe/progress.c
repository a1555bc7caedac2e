#include "collect/probe/progress.h"

#include <math.h>

enum {
    FEWEST_VALUES = 4,
    FEWEST_FORWARD = 4,
    FORWARD_FOR_EACH_BACKWARD = 6,
    ERRATIC_MOVE = 8, /* times the mean */
};

#define LINGERING 0.1

void progress_start(struct progress *progress, const struct trace *trace)
{
    progress->trace = trace->number;
    progress->series.count = 0;
    for (uint32_t i = 0; !trace->unknowns && i < trace->steps.count; i++) {
        const struct traced_step *step = &trace->steps.items[i];
        struct progress_history *history = &step->decoded->progress;
        if (!step->value)
            continue;
        if (history->trace != trace->number) {
            history->low = history->high ? LESSER(history->low, step->value) : step->value;
            history->high = GREATER(history->high, step->value);
            history->trace = trace->number;
            history->index = (uint32_t)progress->series.count;
            vector_push(&progress->series,
                        (struct progress_series){step->decoded, step->value, step->value, i, i, 0,
                                                 0, false});
        }
        struct progress_series *series = &progress->series.items[history->index];
        int64_t move = (int64_t)(step->value - series->last);
        series->is_erratic |= move != (int32_t)move || (move < 0 && series->longest_move > 0) ||
                              (move > 0 && series->longest_move < 0);
        if (!series->is_erratic && llabs(move) > llabs(series->longest_move))
            series->longest_move = move;
        series->last = step->value;
        series->last_step = i;
        series->count++;
    }
}

/* For each instruction; 0 for a series that is no measure of progress. */
static double rate_of(const struct progress_series *series)
{
    double moved = (double)(int64_t)(series->last - series->first);
    if (series->is_erratic || series->count < FEWEST_VALUES || moved == 0 ||
        fabs((double)series->longest_move) * series->count > ERRATIC_MOVE * fabs(moved))
        return 0;
    return moved / (series->last_step - series->first_step);
}

/* A stream that is still about where it was goes over the same block again and again. So does one
 * that only creeps forward, however little of its data has been seen so far. */
static void note_lingering(struct access_history *history, double moved, double expected,
                           bool keeps_forward)
{
    double usual =
        fmin(fabs(expected),
             keeps_forward ? INFINITY : (double)footprint_bytes(&history->footprint) / 3);
    int level = history->lingering + (fabs(moved) < LINGERING * usual ? 1 : -2);
    history->lingering = GREATER(LESSER(level, 4), -1);
}

double progress_finish(struct progress *progress, const struct trace *next, double expected)
{
    if (!next) {
        vector_for_each (series, &progress->series)
            series->decoded->progress.backward++;
        return 0;
    }
    AUTO(vector_free) struct VECTOR(double) counts = {0};
    for (uint32_t i = 0; i < next->steps.count && !next->steps.items[i].is_undecided; i++) {
        const struct traced_step *step = &next->steps.items[i];
        struct progress_history *history = &step->decoded->progress;
        if (!step->value || history->trace != progress->trace)
            continue;
        history->trace = 0;
        const struct progress_series *series = &progress->series.items[history->index];
        double rate = rate_of(series);
        if (rate == 0)
            continue;
        double moved = (double)(int64_t)(step->value - series->first);
        double count = moved / rate + series->first_step - i;
        (*(count > 0 ? &history->forward : &history->backward))++;
        bool keeps_forward = count > 0 && history->forward >= FEWEST_FORWARD &&
                             history->forward >= FORWARD_FOR_EACH_BACKWARD * history->backward;
        if (step->decoded->accesses &&
            (count > 0 || history->forward < FORWARD_FOR_EACH_BACKWARD * history->backward))
            note_lingering(step->decoded->accesses, moved, rate * expected, keeps_forward);
        /* A loop that starts again about once between samples only seems to creep forward. */
        if (keeps_forward && (double)(history->high - history->low) > 1.5 * fabs(rate * expected))
            vector_push(&counts, count);
    }
    vector_sort(&counts, compare_doubles);
    /* A value that moves only part of the time, as either side of a merge does, shows too few. */
    return counts.count ? counts.items[3 * counts.count / 4] : 0;
}

void progress_free(struct progress *progress)
{
    vector_free(&progress->series);
}
