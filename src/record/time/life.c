#include "record/time/life.h"

#include "base/clock.h"
#include "record/time/spans.h"

#define LONGEST_UNSETTLED (250 * MILLISECOND)
#define LONGEST_UNSEEN (2 * SECOND)
#define LONGEST_SWITCH (20 * MICROSECOND)
/* The scheduler's sum for a running thread is up to a tick old. */
#define LONGEST_TICK (10 * MILLISECOND)
#define SMALLEST_PREEMPTION_ROW (100 * MICROSECOND)

void life_free(struct life *life)
{
    vector_free(&life->unsettled);
    wait_pool_free(&life->pool);
}

static void add_span(struct life *life, struct books *books, uint64_t start, uint64_t length,
                     uint64_t running, uint64_t runnable)
{
    life->running_ns += running;
    life->runnable_ns += runnable;
    life->blocked_ns += length - running - runnable;
    spans_add(books->store, &life->span,
              (struct span){start, length, running, runnable, life->thread});
}

static void settle_wait(struct life *life, struct books *books, const struct stretch *stretch,
                        uint64_t waking, uint64_t switching)
{
    switching = LESSER(switching, stretch->length - waking);
    life->switching_ns -= (int64_t)switching;
    struct wait wait = {stretch->start, stretch->length - waking - switching, waking,
                        stretch->stack, stretch->measure};
    add_span(life, books, wait.start, wait.blocked_ns, 0, 0);
    add_span(life, books, wait.start + wait.blocked_ns, waking + switching, switching, waking);
    if (stretch->is_whole)
        wait_pool_add(&life->pool, books, life->thread, &wait);
    else
        wait_charge(books, life->thread, &wait);
}

/* The waking time goes to the waits in proportion to how much of it each could hold. */
static void settle(struct life *life, struct books *books, uint64_t switching)
{
    uint64_t waking = (uint64_t)GREATER(life->waking_ns, 0), room = 0, waits = 0;
    life->waking_ns -= (int64_t)waking;
    vector_for_each (stretch, &life->unsettled) {
        room += stretch->ends_in_waking ? LESSER(stretch->length, waking) : 0;
        waits += stretch->ends_in_waking;
    }
    uint64_t each_switch = LESSER(switching / GREATER(waits, 1), LONGEST_SWITCH);
    double share = room > waking ? (double)waking / (double)room : 1;
    vector_for_each (stretch, &life->unsettled) {
        uint64_t length = stretch->length;
        if (stretch->state == LIFE_RUNNING)
            add_span(life, books, stretch->start, length, length, 0);
        else if (stretch->state == LIFE_RUNNABLE)
            add_span(life, books, stretch->start, length, 0, length);
        else if (stretch->ends_in_waking)
            settle_wait(life, books, stretch, (uint64_t)(share * (double)LESSER(length, waking)),
                        each_switch);
        else
            settle_wait(life, books, stretch, 0, 0);
    }
    life->unsettled.count = 0;
}

static void note_preempted(struct life *life, uint64_t start, uint64_t length)
{
    if (!life->preempted_ns)
        life->preempted_at = start;
    life->preempted_ns += length;
}

static void end_stretch(struct life *life, struct books *books, uint64_t time, bool state_ends)
{
    uint64_t length = time - LESSER(time, life->since);
    bool wakes = state_ends && (life->state == LIFE_BLOCKED || life->state == LIFE_UNKNOWN);
    if (life->state == LIFE_RUNNABLE)
        life->waking_ns -= (int64_t)length;
    if (life->state == LIFE_RUNNING)
        life->switching_ns -= (int64_t)length;
    if (length && !books->paused) {
        if (life->state == LIFE_RUNNABLE)
            note_preempted(life, life->since, length);
        vector_push(&life->unsettled,
                    (struct stretch){life->since, length, life->state, wakes && !life->is_cut,
                                     wakes, life->wait_stack, life->wait_measure});
    }
    life->since += length;
    life->is_cut = !state_ends;
    if (life->unsettled.count && time > life->unsettled.items[0].start + LONGEST_UNSETTLED &&
        !wakes)
        settle(life, books, 0);
}

