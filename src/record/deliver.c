/* What each kind of event does to a recording. */
#include "base/clock.h"
#include "process/moved_code.h"
#include "process/naming/futex.h"
#include "record/recorder.h"

static struct stack_outcome unwind(struct recorder *recorder, const struct live_thread *thread,
                                   const struct event *event, const struct thread_state *state)
{
    moved_code_review(&thread->process->space, recorder->modules, event->time);
    return stacks_intern(recorder->stacks, &thread->process->space, state, NULL);
}

/* Of a source that polls. */
static stack_id take_stop(struct recorder *recorder, struct live_thread *thread,
                          const struct event *event, uint64_t time)
{
    const struct sample_event *taken = &event->sample;
    struct store *store = recorder->store;
    struct stack_outcome outcome = unwind(recorder, thread, event, &taken->state);
    stack_id stack = outcome.stack;
    if (!stack && !cpu_mode_is_kernel(taken->mode))
        stack = stack_push_marker(store, 0, MARKER_TRUNCATED);
    struct sample row = {time,  taken->weight,         thread->history.thread,
                         stack, recorder->charger.cpu, 1};
    scaling_add_sample(&recorder->tasks.scaling, (struct stop_sample){row, taken->mode});
    if (!taken->weight || !stack)
        return 0;
    if (recorder->source)
        recorder->source->note_depth(recorder->source, event->pid, event->tid, outcome.too_short);
    sched_history_sample(&thread->history, &recorder->charger, stack);
    if (!cpu_mode_is_kernel(taken->mode))
        return stack;
    return stack_push_marker(store, stack, MARKER_KERNEL);
}

static stack_id take_sample(struct recorder *recorder, struct live_thread *thread,
                            const struct event *event, uint64_t time)
{
    const struct sample_event *taken = &event->sample;
    struct sample sample = {time, taken->weight,         thread->history.thread,
                            0,    recorder->charger.cpu, 1};
    if (taken->weight || taken->series) {
        struct stack_outcome outcome = unwind(recorder, thread, event, &taken->state);
        sample.stack =
            outcome.stack ? outcome.stack : stack_push_marker(recorder->store, 0, MARKER_TRUNCATED);
        if (!taken->series && recorder->source && recorder->source->note_depth)
            recorder->source->note_depth(recorder->source, event->pid, event->tid,
                                         outcome.too_short);
    }
    if (cpu_mode_is_kernel(taken->mode))
        sample.stack = stack_push_marker(recorder->store, sample.stack, MARKER_KERNEL);
    if (!taken->series) {
        account_sample(&thread->account, &recorder->charger, sample,
                       taken->state.kernel_depth || cpu_mode_is_kernel(taken->mode));
        if (sample.stack)
            sched_history_sample(&thread->history, &recorder->charger, sample.stack);
    }
    return sample.stack;
}

static void take_cpu_time(struct recorder *recorder, const struct event *event, uint64_t time)
{
    struct live_thread *thread = map_pointer(&recorder->tasks.threads, event->tid);
    if (!event->tid)
        recorder->tasks.balance.processes = event->cpu_time;
    else if (thread && !thread->has_ended && !recorder->charger.paused)
        account_reading(&thread->account, &recorder->charger, thread->history.thread, time,
                        &event->cpu_time);
}

static void take_schedule(struct recorder *recorder, struct live_thread *thread,
                          const struct event *event, uint64_t time)
{
    uint64_t before = thread->history.running_ns;
    sched_history_schedule(&thread->history, &recorder->charger, time, event);
    if (!recorder->charger.sees_schedule)
        return;
    uint64_t running = thread->history.running_ns - before;
    thread->account.charged_ns += running;
    scaling_add_time(&recorder->tasks.scaling, &recorder->charger, thread->history.thread, time,
                     running, event);
}

/* A futex's value, or the word beside it, is a tid only if the process has such a thread. */
static uint32_t awaited_of(const struct recorder *recorder, const struct live_thread *thread,
                           const struct blocked_event *off_cpu)
{
    const struct live_thread *other =
        map_pointer(&recorder->tasks.threads, off_cpu->ending.awaited);
    return other && other != thread && (!off_cpu->futex || other->process == thread->process)
               ? other->tid
               : 0;
}

/* On the run's time line, and rather too early than too late; 0 without a timeout. */
static uint64_t deadline_of(const struct recorder *recorder, const struct live_thread *thread,
                            const struct event *event)
{
    const struct wait_ending *ending = &event->blocked.ending;
    if (!ending->timeout_ns)
        return ending->deadline ? recorder_time(recorder, ending->deadline) : 0;
    if (recorder->charger.sees_switches)
        return thread->history.since + ending->timeout_ns;
    uint64_t time = recorder_time(recorder, event->time);
    return time - LESSER(time, SECOND / run_at(recorder->store, recorder->run)->frequency) +
           ending->timeout_ns;
}

