#include "source/ptrace/state.h"

#include "arch/fault.h"
#include "process/procfs.h"
#include "source/stop/calls/lost_call.h"
#include "source/threads/vector_copy.h"

#include <sys/ptrace.h>

enum {
    /* A thread that is never caught on its core is sampled where it waits for one. */
    STARVED_PERIODS = 4,
    MOST_CHANGING_SCRIPTS = 3,
    SHALLOW_STACK = 16 << 10, /* fits any copy that perf makes */
};

/* From our timer's interrupt until the round begins. */
#define WAKING_NS (15 * MICROSECOND)
#define LATE_NS (50 * MICROSECOND)
/* A stop that takes longer has waited for the kernel. */
#define SLOW_STOP_NS (100 * MICROSECOND)

bool sample_begin(struct tracer *tracer, struct traced_thread *thread,
                  const struct stopped_registers *stopped)
{
    struct stop_request *request = &thread->request;
    struct watch *watch = &thread->watch;
    struct schedule before = watch->schedule;
    if (tracer->polls_states) /* no visit came while the stop was on its way */
        polled_count_time(thread);
    request->stopped_at = clock_now();
    request->has_vectors = false;
    if (!watch_read_schedule(watch))
        return false;
    request->has_switched = watch->schedule.turns != before.turns;
    request->queued_ns = watch->schedule.runnable_ns - before.runnable_ns;
    request->ran_ns = watch->schedule.running_ns - before.running_ns;
    if (!stopped) {
        tracer->copy =
            (struct stack_copy){.bytes = tracer->copy.bytes, .script = tracer->copy.script};
        tracer->copy.bytes.size = tracer->copy.script.size = 0;
        request->in_call = request->has_mappings = true;
        return true;
    }
    struct registers registers = stopped_registers_numbered(stopped);
    struct mappings *mappings = &thread->process->mappings;
    struct call call;
    request->in_call = stopped_call(stopped, &call) && (stopped->machine != MACHINE_AARCH64 ||
                                                        lost_call_precedes(watch->tid, stopped));
    stack_copy_take(&tracer->copy, watch, &registers);
    request->has_vectors =
        thread->vector_stops && !request->in_call && vector_copy_take(watch->tid, &tracer->vectors);
    if (tracer->follows)
        mappings_verify(mappings, tracer->queue, watch->tid, request->stopped_at, &registers,
                        cursor_over(tracer->copy.bytes.data, tracer->copy.bytes.size));
    request->has_mappings =
        tracer->follows && mappings->read_at < request->stopped_at &&
        mappings_are_changing(mappings, registers_pc(&registers), request->stopped_at);
    if (request->has_mappings)
        mappings_refresh(mappings, tracer->queue, watch->tid);
    /* Such a change takes a few instructions, so the next sample can stand for this one. */
    if (stack_copy_add_script(&tracer->copy, watch, tracer->options.scripts, true) ==
            SCRIPT_CHANGING &&
        thread->changing_scripts++ < MOST_CHANGING_SCRIPTS)
        return false;
    thread->changing_scripts = 0;
    return true;
}

static enum cpu_mode mode_of(const struct traced_thread *thread, const struct registers *registers)
{
    if (thread->request.in_call)
        return CPU_MODE_KERNEL;
    if (!registers_suggest_fault(registers))
        return registers->machine == MACHINE_AARCH64 ? CPU_MODE_EITHER : CPU_MODE_USER;
    uint8_t code[4] = {0};
    watch_read_memory(&thread->watch, registers_pc(registers), code, sizeof code);
    return is_repeated_string_instruction(code) ? CPU_MODE_EITHER : CPU_MODE_KERNEL;
}

static void push_sample(struct tracer *tracer, struct traced_thread *thread, uint64_t weight,
                        enum cpu_mode mode)
{
    const struct stop_request *request = &thread->request;
    if (thread->is_vectors_only || (thread->kernel_only_until && !request->in_call &&
                                    !registers_suggest_fault(&tracer->copy.registers)))
        return;
    struct event *event =
        event_new(thread->kernel_only_until ? EVENT_KERNEL_SAMPLE : EVENT_SAMPLE, thread->watch.pid,
                  thread->watch.tid, request->stopped_at, tracer->copy.bytes.size);
    stack_copy_place(&tracer->copy, event_extra(event), &event->sample.state);
    event->sample.weight = weight;
    event->sample.stopped_ns = thread->accounting.stopped_ns;
    thread->accounting.stopped_ns = 0;
    event->sample.in_call = request->in_call;
    event->sample.mode = mode;
    observe_submit(tracer, thread, event, request->has_mappings);
}

static void push_vectors(struct tracer *tracer, struct traced_thread *thread)
{
    struct event *event =
        event_new(EVENT_VECTOR_SAMPLE, thread->watch.pid, thread->watch.tid,
                  thread->request.stopped_at, sizeof tracer->vectors + tracer->copy.bytes.size);
    struct vector_registers *vectors = event_extra(event);
    *vectors = tracer->vectors;
    event->sample.vectors = vectors;
    stack_copy_place(&tracer->copy, (uint8_t *)(vectors + 1), &event->sample.state);
    observe_submit(tracer, thread, event, thread->request.has_mappings);
    if (!--thread->vector_stops && thread->is_vectors_only)
        thread->kernel_only_until = thread->request.stopped_at;
}

