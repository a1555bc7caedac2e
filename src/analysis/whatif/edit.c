#include "analysis/whatif/edit.h"

#include "analysis/whatif/replay.h"

#include <math.h>

/* What no replay can know: how runs vary, and what an edit does to caches and to the scheduler. */
#define LEAST_DOUBT 0.02
#define DOUBT_OF_SAVING 0.08

/* The parts of the edited code's time that go. */
struct cut_depth {
    double running, waiting;
};

/* Over the first `count` of the schedule's samples. */
struct sample_sums {
    uint32_t count;
    double all, cut, held_cut, slack, slack_cut;
};

static bool is_edited(const struct edit *edit, const struct stack_time *time)
{
    return time->is_selected && edit->stacks[time->stack];
}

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

static double length_of(const struct segment_work *work)
{
    return work->ns[PHASE_SLEEP] + work->ns[PHASE_RUN] + work->ns[PHASE_SLEEP_LOCKED] +
           work->ns[PHASE_RUN_LOCKED];
}

static double busy_time(const struct segment *segment)
{
    return (double)segment->running_ns + segment->outside_ns;
}

static double own_time(const struct segment *segment)
{
    return busy_time(segment) + segment->runnable_ns;
}

static double left_of(double all, double cut)
{
    return fmax(all - cut, 0);
}

static struct segment_work edit_segment(const struct edit *edit, size_t at, struct cut_depth depth,
                                        enum assumptions assumptions)
{
    const struct segment *segment = &edit->schedule->segments.items[at];
    const struct segment_cut *cut = &edit->cuts[at];
    if (segment->polls & (1 << assumptions))
        return (struct segment_work){0};
    double running = left_of(segment->running_ns, depth.running * cut->running_ns);
    double outside = left_of(segment->outside_ns, depth.waiting * cut->outside_ns);
    if (assumptions == ASSUME_LOOSE) {
        double hastened = depth.running * edit->running_ns /
                          fmax(fmin(edit->schedule->running_ns, edit->schedule->elapsed_ns), 1);
        outside = left_of(outside, hastened * segment->unknown_ns);
    }
    /* To shorten the wait for a lock is to hold it for less, whatever the holder does. */
    double still_held = 1 - depth.waiting * edit->lock_parts[segment->lock];
    double held_running =
        fmin(fmin(left_of(segment->held_running_ns, depth.running * cut->held_running_ns), running),
             still_held * segment->held_running_ns);
    double held_outside =
        fmin(fmin(left_of(segment->held_outside_ns, depth.waiting * cut->held_outside_ns), outside),
             still_held * segment->held_outside_ns);
    /* Other programs had the cores for that time, and dwell's recorder is one of them. */
    double runnable = assumptions == ASSUME_TIGHT ? segment->runnable_ns : 0;
    double stretch = segment->running_ns > 0 ? runnable / segment->running_ns : 0;
    return (struct segment_work){{
        [PHASE_SLEEP] = outside - held_outside + stretch * (running - held_running) +
                        (segment->running_ns > 0 ? 0 : runnable),
        [PHASE_RUN] = running - held_running,
        [PHASE_SLEEP_LOCKED] = held_outside + stretch * held_running,
        [PHASE_RUN_LOCKED] = held_running,
    }};
}

/* Two threads that wait for each other are each the late one for a part of the time. In the part in
 * which the partner is, this thread's work has slack, and it waits for what that does not cover. */
struct turn {
    double waits, slack, slack_left; /* the last with the edit */
    double late_left;                /* the part of its other work that the edit leaves */
};

static struct turn turn_of(const struct edit *edit, size_t at, enum assumptions assumptions,
                           const struct segment_work *work)
{
    const struct segment *segment = &edit->schedule->segments.items[at];
    const struct segment *partner = &edit->schedule->segments.items[segment->partner];
    const struct segment_cut *cut = &edit->cuts[at];
    double own = busy_time(segment), gone = left_of(own, length_of(&work[at]));
    if (!segment->takes_turns)
        return (struct turn){.late_left = own > 0 ? length_of(&work[at]) / own : 1};
    double length = (double)(segment->end_ns - segment->start_ns);
    double scale = length / fmax((double)(partner->end_ns - partner->start_ns), 1);
    double other = scale * busy_time(partner);
    double brief = left_of(segment->brief_ns, scale * partner->runnable_ns);
    /* Threads that spin keep their cores, so one that lost its core held both up. */
    if (segment->spins)
        length =
            fmin(own + brief, other + left_of(scale * partner->brief_ns, segment->runnable_ns));
    /* They must have worked at once for as long as their work exceeds the time for it. */
    double both = fmin(left_of(own + other, length), fmin(own, other));
    double waits = segment->spins ? other - both : fmax(other - both, brief);
    double slack = both * waits / fmax(waits + own - both, 1);
    double slack_gone = gone * slack / fmax(own, 1);
    if (segment->shows_slack) {
        slack = cut->all_slack_ns;
        slack_gone = gone * cut->slack_ns / fmax(cut->running_ns, 1);
    }
    if (assumptions != ASSUME_LIKELY)
        slack_gone = assumptions == ASSUME_LOOSE ? left_of(gone, own - slack) : fmin(gone, slack);
    double late = own - slack;
    return (struct turn){waits, slack, left_of(slack, slack_gone),
                         late > 1 ? left_of(length_of(&work[at]), left_of(slack, slack_gone)) / late
                                  : 1 - gone / fmax(own, 1)};
}

