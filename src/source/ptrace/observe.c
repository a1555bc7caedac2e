#include "source/ptrace/state.h"

enum {
    /* The kernel's CPUCLOCK_PROF and CPUCLOCK_VIRT. */
    USER_AND_SYSTEM_CLOCK = 0,
    USER_CLOCK = 1,
};

#define NAME_CHECK_NS (100 * MILLISECOND)
/* To read a process's times, the kernel adds up those of all its threads. */
#define TIMES_REST_NS (10 * MILLISECOND)
#define TIMES_REST_PER_THREAD_NS (20 * MICROSECOND)

static void push_waited(struct tracer *tracer, const struct traced_thread *thread, uint64_t now,
                        uint64_t blocked_ns, uint64_t runnable_ns, bool unseen)
{
    if (!blocked_ns && !runnable_ns)
        return;
    struct event *event = event_new(EVENT_WAITED, thread->watch.pid, thread->watch.tid, now, 0);
    event->waited.blocked_ns = blocked_ns;
    event->waited.runnable_ns = runnable_ns;
    event->waited.after_off_cpu_sample = thread->accounting.after_off_cpu_sample;
    event->waited.unseen = unseen || !thread->accounting.has_off_cpu_sample;
    event_queue_push(tracer->queue, event);
}

static bool read_process_clock(uint32_t pid, unsigned which, uint64_t *ns)
{
    struct timespec time;
    if (clock_gettime((clockid_t)(~pid << 3 | which), &time) != 0)
        return false;
    *ns = (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
    return true;
}

/* These clocks count the same ticks as utime and stime in /proc, which are rounded to 10 ms. */
static struct process_times read_times(struct traced_process *process)
{
    struct process_times *times = &process->times, rise = {.read_at = clock_now()};
    uint32_t pid = process->mappings.pid;
    uint64_t user, both;
    if (read_process_clock(pid, USER_CLOCK, &user) &&
        read_process_clock(pid, USER_AND_SYSTEM_CLOCK, &both)) {
        rise.user_ns = user - LESSER(user, times->user_ns);
        rise.system_ns = both - LESSER(both, user + times->system_ns);
    }
    *times = (struct process_times){times->user_ns + rise.user_ns,
                                    times->system_ns + rise.system_ns, rise.read_at};
    return rise;
}

static void push_times(struct tracer *tracer, struct traced_thread *thread)
{
    struct process_times rise = read_times(thread->process);
    if (!rise.user_ns && !rise.system_ns)
        return;
    struct event *event =
        event_new(EVENT_TICKS, thread->watch.pid, thread->watch.tid, rise.read_at, 0);
    event->ticks.user_ns = rise.user_ns;
    event->ticks.system_ns = rise.system_ns;
    event_queue_push(tracer->queue, event);
}

static bool are_times_old(const struct traced_process *process, uint64_t now, uint64_t rest)
{
    return now > process->times.read_at + rest + TIMES_REST_PER_THREAD_NS * process->thread_count;
}

void observe_settle(struct tracer *tracer, struct traced_thread *thread, uint64_t now, bool last)
{
    const struct watch *watch = &thread->watch;
    struct settlement paid =
        accounting_settle(&thread->accounting, now, &watch->schedule, tracer->period, last);
    tracer->running_ns += paid.running_ns;
    tracer->idle_running_ns += thread->is_idle ? paid.running_ns : 0;
    if (!tracer->follows)
        return;
    struct event *event = event_new(EVENT_SCHEDULE, watch->pid, watch->tid, now, 0);
    event->schedule.running_ns = paid.running_ns;
    event->schedule.runnable_ns = paid.runnable_ns;
    event->schedule.period_ns = thread->period;
    event_queue_push(tracer->queue, event);
    thread->process->has_run |= paid.running_ns > 0;
    if (are_times_old(thread->process, now, last ? 0 : TIMES_REST_NS))
        push_times(tracer, thread);
    if (tracer->options.waits) {
        push_waited(tracer, thread, now, paid.sampled_ns, paid.runnable_ns, false);
        push_waited(tracer, thread, now, paid.unseen_ns, 0, true);
    }
}

void observe_close(struct tracer *tracer, struct traced_thread *thread)
{
    if (tracer->paused || !watch_read_schedule(&thread->watch))
        return;
    if (tracer->polls_states)
        polled_count_time(thread);
    uint64_t now = clock_now();
    bool is_idle = thread->watch.schedule.turns == thread->idle_turns && thread->accounting.blocked;
    accounting_visit(&thread->accounting, now, is_idle ? SEEN_SAME_WAIT : SEEN_RUNNING);
    observe_settle(tracer, thread, now, true);
    struct traced_process *process = thread->process;
    if (tracer->follows && !process->live_count) {
        workers_search(&process->workers, tracer->queue, &tracer->threads, process->thread_count);
        workers_visit(&process->workers, tracer->queue, SIZE_MAX);
    }
}

void observe_reopen(struct tracer *tracer, struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    uint64_t now = clock_now();
    watch_read_schedule(&thread->watch);
    if (tracer->polls_states)
        polled_reopen(thread);
    thread->accounting = accounting_open(now, &thread->watch.schedule);
    thread->idle_turns = UINT64_MAX;
    if (tracer->follows && are_times_old(process, now, 0)) {
        read_times(process);
        workers_skip(&process->workers);
        process->has_run = true;
    }
}

void observe_submit(struct tracer *tracer, struct traced_thread *thread, struct event *event,
                    bool has_mappings)
{
    uint64_t time = event->time;
    if (!tracer->follows) {
        event_queue_push(tracer->queue, event);
        return;
    }
    mappings_submit(&thread->process->mappings, tracer->queue,
                    (struct observation){event, thread->watch.schedule.turns}, has_mappings);
    if (time - thread->named_at > NAME_CHECK_NS)
        thread_check_name(tracer, thread, time);
}

/* Unlike a stopped thread, it may go on meanwhile, and change libraries. */
static void verify_mappings(struct tracer *tracer, struct traced_thread *thread,
                            struct event *off_cpu)
{
    struct mappings *mappings = &thread->process->mappings;
    struct thread_state *state = &off_cpu->blocked.state;
    struct schedule seen = thread->watch.schedule;
    mappings_verify(mappings, tracer->queue, off_cpu->tid, off_cpu->time, &state->registers,
                    cursor_over(state->stacks[0].bytes, state->stacks[0].size));
    if (mappings->former.count &&
        (!watch_read_schedule(&thread->watch) || thread->watch.schedule.turns != seen.turns))
        *state = (struct thread_state){0};
    thread->watch.schedule = seen;
}

void observe_off_cpu_sample(struct tracer *tracer, struct traced_thread *thread,
                            struct event *off_cpu, bool has_mappings)
{
    /* What is settled belongs to the off-CPU sample before, and must be delivered ahead of this
     * one. */
    observe_settle(tracer, thread, off_cpu->time - 1, false);
    accounting_add_off_cpu_sample(&thread->accounting);
    verify_mappings(tracer, thread, off_cpu);
    observe_submit(tracer, thread, off_cpu, has_mappings);
}

void observe_exiting(struct tracer *tracer, struct traced_thread *thread)
{
    if (!thread->is_exiting || tracer->paused || !watch_read_schedule(&thread->watch))
        return;
    event_queue_push(tracer->queue,
                     accounting_settle_kernel(&thread->accounting, &thread->watch, clock_now()));
    if (thread->process->thread_count == 1)
        push_times(tracer, thread);
}