static bool has_been_preempted(struct traced_thread *thread)
{
    long before = thread->preemptions;
    thread->preemptions = procfs_status_number(thread->watch.tid, "nonvoluntary_ctxt_switches");
    return thread->preemptions != before;
}

/* If it had to wait for a core, that must be because the tracer took it: from the beginning of the
 * round until after its end. */
static bool was_on_core(struct traced_thread *thread, enum cpu_mode mode)
{
    const struct stop_request *request = &thread->request;
    if (!request->has_switched || request->ran_ns > SLOW_STOP_NS)
        return true;
    uint64_t began = thread->interrupted_at, queued_at = request->stopped_at - request->queued_ns;
    if (!request->round_ended_at || request->queued_ns < request->round_ended_at - began ||
        queued_at + WAKING_NS < began)
        return false;
    /* A late tracer got the core where the scheduler chose, or else at the end of a long call. */
    if (mode != CPU_MODE_KERNEL)
        return request->late_ns < LATE_NS;
    /* A call may also have been woken at about that time, above all by a death. */
    return !request->in_call ||
           (queued_at < began + LATE_NS && !request->follows_death && has_been_preempted(thread));
}

static void push_caught(struct tracer *tracer, struct traced_thread *thread, enum cpu_mode mode)
{
    const struct stop_request *request = &thread->request;
    /* On the tracer's own core, a call holds up the round as well as the stop. */
    uint64_t late =
        request->queued_ns ? LESSER(request->late_ns, thread->accounting.running_unseen) : 0;
    uint64_t waited = request->stopped_at - request->made_at;
    waited = LESSER(waited - LESSER(waited, request->queued_ns), request->ran_ns);
    uint64_t call_ns =
        mode == CPU_MODE_USER ? 0 : late + LESSER(request->missed_ns, request->ran_ns);
    bool is_long = mode == CPU_MODE_KERNEL && late + waited > SLOW_STOP_NS;
    push_sample(tracer, thread, accounting_add_sample(&thread->accounting, thread->period, call_ns),
                is_long ? CPU_MODE_LONG_CALL : mode);
}

static void weigh(struct tracer *tracer, struct traced_thread *thread)
{
    const struct stop_request *request = &thread->request;
    struct accounting *accounting = &thread->accounting;
    observe_settle(tracer, thread, request->stopped_at - 1, false);
    tracer->displaced = request->queued_ns ? thread->watch.tid : tracer->displaced;
    enum cpu_mode mode = mode_of(thread, &tracer->copy.registers);
    bool is_starved =
        accounting->running_unseen >
        (accounting->has_sample ? STARVED_PERIODS * thread->period : thread->period / 2);
    if (was_on_core(thread, mode))
        push_caught(tracer, thread, mode);
    else if (is_starved && !request->in_call && !thread->kernel_only_until)
        push_sample(tracer, thread,
                    accounting_add_sample(accounting, accounting->running_unseen, 0), mode);
}

void sample_end(struct tracer *tracer, struct traced_thread *thread)
{
    const struct stop_request *request = &thread->request;
    const struct watch *watch = &thread->watch;
    uint64_t time = request->stopped_at;
    uint64_t held = thread->resumed_at - LESSER(thread->resumed_at, time);
    thread->idle_turns = watch->schedule.turns;
    bool is_deep = tracer->copy.bytes.size > SHALLOW_STACK &&
                   !range_holds(watch->no_stack, registers_sp(&tracer->copy.registers));
    if (!tracer->follows && (is_deep || tracer->copy.left_goroutine || tracer->copy.script.size))
        thread->deep_until = watch->schedule.running_ns + DEPTH_MEMORY_NS;
    if (!tracer->polls_states)
        thread->accounting.held_ns += time - LESSER(time, request->made_at + request->queued_ns);
    bool counts =
        !tracer->paused && stack_copy_finish_stop(&tracer->copy, watch, tracer->options.scripts);
    if (thread->phase == THREAD_UNBORN)
        thread_begin(tracer, thread, time);
    else if (counts)
        weigh(tracer, thread);
    if (request->has_vectors && counts)
        push_vectors(tracer, thread);
    thread->accounting.held_ns += tracer->polls_states ? 0 : held;
    tracer->held_ns += held;
}

void sample_at_event(struct tracer *tracer, struct traced_thread *thread, int event)
{
    bool exits = event == PTRACE_EVENT_EXIT;
    struct stopped_registers stopped;
    if (!(thread->interrupted_at || exits) || !tracer->follows || tracer->paused ||
        thread->phase != THREAD_LIVE || !stopped_registers_read(thread->watch.tid, &stopped))
        return;
    /* The program that called exec is gone, with its stack. */
    if (!sample_begin(tracer, thread, event == PTRACE_EVENT_EXEC ? NULL : &stopped) ||
        !stack_copy_finish_stop(&tracer->copy, &thread->watch, tracer->options.scripts))
        return;
    if (thread->interrupted_at)
        weigh(tracer, thread);
    if (exits)
        push_sample(tracer, thread, 0, CPU_MODE_KERNEL);
}
