#include "analysis/whatif/edit.h"

#include "analysis/whatif/work.h"

#include <math.h>

/* What no replay can know: how runs vary, and what an edit does to caches and to the scheduler. */
#define LEAST_DOUBT 0.025
#define DOUBT_OF_SAVING 0.05
/* Of the edited time, for each part of the run that was disturbed. */
#define DOUBT_OF_DISTURBANCE 0.3
#define MARGIN_WITH_THREADS 1.125

/* Over the first `count` of the schedule's samples. */
struct sample_sums {
    uint32_t count;
    double all, cut, held_cut, slack, slack_cut;
};

/* Moves the sums on, or back, to be those of the samples before `to`. */
static void move_sums(const struct edit *edit, struct sample_sums *sums, uint32_t to)
{
    const struct schedule *schedule = edit->schedule;
    while (sums->count != to) {
        bool goes_on = sums->count < to;
        const struct stack_time *sample =
            &schedule->samples.items[goes_on ? sums->count++ : --sums->count];
        double length_ns = goes_on ? sample->length_ns : -sample->length_ns;
        sums->all += length_ns;
        sums->slack += sample->has_slack ? length_ns : 0;
        if (is_edited(edit, sample)) {
            sums->cut += length_ns;
            sums->slack_cut += sample->has_slack ? length_ns : 0;
            sums->held_cut += schedule->graph->lock_held[sample->stack] ? length_ns : 0;
        }
    }
}

/* A sample tells for certain unless the code changes between it and the next. */
static double sampling_variance(const struct edit *edit)
{
    double variance = 0;
    bool was_edited = false;
    vector_for_each (sample, &edit->schedule->samples) {
        bool is_now = is_edited(edit, sample);
        variance += is_now != was_edited ? (double)sample->length_ns * sample->length_ns / 3 : 0;
        was_edited = is_now;
    }
    return variance;
}

static double selected_part(const struct edit *edit)
{
    double all = 0, selected = 0;
    vector_for_each (sample, &edit->schedule->samples) {
        all += edit->stacks[sample->stack] ? sample->length_ns : 0;
        selected += is_edited(edit, sample) ? sample->length_ns : 0;
    }
    return selected / fmax(all, 1);
}

static void cut_running(struct edit *edit)
{
    const struct schedule *schedule = edit->schedule;
    struct sample_sums from = {0}, to = {0};
    for (size_t at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &schedule->segments.items[at];
        if (segment->first_sample == to.count)
            from = to;
        move_sums(edit, &from, segment->first_sample);
        move_sums(edit, &to, segment->end_sample);
        double scale = segment->running_ns / fmax(to.all - from.all, 1);
        edit->cuts[at].running_ns = (float)(scale * (to.cut - from.cut));
        edit->cuts[at].held_running_ns =
            fminf((float)(scale * (to.held_cut - from.held_cut)), segment->held_running_ns);
        edit->cuts[at].slack_ns = (float)(scale * (to.slack_cut - from.slack_cut));
        edit->cuts[at].all_slack_ns = (float)(scale * (to.slack - from.slack));
        edit->running_ns += edit->cuts[at].running_ns;
    }
    edit->sampling_error =
        fmin(1.96 * sqrt(sampling_variance(edit)) / fmax(edit->running_ns, 1), 1);
}

static void cut_waiting(struct edit *edit)
{
    const struct schedule *schedule = edit->schedule;
    double of_lock[MOST_GRAPH_LOCKS + 1] = {0};
    vector_for_each (wait, &schedule->waits) {
        float cut = is_edited(edit, wait) ? wait->length_ns : 0;
        if (wait->is_for_lock) {
            uint64_t lock = map_value(&schedule->graph->lock_of_wait, wait->stack);
            of_lock[lock] += wait->length_ns;
            edit->lock_parts[lock] += cut;
            edit->lock_ns += cut;
            continue;
        }
        uint8_t lock = schedule->graph->lock_held[wait->stack];
        edit->cuts[wait->segment].outside_ns += cut;
        edit->cuts[wait->segment].held_outside_ns +=
            lock && lock == schedule->segments.items[wait->segment].lock ? cut : 0;
        edit->outside_ns += cut;
    }
    for (size_t lock = 1; lock <= MOST_GRAPH_LOCKS; lock++)
        edit->lock_parts[lock] /= fmax(of_lock[lock], 1);
}

void edit_open(struct edit *edit, struct schedule *schedule, const bool *stacks)
{
    *edit = (struct edit){schedule, stacks,
                          .cuts = xcalloc(schedule->segments.count + 1, sizeof *edit->cuts)};
    cut_running(edit);
    cut_waiting(edit);
    if (schedule->goroutines.process)
        edit->selected = selected_part(edit);
}

void edit_close(struct edit *edit)
{
    free(TAKE(edit->cuts));
}

