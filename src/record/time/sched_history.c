#include "record/time/sched_history.h"

#include "base/clock.h"
#include "record/time/spans.h"

#define LONGEST_UNSETTLED (250 * MILLISECOND)
#define LONGEST_UNSEEN (2 * SECOND)
#define LONGEST_SWITCH (20 * MICROSECOND)
/* The scheduler's sum for a running thread is up to a tick old. */
#define LONGEST_TICK (10 * MILLISECOND)
#define SMALLEST_PREEMPTION_ROW (100 * MICROSECOND)

void sched_history_free(struct sched_history *history)
{
    vector_free(&history->unsettled);
    wait_pool_free(&history->pool);
}

static void add_span(struct sched_history *history, struct charger *charger, uint64_t start,
                     uint64_t length, uint64_t running, uint64_t runnable)
{
    history->running_ns += running;
    history->runnable_ns += runnable;
    history->blocked_ns += length - running - runnable;
    spans_add(charger->store, &history->span,
              (struct span){start, length, running, runnable, history->thread});
}

static void settle_wait(struct sched_history *history, struct charger *charger,
                        const struct sched_interval *interval, uint64_t waking, uint64_t switching)
{
    switching = LESSER(switching, interval->length - waking);
    history->switching_ns -= (int64_t)switching;
    struct wait wait = {interval->start, interval->length - waking - switching, waking,
                        interval->stack, interval->measure};
    add_span(history, charger, wait.start, wait.blocked_ns, 0, 0);
    add_span(history, charger, wait.start + wait.blocked_ns, waking + switching, switching, waking);
    if (interval->is_whole)
        wait_pool_add(&history->pool, charger, history->thread, &wait);
    else
        wait_charge(charger, history->thread, &wait);
}

/* The waking time goes to the waits in proportion to how much of it each could hold. */
static void settle(struct sched_history *history, struct charger *charger, uint64_t switching)
{
    uint64_t waking = (uint64_t)GREATER(history->waking_ns, 0), room = 0, waits = 0;
    history->waking_ns -= (int64_t)waking;
    vector_for_each (interval, &history->unsettled) {
        room += interval->ends_in_waking ? LESSER(interval->length, waking) : 0;
        waits += interval->ends_in_waking;
    }
    uint64_t each_switch = LESSER(switching / GREATER(waits, 1), LONGEST_SWITCH);
    double share = room > waking ? (double)waking / (double)room : 1;
    vector_for_each (interval, &history->unsettled) {
        uint64_t length = interval->length;
        if (interval->state == SCHED_STATE_RUNNING)
            add_span(history, charger, interval->start, length, length, 0);
        else if (interval->state == SCHED_STATE_RUNNABLE)
            add_span(history, charger, interval->start, length, 0, length);
        else if (interval->ends_in_waking)
            settle_wait(history, charger, interval,
                        (uint64_t)(share * (double)LESSER(length, waking)), each_switch);
        else
            settle_wait(history, charger, interval, 0, 0);
    }
    history->unsettled.count = 0;
}

static void note_preempted(struct sched_history *history, uint64_t start, uint64_t length)
{
    if (!history->preempted_ns)
        history->preempted_at = start;
    history->preempted_ns += length;
}

/* The wait has lasted until `time`. */
static void check_deadline(struct sched_history *history, struct charger *charger, uint64_t time)
{
    if (!history->wait_stack || !history->wait_deadline || time < history->wait_deadline)
        return;
    struct measure measure = *measure_at(charger->store, history->wait_measure);
    measure.timed_out = true;
    history->wait_measure = measure_intern(charger->store, &measure);
    history->wait_deadline = 0;
}

static void end_interval(struct sched_history *history, struct charger *charger, uint64_t time,
                         bool state_ends)
{
    uint64_t length = time - LESSER(time, history->since);
    bool wakes = state_ends &&
                 (history->state == SCHED_STATE_BLOCKED || history->state == SCHED_STATE_UNKNOWN);
    if (wakes)
        check_deadline(history, charger, time + LONGEST_SWITCH);
    if (history->state == SCHED_STATE_RUNNABLE)
        history->waking_ns -= (int64_t)length;
    if (history->state == SCHED_STATE_RUNNING)
        history->switching_ns -= (int64_t)length;
    if (length && !charger->paused) {
        if (history->state == SCHED_STATE_RUNNABLE)
            note_preempted(history, history->since, length);
        vector_push(&history->unsettled,
                    (struct sched_interval){history->since, length, history->state,
                                            wakes && !history->is_cut, wakes, history->wait_stack,
                                            history->wait_measure});
    }
    history->since += length;
    history->is_cut = !state_ends;
    if (history->unsettled.count && time > history->unsettled.items[0].start + LONGEST_UNSETTLED &&
        !wakes)
        settle(history, charger, 0);
}