static stack_id take_off_cpu_sample(struct recorder *recorder, struct live_thread *thread,
                                    const struct event *event)
{
    const struct blocked_event *off_cpu = &event->blocked;
    const struct address_space *space = &thread->process->space;
    stack_id stack = unwind(recorder, thread, event, &off_cpu->state).stack;
    const char *marker = off_cpu->is_hidden ? MARKER_NO_STACK : MARKER_KERNEL;
    if (!stack) /* it is hidden, or one of the kernel's own threads */
        stack = stack_push_marker(recorder->store, 0, marker);
    enum wait_kind kind = off_cpu->kind;
    AUTO_FREE char *variable = off_cpu->futex && !off_cpu->is_named_lock
                                   ? address_space_data_name(space, off_cpu->futex)
                                   : NULL;
    if (kind == WAIT_LOCK && !off_cpu->is_named_lock) {
        struct map_entry *known = map_insert(&recorder->futex_kinds, stack);
        if (!known->value)
            known->value = futex_wait_kind(recorder->store, recorder->modules, stack);
        kind = (enum wait_kind)known->value;
    }
    const char *object = variable ? variable : off_cpu->object ? off_cpu->object : "";
    struct measure measure = {
        .metric = metric_named(recorder->store, METRIC_WAIT, UNIT_NANOSECONDS, QUALITY_SAMPLED),
        .wait = kind,
        .object = text_intern(recorder->store, object),
        .address = off_cpu->futex,
        .endpoint = off_cpu->ending.endpoint,
        .awaited = awaited_of(recorder, thread, off_cpu),
        .writes = off_cpu->ending.writes,
    };
    sched_history_off_cpu_sample(&thread->history, &recorder->charger, stack,
                                 measure_intern(recorder->store, &measure),
                                 deadline_of(recorder, thread, event));
    return stack;
}

static void take_loss(struct recorder *recorder, const struct event *event)
{
    if (event->lost.samples)
        run_edit(recorder->store, recorder->run)->lost_samples += event->lost.samples;
    if (event->lost.maybe_mappings)
        run_warn(recorder->store, recorder->run,
                 "Some records of threads, libraries or switches were lost, so some names may be "
                 "missing and some waits too long. Raise the limit on locked memory, or record "
                 "with --no-waits.");
}

static void take_thread_event(struct recorder *recorder, struct live_thread *thread,
                              const struct event *event, uint64_t time, struct event_place *place)
{
    struct charger *charger = &recorder->charger;
    if (event->type == EVENT_SAMPLE || event->type == EVENT_KERNEL_SAMPLE)
        recorder->stopped_ns += (double)event->sample.stopped_ns;
    if (event->type == EVENT_SAMPLE) {
        recorder->sampled_ns += event->sample.series ? 0 : (double)event->sample.weight;
        place->stack = charger->sees_schedule ? take_stop(recorder, thread, event, time)
                                              : take_sample(recorder, thread, event, time);
    } else if (thread->has_ended) {
        return;
    } else if (event->type == EVENT_KERNEL_SAMPLE) {
        account_kernel_sample(&thread->account, time,
                              unwind(recorder, thread, event, &event->sample.state).stack,
                              &event->sample);
    } else if (event->type == EVENT_VECTOR_SAMPLE) {
        place->stack = unwind(recorder, thread, event, &event->sample.state).stack;
    } else if (event->type == EVENT_SWITCH) {
        account_switch(&thread->account, event);
        sched_history_switch(&thread->history, charger, time, event->switched.out,
                             event->switched.preempted || event->switched.in_stop);
    } else if (event->type == EVENT_SCHEDULE) {
        take_schedule(recorder, thread, event, time);
    } else if (event->type == EVENT_TICKS) {
        scaling_add_ticks(&recorder->tasks.scaling, thread->process->row, event);
    } else if (event->type == EVENT_WAITED) {
        sched_history_waited(&thread->history, charger, time, event);
    } else if (event->type == EVENT_BLOCKED) {
        place->stack = take_off_cpu_sample(recorder, thread, event);
    } else if (event->type == EVENT_EXIT) {
        tasks_end_thread(&recorder->tasks, thread, time);
    } else if (event->type == EVENT_FOUND) {
        tasks_find_again(&recorder->tasks, thread, event->name, time);
    } else {
        tasks_name(&recorder->tasks, thread, event->name);
    }
}

static struct event_place take_event(struct recorder *recorder, const struct event *event)
{
    struct tasks *tasks = &recorder->tasks;
    uint64_t time = recorder_time(recorder, event->time);
    struct event_place place = {0};
    struct live_thread *thread = NULL;
    switch (event->type) {
    case EVENT_MAP:
        address_space_map(&tasks_process(tasks, event->pid, time)->space,
                          modules_map(recorder->modules, event->pid, event->time, &event->map));
        break;
    case EVENT_FORK:
        thread = tasks_fork(tasks, event, time);
        break;
    case EVENT_EXEC:
        thread = tasks_exec(tasks, event, time);
        break;
    case EVENT_LOST:
        take_loss(recorder, event);
        break;
    case EVENT_CPU_TIME:
        take_cpu_time(recorder, event, time);
        break;
    case EVENT_WARNING:
        run_warn(recorder->store, recorder->run, "%s", event->name);
        break;
    case EVENT_CUSTOM:
        if (event->custom.owner == recorder)
            recorder_apply_pause(recorder, event->custom.size, event->time);
        break;
    default:
        /* The end of a thread that was never seen makes no row. */
        if (event->type == EVENT_EXIT && !map_find(&tasks->threads, event->tid))
            break;
        thread = tasks_thread(tasks, event->pid, event->tid, time);
        take_thread_event(recorder, thread, event, time, &place);
    }
    place.thread = thread ? thread->history.thread : 0;
    return place;
}

/* Before Linux 5.13, perf events that follow threads follow child processes too. */
static bool is_unwanted(const struct target *target, const struct event *event)
{
    return target->alone && event->pid && event->pid != (uint32_t)target->pid &&
           event->type != EVENT_LOST;
}

void recorder_deliver(struct recorder *recorder, const struct event *event)
{
    bool is_sample = event_type_is_sample(event->type);
    recorder->delivered = GREATER(recorder->delivered, LESSER(event->time, recorder->end));
    if (is_sample && (recorder->charger.paused || event->time > recorder->end ||
                      event->sample.series >= recorder->running_ns.count))
        return;
    if (is_unwanted(&recorder->target, event))
        return;
    struct event_place place = take_event(recorder, event);
    if (is_sample && !place.stack)
        return;
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->event)
            collector->hooks->event(collector->state, event, &place);
}
