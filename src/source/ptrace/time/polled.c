#include "source/ptrace/state.h"

#include "process/procfs.h"
#include "source/stop/calls/transfer.h"

#include <string.h>

static bool read_stat(struct watch *watch, struct procfs_stat *stat)
{
    char text[1024];
    return watch_read(watch, WATCH_STAT, text, sizeof text) && procfs_parse_stat(text, stat);
}

static uint64_t ticks_of(const struct procfs_stat *stat)
{
    return stat->own.user_ticks + stat->own.system_ticks;
}

void polled_reopen(struct traced_thread *thread)
{
    struct procfs_stat stat = {0};
    read_stat(&thread->watch, &stat);
    thread->polled = (struct polled_thread){.counted_until = clock_now(),
                                            .may_have_old_wait = stat.state == 'S',
                                            .old_ticks = ticks_of(&stat)};
}

void polled_count_time(struct traced_thread *thread)
{
    struct polled_thread *polled = &thread->polled;
    uint64_t now = clock_now(), length = now - LESSER(now, polled->counted_until);
    thread->watch.schedule.running_ns += polled->state == POLLED_AWAKE ? length : 0;
    thread->watch.schedule.runnable_ns += polled->state == POLLED_IN_STOP ? length : 0;
    polled->counted_until = now;
}

bool polled_read_schedule(struct traced_thread *thread)
{
    struct polled_thread *polled = &thread->polled;
    struct procfs_stat stat = {.state = 'S'};
    /* What a thread does to get back into its wait is the tracer's work, and not the program's. */
    bool may_be_awake =
        !thread->in_group_stop && !polled->was_woken &&
        (!polled->is_in_known_wait || (polled->call_may_work && thread->mend.stage == MEND_INSIDE));
    if (may_be_awake && !read_stat(&thread->watch, &stat))
        return false;
    /* State D is gVisor's for the host's work on files, and for a thread that has been resumed. */
    polled->state = stat.state == 'R' || stat.state == 'D' ? POLLED_AWAKE
                    : stat.state == 'S'                    ? POLLED_ASLEEP
                                                           : POLLED_IN_STOP;
    polled_count_time(thread);
    polled->may_have_old_wait &= stat.state == 'S' && ticks_of(&stat) == polled->old_ticks;
    bool is_same_wait =
        polled->state == POLLED_ASLEEP &&
        (polled->is_in_known_wait || polled->may_have_old_wait || polled->was_woken);
    thread->watch.schedule.turns += !is_same_wait;
    return true;
}

/* A call that the kernel goes on with has lost its number. */
static void remember_call(struct traced_thread *thread, const struct call *call)
{
    thread->watch.machine = thread->mend.home.machine;
    if (call_classify(thread->watch.machine, call->number).type != CALL_RESTART)
        thread->watch.last_call = *call;
}

/* The thread stands still, in a stop or in a call that is watched. */
static struct event *sample_wait(struct tracer *tracer, struct traced_thread *thread)
{
    struct watch *watch = &thread->watch;
    struct registers registers = stopped_registers_numbered(&thread->mend.home);
    struct mappings *mappings = &thread->process->mappings;
    uint64_t now = clock_now();
    if (now >= mappings->due_at || mappings_are_changing(mappings, registers_pc(&registers), now))
        mappings_refresh(mappings, tracer->queue, watch->tid);
    remember_call(thread,
                  thread->in_group_stop ? &(struct call){.number = -1} : &thread->mend.call);
    struct interrupted_call call =
        interrupted_call_of((struct tracee){watch->tid, watch->machine}, &watch->last_call);
    thread->polled.is_in_known_wait = true;
    thread->polled.call_may_work = call.kind->progress;
    return off_cpu_sampler_take(tracer->off_cpu_sampler, watch, &watch->last_call, &registers);
}

enum off_cpu_outcome polled_look(struct tracer *tracer, struct traced_thread *thread,
                                 struct event **event)
{
    struct polled_thread *polled = &thread->polled;
    if (polled->state != POLLED_ASLEEP)
        return polled->state == POLLED_AWAKE ? OFF_CPU_RUNNING : OFF_CPU_MISSED;
    if (!event)
        return OFF_CPU_TAKEN;
    if (thread->mend.stage == MEND_INSIDE || thread->in_group_stop) {
        *event = sample_wait(tracer, thread);
    } else if (polled->may_have_old_wait) {
        *event = event_new(EVENT_BLOCKED, thread->watch.pid, thread->watch.tid, clock_now(), 0);
        (*event)->blocked = (struct blocked_event){
            .kind = WAIT_UNKNOWN, .object = "call from before the recording", .is_hidden = true};
    } else if (!thread->is_disturbed) {
        polled->was_woken = true;
        stops_disturb(thread);
    }
    return OFF_CPU_TAKEN;
}

void polled_begin_stop(struct traced_thread *thread, int status)
{
    struct polled_thread *polled = &thread->polled;
    bool enters = status == SYSTEM_CALL_STOP && thread->mend.stage != MEND_INSIDE;
    polled->stopped_at = clock_now();
    polled->may_have_old_wait = false;
    if (polled->is_in_known_wait && !enters) {
        polled->is_in_known_wait = false;
        thread->watch.schedule.turns++;
    }
}

static bool may_skip_bytes(const struct traced_thread *thread)
{
    const struct watch *watch = &thread->watch;
    struct interrupted_call cut =
        interrupted_call_of((struct tracee){watch->tid, watch->machine}, &watch->last_call);
    return transfer_may_skip_bytes(&cut);
}

void polled_end_stop(struct tracer *tracer, struct traced_thread *thread)
{
    struct polled_thread *polled = &thread->polled;
    struct mend *mend = &thread->mend;
    bool is_cut = mend->stage == MEND_OUTSIDE
                      ? mend->home.machine && stopped_call(&mend->home, &mend->call) &&
                            call_will_restart(stopped_result(&mend->home))
                      : mend->stage == MEND_ENTERING;
    if (is_cut)
        remember_call(thread, &mend->call);
    if (is_cut && may_skip_bytes(thread))
        aside_from_calls(tracer, thread);
    if (is_cut && polled->was_woken && !tracer->paused && thread->phase == THREAD_LIVE) {
        observe_off_cpu_sample(tracer, thread, sample_wait(tracer, thread), false);
        mend_watch_next_call(mend);
    }
    polled->was_woken = false;
    uint64_t held =
        polled->is_in_known_wait || !polled->stopped_at ? 0 : clock_now() - polled->stopped_at;
    polled->counted_until += held;
    polled->stopped_at = 0;
    thread->watch.schedule.runnable_ns += held;
}
