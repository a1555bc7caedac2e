/* Turns what the tracer saw of a thread into events. */
#include "source/ptrace/state.h"

#include "arch/fault.h"

enum {
    /* A thread that is never caught on its core is sampled where it waits for one. */
    STARVED_PERIODS = 4
};

#define NAME_CHECK_NS (100 * MILLISECOND)
/* From our timer's interrupt until the round begins. */
#define WAKING_NS (15 * MICROSECOND)

static uint64_t period_of(const struct tracer *tracer, const struct traced_thread *thread)
{
    return tracer->period * thread->rounds_per_visit;
}

static void push_waited(struct tracer *tracer, const struct traced_thread *thread, uint64_t now,
                        uint64_t blocked_ns, uint64_t runnable_ns, bool unseen)
{
    if (!blocked_ns && !runnable_ns)
        return;
    struct event *event = event_new(EVENT_WAITED, thread->watch.pid, thread->watch.tid, now, 0);
    event->waited.blocked_ns = blocked_ns;
    event->waited.runnable_ns = runnable_ns;
    event->waited.after_glimpse = thread->ledger.after_glimpse;
    event->waited.unseen = unseen || !thread->ledger.has_glimpse;
    event_queue_push(tracer->queue, event);
}

void observe_settle(struct tracer *tracer, struct traced_thread *thread, uint64_t now, bool last)
{
    const struct watch *watch = &thread->watch;
    struct settlement paid =
        ledger_settle(&thread->ledger, now, &watch->schedule, tracer->period, last);
    tracer->running_ns += paid.running_ns;
    if (!tracer->follows)
        return;
    struct event *event = event_new(EVENT_SCHEDULE, watch->pid, watch->tid, now, 0);
    event->schedule.running_ns = paid.running_ns;
    event->schedule.runnable_ns = paid.runnable_ns;
    event_queue_push(tracer->queue, event);
    if (tracer->options.waits) {
        push_waited(tracer, thread, now, paid.glimpsed_ns, paid.runnable_ns, false);
        push_waited(tracer, thread, now, paid.unseen_ns, 0, true);
    }
}

void observe_close(struct tracer *tracer, struct traced_thread *thread)
{
    if (tracer->paused || !watch_read_schedule(&thread->watch))
        return;
    uint64_t now = clock_now();
    bool is_idle = thread->watch.schedule.turns == thread->idle_turns && thread->ledger.blocked;
    ledger_visit(&thread->ledger, now, is_idle ? SEEN_SAME_WAIT : SEEN_RUNNING);
    observe_settle(tracer, thread, now, true);
}

static void submit(struct tracer *tracer, struct traced_thread *thread, struct event *event)
{
    if (!tracer->follows) {
        event_queue_push(tracer->queue, event);
        return;
    }
    uint64_t time = event->time;
    mappings_submit(&thread->process->mappings, tracer->queue, event);
    if (time - thread->named_at > NAME_CHECK_NS)
        thread_check_name(tracer, thread, time);
}

void observe_glimpse(struct tracer *tracer, struct traced_thread *thread, struct event *glimpse)
{
    /* What is settled belongs to the glimpse before, and must be delivered ahead of this one. */
    observe_settle(tracer, thread, glimpse->time - 1, false);
    ledger_add_glimpse(&thread->ledger);
    submit(tracer, thread, glimpse);
}

void observe_stop(struct tracer *tracer, struct traced_thread *thread, uint64_t time,
                  uint64_t queued_ns, bool in_call)
{
    observe_settle(tracer, thread, time - 1, false);

    /* Where a thread waits for a core is the scheduler's choice, and not a random moment. That
     * holds even if it gave way to us, unless we came on time. */
    bool was_queued = thread->was_interrupted_late
                          ? queued_ns > 0
                          : queued_ns > time - thread->interrupted_at + WAKING_NS;
    tracer->displaced_thread |= queued_ns > 0;
    uint64_t unseen = thread->ledger.running_unseen;
    bool is_starved = unseen > (thread->ledger.has_sample ? STARVED_PERIODS * tracer->period
                                                          : tracer->period / 2);
    if (was_queued && (in_call || !is_starved || thread->kernel_only_until))
        return;

    const struct watch *watch = &thread->watch;
    uint64_t weight =
        ledger_add_sample(&thread->ledger, was_queued ? unseen : period_of(tracer, thread));
    thread->rounds_per_visit = 1;
    if (thread->kernel_only_until && !in_call && !registers_suggest_fault(&tracer->copy.registers))
        return;
    struct event *event = event_new(thread->kernel_only_until ? EVENT_KERNEL_SAMPLE : EVENT_SAMPLE,
                                    watch->pid, watch->tid, time, tracer->copy.bytes.size);
    stack_copy_place(&tracer->copy, event_extra(event), &event->sample.state);
    event->sample.weight = weight;
    event->sample.stopped = true;
    event->sample.in_call = in_call;
    submit(tracer, thread, event);
}