void life_switch(struct life *life, struct books *books, uint64_t time, bool out, bool preempted)
{
    if (out && life->state == LIFE_UNKNOWN)
        life->state = LIFE_RUNNING;
    end_stretch(life, books, time, true);
    life->state = !out ? LIFE_RUNNING : preempted ? LIFE_RUNNABLE : LIFE_BLOCKED;
    life->wait_stack = 0;
}

void life_off_cpu_sample(struct life *life, struct books *books, stack_id stack, measure_id measure)
{
    if (life->state == LIFE_UNKNOWN)
        life->state = LIFE_BLOCKED;
    if (life->state == LIFE_BLOCKED || !books->sees_switches) {
        life->wait_stack = stack;
        life->wait_measure = measure;
    }
}

static void charge_preempted(struct life *life, struct books *books, stack_id stack)
{
    if (life->preempted_ns)
        wait_charge(books, life->thread,
                    &(struct wait){life->preempted_at, 0, life->preempted_ns, stack, 0});
    life->preempted_ns = 0;
}

void life_sample(struct life *life, struct books *books, stack_id stack)
{
    if (life->state == LIFE_UNKNOWN)
        life->state = LIFE_RUNNING;
    if (life->preempted_ns >= SMALLEST_PREEMPTION_ROW)
        charge_preempted(life, books, stack);
}

static void add_polled_span(struct life *life, struct books *books, uint64_t time, uint64_t running,
                            uint64_t runnable)
{
    uint64_t length = time - LESSER(time, life->since);
    running = LESSER(running, length);
    if (!books->paused)
        add_span(life, books, life->since, length, running, LESSER(runnable, length - running));
    life->since += length;
}

void life_schedule(struct life *life, struct books *books, uint64_t time, const struct event *event)
{
    if (!books->sees_switches) {
        add_polled_span(life, books, time, event->schedule.running_ns, event->schedule.runnable_ns);
        return;
    }
    life->waking_ns += (int64_t)event->schedule.runnable_ns;
    life->switching_ns =
        GREATER(life->switching_ns + (int64_t)event->schedule.running_ns, -(int64_t)LONGEST_TICK);
    int64_t present = life->state == LIFE_RUNNING ? (int64_t)time - (int64_t)life->since : 0;
    settle(life, books, (uint64_t)GREATER(life->switching_ns - present, 0));
}

void life_waited(struct life *life, struct books *books, uint64_t time, const struct event *event)
{
    if (books->paused)
        return;
    struct wait wait = {0, event->waited.blocked_ns, event->waited.runnable_ns,
                        event->waited.unseen ? 0 : life->wait_stack, life->wait_measure};
    wait.start = time - LESSER(time, wait.blocked_ns + wait.runnable_ns);
    if (!event->waited.after_off_cpu_sample) {
        note_preempted(life, wait.start + wait.blocked_ns, wait.runnable_ns);
        wait.runnable_ns = 0;
    }
    wait_charge(books, life->thread, &wait);
}

void life_checkpoint(struct life *life, struct books *books, uint64_t time)
{
    bool awaits_off_cpu_sample = life->state != LIFE_RUNNING && !life->wait_stack;
    if (books->sees_switches &&
        time > life->since + (awaits_off_cpu_sample ? LONGEST_UNSEEN : LONGEST_UNSETTLED))
        end_stretch(life, books, time, false);
    if (life->unsettled.count && time > life->unsettled.items[0].start + LONGEST_UNSETTLED)
        settle(life, books, 0);
    wait_pool_expire(&life->pool, books, life->thread, time - LESSER(time, LONGEST_UNSEEN));
    if (time > life->span.start_ns + LONGEST_UNSETTLED)
        spans_close(books->store, &life->span);
}

void life_close(struct life *life, struct books *books, uint64_t time)
{
    if (books->sees_switches)
        end_stretch(life, books, time, false);
    else if (books->sees_schedule)
        add_polled_span(life, books, time, 0, 0);
    settle(life, books, 0);
    charge_preempted(life, books, 0);
    wait_pool_expire(&life->pool, books, life->thread, UINT64_MAX);
    spans_close(books->store, &life->span);
}