static void add_turns(const struct edit *edit, enum assumptions assumptions,
                      struct segment_work *work)
{
    const struct schedule *schedule = edit->schedule;
    AUTO_FREE struct turn *turns = xcalloc(schedule->segments.count, sizeof *turns);
    for (size_t at = 1; at < schedule->segments.count; at++)
        turns[at] = turn_of(edit, at, assumptions, work);
    for (size_t at = 1; at < schedule->segments.count; at++) {
        double partners_left = turns[schedule->segments.items[at].partner].late_left;
        work[at].ns[PHASE_SLEEP] +=
            left_of((turns[at].slack + turns[at].waits) * partners_left, turns[at].slack_left);
    }
}

struct member_load {
    double before, after, fixed; /* `fixed` is the part of `after` that no other thread can take */
};

static struct member_load load_of(const struct edit *edit, const struct pool_member *member,
                                  const struct segment_work *work, struct cut_depth depth)
{
    const struct schedule *schedule = edit->schedule;
    struct member_load load = {0};
    for (uint32_t at = member->first; at < member->end; at++) {
        load.before += own_time(&schedule->segments.items[at]);
        load.after += length_of(&work[at]);
    }
    const struct stack_times *lists[] = {&schedule->samples, &schedule->waits};
    double all = 0, fixed = 0;
    for (size_t list = 0; list < LENGTH(lists); list++) {
        size_t first = stack_times_from(lists[list], member->first);
        size_t end = stack_times_from(lists[list], member->end);
        size_t stride = 1 + (end - first) / 1024;
        for (size_t i = first; i < end; i += stride) {
            const struct stack_time *time = &lists[list]->items[i];
            double gone = !is_edited(edit, time) ? 0 : list ? depth.waiting : depth.running;
            double left =
                time->is_for_lock ? 0 : time->length_ns * left_of(1, gone) * (double)stride;
            all += left;
            fixed += time->is_movable ? 0 : left;
        }
    }
    load.fixed = load.after * fixed / fmax(all, 1);
    return load;
}

/* Moves work within a pool, so that all its threads end sooner by the same time. */
static void rebalance(const struct edit *edit, const struct pool_member *members, size_t count,
                      struct segment_work *work, struct cut_depth depth, bool moves_all)
{
    AUTO_FREE struct member_load *loads = xcalloc(count, sizeof *loads);
    struct segment_work mix = {0};
    double low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        if (!moves_all && !members[i].shares_work)
            continue;
        loads[i] = load_of(edit, &members[i], work, depth);
        loads[i].fixed = moves_all ? 0 : loads[i].fixed;
        high = fmax(high, loads[i].before);
        for (uint32_t at = members[i].first; at < members[i].end; at++)
            for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
                mix.ns[phase] += work[at].ns[phase];
    }
    for (unsigned halving = 0; halving < 24; halving++) {
        double sooner = (low + high) / 2, room = 0;
        for (size_t i = 0; i < count; i++)
            room += fmax(loads[i].before - sooner, loads[i].fixed);
        *(room >= length_of(&mix) ? &low : &high) = sooner;
    }
    for (size_t i = 0; i < count; i++) {
        double target = fmax(loads[i].before - low, loads[i].fixed);
        for (uint32_t at = members[i].first; loads[i].before > 0 && at < members[i].end; at++) {
            const struct segment *segment = &edit->schedule->segments.items[at];
            double taken = (target - loads[i].after) * own_time(segment) / loads[i].before /
                           fmax(length_of(&mix), 1);
            for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
                enum phase into = segment->lock ? phase : phase % PHASE_SLEEP_LOCKED;
                if (target < loads[i].after)
                    work[at].ns[phase] *= target / loads[i].after;
                else
                    work[at].ns[into] += taken * mix.ns[phase];
            }
        }
    }
}

static void fill_work(const struct edit *edit, struct cut_depth depth, enum assumptions assumptions,
                      struct segment_work *work)
{
    const struct schedule *schedule = edit->schedule;
    for (size_t at = 1; at < schedule->segments.count; at++)
        work[at] = edit_segment(edit, at, depth, assumptions);
    const struct pool_member *members = schedule->pool_members.items;
    for (size_t first = 0, i = 0; assumptions != ASSUME_TIGHT && i < schedule->pool_members.count;
         i++)
        if (members[i].is_last) {
            rebalance(edit, &members[first], i + 1 - first, work, depth,
                      assumptions == ASSUME_LOOSE);
            first = i + 1;
        }
    add_turns(edit, assumptions, work);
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

/* The share of their time in which threads were kept from a free core. */
static double crowding_of(const struct schedule *schedule)
{
    return schedule->runnable_ns / fmax(schedule->running_ns + schedule->runnable_ns, 1);
}

static double doubt_of(const struct edit *edit, struct cut_depth depth, double saving,
                       double misfit)
{
    const struct schedule *schedule = edit->schedule;
    double serial = fmin(serial_saving(edit, depth), 1);
    /* A thread that was kept from a free core may have been kept by any of the others. */
    double crowding = crowding_of(schedule);
    return fmin(LEAST_DOUBT, serial / 2) + DOUBT_OF_SAVING * saving + misfit * serial / 4 +
           crowding * fabs(serial - saving) / 2;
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
        saving.low = fmin(saving.low, savings[assumed] - doubt);
        /* Such a thread came late, and so missed waits that the edit would shorten. */
        double hidden = fmin(crowding_of(edit->schedule) * savings[assumed],
                             left_of(serial_saving(edit, depths[assumed]), savings[assumed]));
        saving.high = fmin(fmax(saving.high, savings[assumed] + doubt + hidden), 1);
    }
    saving.likely = savings[ASSUME_LIKELY];
    return saving;
}