void edit_spread(struct edit *edit, const struct edit *whole, double threads, bool under_lock)
{
    struct schedule *schedule = whole->schedule;
    *edit = (struct edit){schedule, whole->stacks,
                          xcalloc(schedule->segments.count + 1, sizeof *edit->cuts),
                          .sampling_error = whole->sampling_error};
    for (size_t at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &schedule->segments.items[at];
        double cores = schedule->jobs[schedule->graph->threads[segment->thread].job].cores;
        double gone = fmax(1 - fmax(segment->working, 1) / fmin(threads, cores), 0);
        const struct segment_cut *cut = &whole->cuts[at];
        float held_ns = cut->held_running_ns * (float)gone;
        edit->cuts[at].held_running_ns = under_lock ? held_ns : 0;
        edit->cuts[at].running_ns = under_lock ? held_ns : cut->running_ns * (float)gone - held_ns;
        edit->running_ns += edit->cuts[at].running_ns;
    }
}

/* A replay without the edit need not take just as long as the run did, so the two replays are
 * compared with each other. `misfit` is how far off the first one is. */
static double replay_saving(const struct edit *edit, struct cut_depth depth,
                            enum assumptions assumptions, double *misfit)
{
    struct schedule *schedule = edit->schedule;
    AUTO_FREE struct segment_work *work = xcalloc(schedule->segments.count + 1, sizeof *work);
    AUTO_FREE struct segment_work *unedited = NULL;
    fill_work(edit, depth, assumptions, work);
    double saved_ns = 0;
    *misfit = 0;
    for (size_t job = 0; job < schedule->graph->jobs.count; job++) {
        if (!schedule->jobs[job].threads.count)
            continue;
        double *before_ns = &schedule->jobs[job].replayed_ns[assumptions];
        if (*before_ns == 0 && !unedited) {
            unedited = xcalloc(schedule->segments.count, sizeof *unedited);
            fill_work(edit, (struct cut_depth){0}, assumptions, unedited);
        }
        if (*before_ns == 0)
            *before_ns = fmax(replay_job(schedule, job, unedited, assumptions), 1);
        double elapsed_ns = (double)schedule->graph->jobs.items[job].elapsed_ns;
        saved_ns += elapsed_ns * (1 - replay_job(schedule, job, work, assumptions) / *before_ns);
        *misfit += fabs(*before_ns - elapsed_ns) / fmax(schedule->elapsed_ns, 1);
    }
    return fmax(saved_ns / fmax(schedule->elapsed_ns, 1), 0);
}

/* The saving if nothing of the edited time overlapped with anything. */
static double serial_saving(const struct edit *edit, struct cut_depth depth)
{
    const struct schedule *schedule = edit->schedule;
    double stretch = 1 + schedule->runnable_ns / fmax(schedule->running_ns, 1);
    return (depth.running * edit->running_ns * stretch +
            depth.waiting * (edit->outside_ns + edit->lock_ns)) /
           fmax(schedule->elapsed_ns, 1);
}

/* A thread that was kept from a free core came late, and so had other waits than it would alone. */
static double doubt_of(const struct edit *edit, struct cut_depth depth, double saving,
                       double misfit)
{
    const struct schedule *schedule = edit->schedule;
    double crowding = schedule->runnable_ns / fmax(schedule->running_ns + schedule->runnable_ns, 1);
    double serial = fmin(serial_saving(edit, depth), 1);
    return LEAST_DOUBT * fmin(0.2 + 10 * serial, 1) + DOUBT_OF_SAVING * saving +
           DOUBT_OF_DISTURBANCE * (crowding + misfit) * serial;
}

static struct cut_depth deepest(const struct edit *edit, double of_running, double of_waiting)
{
    return (struct cut_depth){of_running * (1 + edit->sampling_error), of_waiting};
}

struct predicted_share edit_saving(const struct edit *edit, struct predicted_share of_running,
                                   struct predicted_share of_waiting)
{
    const struct cut_depth depths[ASSUMPTION_COUNT] = {
        [ASSUME_LIKELY] = {of_running.likely, of_waiting.likely},
        [ASSUME_LOOSE] = deepest(edit, of_running.high, of_waiting.high),
        [ASSUME_TIGHT] = {of_running.low * (1 - edit->sampling_error), of_waiting.low},
    };
    double savings[ASSUMPTION_COUNT], misfits[ASSUMPTION_COUNT];
    for (enum assumptions assumed = 0; assumed < ASSUMPTION_COUNT; assumed++)
        savings[assumed] = replay_saving(edit, depths[assumed], assumed, &misfits[assumed]);

    struct predicted_share saving = {.low = 1};
    for (enum assumptions assumed = 0; assumed < ASSUMPTION_COUNT; assumed++) {
        double doubt = doubt_of(edit, depths[assumed], savings[assumed], misfits[ASSUME_TIGHT]);
        saving.low = fmax(fmin(saving.low, savings[assumed] - doubt), -LEAST_DOUBT);
        saving.high = fmin(fmax(saving.high, savings[assumed] + doubt), 1);
    }
    saving.likely = savings[ASSUME_LIKELY];
    return saving;
}

double edit_margin(const struct edit *edit)
{
    const struct schedule *schedule = edit->schedule;
    for (size_t job = 0; job < schedule->graph->jobs.count; job++)
        if (schedule->jobs[job].threads.count > 1)
            return MARGIN_WITH_THREADS;
    return 1;
}
