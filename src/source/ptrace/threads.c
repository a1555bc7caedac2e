#include "source/ptrace/state.h"

#include "base/system/file.h"

#define FIRST_TAKEOVER_NS (30 * MILLISECOND)
#define FIRST_TAKEOVER_PERIODS 4
#define SIGNAL_STREAM_NS (100 * MILLISECOND)

bool thread_gets_ignored_signals(const struct traced_thread *thread)
{
    return thread->ignored_signal_at && clock_now() < thread->ignored_signal_at + SIGNAL_STREAM_NS;
}

struct traced_thread *thread_add(struct tracer *tracer, uint32_t pid, uint32_t tid)
{
    struct map_entry *entry = map_insert(&tracer->processes, pid);
    if (!entry->pointer) {
        uint64_t now = clock_now();
        struct traced_process fresh = {.mappings = {.pid = pid, .read_at = now},
                                       .workers = {.pid = pid, .searched_at = now},
                                       .stays_attached = tracer->follows};
        entry->pointer = xmemdup(&fresh, sizeof fresh);
    }
    struct traced_thread *thread = xcalloc(1, sizeof *thread);
    thread->watch = watch_new(pid, tid);
    thread->watch.is_polled = tracer->polls_states;
    thread->mend.tid = tid;
    thread->is_detached = !tracer->follows;
    thread->process = entry->pointer;
    thread->process->thread_count++;
    thread->idle_turns = UINT64_MAX;
    thread->rounds_per_visit = 1;
    thread->period = tracer->period;
    map_insert(&tracer->threads, tid)->pointer = thread;
    return thread;
}

void thread_begin(struct tracer *tracer, struct traced_thread *thread, uint64_t now)
{
    thread->accounting = accounting_open(now, &thread->watch.schedule);
    thread->idle_since = thread->polled.counted_until = now;
    thread->phase = THREAD_LIVE;
    thread->process->live_count++;
    if (!tracer->follows && !thread->kernel_only_until)
        tracer_log_set_sampled(&tracer->log, thread->watch.tid, now, true);
}

/* Each takeover is longer than the one before. */
void thread_take_over(struct tracer *tracer, struct traced_thread *thread)
{
    uint32_t tid = thread->watch.tid;
    thread->kernel_only_until = 0;
    thread->is_vectors_only = false;
    if (thread->phase == THREAD_LIVE)
        tracer_log_set_sampled(&tracer->log, tid, clock_now(), true);
    uint64_t least = GREATER(FIRST_TAKEOVER_NS, FIRST_TAKEOVER_PERIODS * tracer->period);
    uint64_t length = GREATER(4 * tracer_log_last_length(&tracer->log, tid), least);
    watch_read_schedule(&thread->watch);
    thread->deep_until = thread->watch.schedule.running_ns + LESSER(length, DEPTH_MEMORY_NS);
}

void thread_stand_by(struct tracer *tracer, struct traced_thread *thread)
{
    if (thread->phase == THREAD_LIVE && !thread->kernel_only_until)
        tracer_log_set_sampled(&tracer->log, thread->watch.tid, clock_now(), false);
    thread->kernel_only_until = STANDS_BY;
    thread->is_vectors_only = true;
}

void thread_check_name(struct tracer *tracer, struct traced_thread *thread, uint64_t now)
{
    const struct watch *watch = &thread->watch;
    AUTO_FREE char *name = file_read_text("/proc/%u/task/%u/comm", watch->pid, watch->tid);
    thread->named_at = now;
    if (name && strncmp(name, thread->name, sizeof thread->name - 1) != 0) {
        snprintf(thread->name, sizeof thread->name, "%s", name);
        event_queue_push(tracer->queue,
                         event_new_named(EVENT_NAME, watch->pid, watch->tid, now, name));
    }
}

void thread_end(struct tracer *tracer, struct traced_thread *thread)
{
    const struct watch *watch = &thread->watch;
    if (thread->phase == THREAD_LIVE) {
        struct traced_process *process = thread->process;
        process->live_count--;
        if (tracer->follows) {
            struct tracer_hooks *hooks = tracer->options.hooks;
            if (!process->live_count && (hooks || process->mappings.held.count))
                mappings_refresh(&process->mappings, tracer->queue, watch->tid);
            if (hooks)
                hooks->ended(hooks, watch->pid, watch->tid, !process->live_count,
                             tracer->closing || process->is_leaving);
            thread_check_name(tracer, thread, clock_now());
            observe_close(tracer, thread);
        } else if (!thread->kernel_only_until) {
            tracer_log_set_sampled(&tracer->log, watch->tid, clock_now(), false);
        }
    }
    thread->phase = THREAD_ENDED;
}

void thread_exit(struct tracer *tracer, struct traced_thread *thread)
{
    thread->is_exiting |= thread->phase == THREAD_LIVE && tracer->follows;
    thread_end(tracer, thread);
}

void thread_die(struct tracer *tracer, struct traced_thread *thread)
{
    const struct watch *watch = &thread->watch;
    thread_exit(tracer, thread);
    if (!thread->is_exiting)
        return;
    thread->is_exiting = false;
    tracer->reaped_at = clock_now();
    event_queue_push(tracer->queue,
                     event_new(EVENT_EXIT, watch->pid, watch->tid, tracer->reaped_at, 0));
}

void thread_forget(struct tracer *tracer, struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    if (thread->is_exiting)
        thread_die(tracer, thread);
    process->live_count -= thread->phase == THREAD_LIVE;
    if (--process->thread_count == 0) {
        mappings_clear(&process->mappings, tracer->queue);
        workers_close(&process->workers, tracer->queue);
        map_remove(&tracer->processes, thread->watch.pid);
        free(process);
    }
    map_remove(&tracer->threads, thread->watch.tid);
    watch_reset(&thread->watch);
    free(thread);
}

void thread_remove(struct tracer *tracer, struct traced_thread *thread)
{
    thread_end(tracer, thread);
    thread_forget(tracer, thread);
}