void sched_history_switch(struct sched_history *history, struct charger *charger, uint64_t time,
                          bool out, bool preempted)
{
    if (out && history->state == SCHED_STATE_UNKNOWN)
        history->state = SCHED_STATE_RUNNING;
    end_interval(history, charger, time, true);
    history->state = !out        ? SCHED_STATE_RUNNING
                     : preempted ? SCHED_STATE_RUNNABLE
                                 : SCHED_STATE_BLOCKED;
    history->wait_stack = 0;
}

void sched_history_lose_track(struct sched_history *history, struct charger *charger, uint64_t time)
{
    if (history->state == SCHED_STATE_BLOCKED)
        end_interval(history, charger, time, false);
    history->state = SCHED_STATE_UNKNOWN;
    history->wait_stack = 0;
}

void sched_history_off_cpu_sample(struct sched_history *history, struct charger *charger,
                                  stack_id stack, measure_id measure, uint64_t deadline)
{
    if (history->state == SCHED_STATE_UNKNOWN)
        history->state = SCHED_STATE_BLOCKED;
    if (history->state == SCHED_STATE_BLOCKED || !charger->sees_switches) {
        history->wait_stack = stack;
        history->wait_measure = measure;
        history->wait_deadline = deadline;
    }
}

static void charge_preempted(struct sched_history *history, struct charger *charger, stack_id stack)
{
    if (history->preempted_ns)
        wait_charge(charger, history->thread,
                    &(struct wait){history->preempted_at, 0, history->preempted_ns, stack, 0});
    history->preempted_ns = 0;
}

void sched_history_sample(struct sched_history *history, struct charger *charger, stack_id stack)
{
    if (history->state == SCHED_STATE_UNKNOWN)
        history->state = SCHED_STATE_RUNNING;
    if (history->preempted_ns >= SMALLEST_PREEMPTION_ROW)
        charge_preempted(history, charger, stack);
}

static void add_polled_span(struct sched_history *history, struct charger *charger, uint64_t time,
                            uint64_t running, uint64_t runnable)
{
    uint64_t length = time - LESSER(time, history->since);
    running = LESSER(running, length);
    if (!charger->paused)
        add_span(history, charger, history->since, length, running,
                 LESSER(runnable, length - running));
    history->since += length;
}

void sched_history_schedule(struct sched_history *history, struct charger *charger, uint64_t time,
                            const struct event *event)
{
    if (!charger->sees_switches) {
        add_polled_span(history, charger, time, event->schedule.running_ns,
                        event->schedule.runnable_ns);
        return;
    }
    history->waking_ns += (int64_t)event->schedule.runnable_ns;
    history->switching_ns = GREATER(history->switching_ns + (int64_t)event->schedule.running_ns,
                                    -(int64_t)LONGEST_TICK);
    int64_t present =
        history->state == SCHED_STATE_RUNNING ? (int64_t)time - (int64_t)history->since : 0;
    settle(history, charger, (uint64_t)GREATER(history->switching_ns - present, 0));
}

void sched_history_waited(struct sched_history *history, struct charger *charger, uint64_t time,
                          const struct event *event)
{
    if (charger->paused)
        return;
    check_deadline(history, charger, time - LESSER(time, event->waited.runnable_ns));
    struct wait wait = {0, event->waited.blocked_ns, event->waited.runnable_ns,
                        event->waited.unseen ? 0 : history->wait_stack, history->wait_measure};
    wait.start = time - LESSER(time, wait.blocked_ns + wait.runnable_ns);
    if (!event->waited.after_off_cpu_sample) {
        note_preempted(history, wait.start + wait.blocked_ns, wait.runnable_ns);
        wait.runnable_ns = 0;
    }
    wait_charge(charger, history->thread, &wait);
}

void sched_history_checkpoint(struct sched_history *history, struct charger *charger, uint64_t time)
{
    bool awaits_off_cpu_sample = history->state != SCHED_STATE_RUNNING && !history->wait_stack;
    if (charger->sees_switches &&
        time > history->since + (awaits_off_cpu_sample ? LONGEST_UNSEEN : LONGEST_UNSETTLED))
        end_interval(history, charger, time, false);
    if (history->unsettled.count && time > history->unsettled.items[0].start + LONGEST_UNSETTLED)
        settle(history, charger, 0);
    wait_pool_expire(&history->pool, charger, history->thread, time - LESSER(time, LONGEST_UNSEEN));
    if (time > history->span.start_ns + LONGEST_UNSETTLED)
        spans_close(charger->store, &history->span);
}

void sched_history_close(struct sched_history *history, struct charger *charger, uint64_t time)
{
    if (charger->sees_switches)
        end_interval(history, charger, time, false);
    else if (charger->sees_schedule)
        add_polled_span(history, charger, time, 0, 0);
    settle(history, charger, 0);
    charge_preempted(history, charger, 0);
    wait_pool_expire(&history->pool, charger, history->thread, UINT64_MAX);
    spans_close(charger->store, &history->span);
}
