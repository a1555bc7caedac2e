#include "source/stop/mend.h"

#include "arch/perf_registers.h"
#include "base/clock.h"
#include "base/memory.h"
#include "source/stop/calls/descriptor.h"
#include "source/stop/calls/lost_call.h"
#include "source/stop/calls/remainder.h"
#include "source/stop/calls/timeout.h"
#include "source/stop/calls/transfer.h"
#include "source/stop/ignored_signals.h"
#include "source/stop/routine.h"

#include <errno.h>
#include <signal.h>

enum {
    WATCHED_CALLS = 32, /* each costs two stops */
    CALLS_BEFORE_EXEC = 1024,
    MESSAGE_COUNT_AT = 2, /* among the arguments of sendmmsg */
};

#define WATCHED_FOR_EVER UINT32_MAX
/* After a shorter wait, the kernel's own timer is as exact as the tracer's. */
#define NOTICEABLE_WAIT_NS (500 * MICROSECOND)

static struct interrupted_call interrupted_call(const struct mend *mend)
{
    return interrupted_call_of((struct tracee){mend->tid, mend->home.machine}, &mend->call);
}

static void watch_calls(struct mend *mend, uint32_t count)
{
    mend->calls_to_watch = GREATER(mend->calls_to_watch, count);
}

void mend_watch_next_call(struct mend *mend)
{
    watch_calls(mend, 1);
}

void mend_watch_next_calls(struct mend *mend)
{
    watch_calls(mend, WATCHED_CALLS);
}

bool mend_may_be_needed(const struct interrupted_call *interrupted)
{
    struct call_kind kind = call_classify(interrupted->tracee.machine, interrupted->call.number);
    return kind.type != CALL_FUTEX && kind.type != CALL_SLEEP && kind.type != CALL_POLL &&
           kind.type != CALL_SELECT && kind.type != CALL_CHILD && kind.type != CALL_RESTART &&
           !remainder_is_unknown(interrupted);
}

void mend_watch_until_exec(struct mend *mend)
{
    watch_calls(mend, CALLS_BEFORE_EXEC);
}

void mend_watch_always(struct mend *mend)
{
    watch_calls(mend, WATCHED_FOR_EVER);
}

static void go_home(struct mend *mend)
{
    if (mend->is_remade)
        stopped_registers_write(mend->tid, &mend->home);
    mend->stage = MEND_OUTSIDE;
    mend->is_remade = mend->is_detour = mend->is_reconnecting = mend->is_unexplained = false;
    mend->deadline = 0;
}

/* False when the timeout has passed. */
static bool set_deadline(struct mend *mend, const struct interrupted_call *interrupted)
{
    uint64_t now = clock_now();
    uint64_t length = now - mend->began_at > NOTICEABLE_WAIT_NS ? timeout_length(interrupted) : 0;
    if (length && now >= mend->began_at + length)
        return false;
    mend->deadline = length ? mend->began_at + length : 0;
    return true;
}

/* A second `connect` times out with EALREADY, where the first would say EINPROGRESS. The thread
 * corrects that by itself, as the tracer may be gone by then. */
static bool connect_again(struct mend *mend)
{
    struct stopped_registers expired = mend->home;
    stopped_set_result(&expired, -EINPROGRESS);
    struct detour detour;
    detour_open(&detour, &expired);
    detour_add(&detour, &mend->call, -EALREADY, DETOUR_INSTEAD);
    return detour_begin(&detour, mend->tid);
}

static void call_again(struct mend *mend, const struct interrupted_call *interrupted)
{
    struct stopped_registers registers = mend->home;
    if (set_deadline(mend, interrupted)) {
        mend->is_remade = true;
        mend->stage = MEND_ENTERING;
        mend->is_reconnecting = interrupted->kind->expired == EINPROGRESS && connect_again(mend);
        if (mend->is_reconnecting)
            return;
        stopped_call_again(&registers, &mend->call);
    } else if (stopped_result(&registers) < 0) {
        stopped_set_result(&mend->home, timeout_result(interrupted));
        registers = mend->home;
    }
    stopped_registers_write(mend->tid, &registers);
}

/* The thread has the registers in `home`. `was_blocked` if a step was cut while it had to wait. */
static void carry_on(struct mend *mend, bool is_disturbed, bool was_blocked)
{
    mend->is_unexplained = false;
    struct interrupted_call interrupted = interrupted_call(mend);
    int64_t result = stopped_result(&mend->home);
    struct detour detour;
    enum remainder remainder = REMAINDER_NONE;
    if (interrupted_call_failed(&interrupted, result)) {
        remainder =
            interrupted.kind->progress == PROGRESS_FINAL ? REMAINDER_UNKNOWN : REMAINDER_ALL;
    } else if (result >= 0 && interrupted.kind->progress) {
        detour_open(&detour, &mend->home);
        remainder = remainder_plan(&interrupted, (uint64_t)result, &detour);
    }
    if (remainder == REMAINDER_NONE)
        return;
    /* Where pending signals are not shown, one with a handler will undo this when it arrives. */
    is_disturbed |= result == -EINTR && !signal_actions_are_shown();
    /* A signal that has woken this thread is still under way, or the tracer has seen it since the
     * call before, in whichever thread. Otherwise the call has ended of its own accord. */
    if (!is_disturbed && !ignored_signal_is_under_way(mend->tid)) {
        mend->is_unexplained = result == -EINTR || !signal_actions_are_shown();
        return;
    }
    if (remainder == REMAINDER_ALL) {
        call_again(mend, &interrupted);
    } else if (remainder == REMAINDER_PLANNED && !set_deadline(mend, &interrupted)) {
        return;
    } else if (remainder == REMAINDER_PLANNED && was_blocked && mend->is_ending &&
               remainder_wait_first(&interrupted, &detour)) {
        mend->is_on_its_own = detour_begin(&detour, mend->tid);
    } else if (remainder == REMAINDER_PLANNED && detour_begin(&detour, mend->tid)) {
        mend->step = detour.steps[0];
        mend->result_at = detour.result_at;
        mend->is_remade = mend->is_detour = true;
        mend->stage = MEND_ENTERING;
    } else {
        mend->met_unmendable = true;
    }
}

static bool is_same_place(const struct stopped_registers *one,
                          const struct stopped_registers *other)
{
    struct registers first = stopped_registers_numbered(one);
    struct registers second = stopped_registers_numbered(other);
    return registers_pc(&first) == registers_pc(&second) &&
           registers_sp(&first) == registers_sp(&second);
}

static bool find_call(struct mend *mend)
{
    return stopped_call(&mend->home, &mend->call) &&
           (mend->home.machine != MACHINE_AARCH64 ||
            lost_call_may_be_cut(mend->tid, &mend->home, &mend->call));
}

bool mend_at_interruption(struct mend *mend, uint64_t waited_ns)
{
    struct stopped_registers registers;
    if (mend->stage == MEND_ENTERING)
        return true;
    if (!stopped_registers_read(mend->tid, &registers))
        return false;
    mend->is_settled = mend->is_settled && is_same_place(&registers, &mend->home);
    mend->home = registers;
    /* A SIGCONT wakes every traced thread for a stop like this, even if it is blocked. */
    if (mend->is_settled && mend->is_unexplained) {
        mend->is_settled = false;
        carry_on(mend, true, false);
        return true;
    }
    if (mend->is_settled)
        return true;
    mend->began_at = clock_now() - waited_ns;
    /* AArch64 has already stepped back for a restart, so only the next cut of it can be seen. */
    bool is_aarch64 = registers.machine == MACHINE_AARCH64;
    if (is_aarch64 && (waited_ns || lost_call_is_next(mend->tid, &registers)))
        watch_calls(mend, 1);
    if (find_call(mend) && (!is_aarch64 || lost_call_recover(mend->tid, &mend->call)))
        carry_on(mend, true, false);
    return true;
}

/* A socket reports an error once, and only to a call that has moved nothing. */
static void keep_error(struct mend *mend, const struct interrupted_call *interrupted, int error)
{
    int output = interrupted->kind->progress == PROGRESS_SPLICE ? 2 : 0;
    struct descriptor descriptor = {mend->tid, (int)interrupted->call.arguments[output]};
    if (error == EAGAIN || descriptor_type(descriptor) != DESCRIPTOR_SOCKET)
        return;
    mend->consumed.descriptor = descriptor.number;
    mend->consumed.error = error == EPIPE ? 0 : error;
    mend->consumed.signal = error == EPIPE;
    watch_calls(mend, WATCHED_CALLS);
}

static void report_kept_error(struct mend *mend)
{
    struct interrupted_call interrupted = interrupted_call(mend);
    int64_t result = stopped_result(&mend->home);
    if (interrupted.kind->progress == PROGRESS_NONE ||
        (int)interrupted.call.arguments[0] != mend->consumed.descriptor)
        return;
    if (interrupted.kind->progress != PROGRESS_FINAL && (result == 0 || result == -EPIPE)) {
        stopped_set_result(&mend->home, -mend->consumed.error);
        stopped_registers_write(mend->tid, &mend->home);
        mend->consumed.signal = result == -EPIPE;
        watch_calls(mend, 1);
    }
    mend->consumed.error = 0;
}

static void add_result(struct mend *mend, struct tracee tracee, int64_t result)
{
    uint32_t sum;
    if (mend->step.sum == mend->result_at) {
        stopped_set_result(&mend->home, stopped_result(&mend->home) + result);
    } else if (tracee_read(tracee, mend->step.sum, &sum, sizeof sum)) {
        sum += (uint32_t)result;
        tracee_write(tracee, mend->step.sum, &sum, sizeof sum);
    }
}

static void end_step(struct mend *mend, int64_t result, bool was_interrupted, uint64_t waited_ns)
{
    struct interrupted_call interrupted = interrupted_call(mend);
    bool was_cut = result == -EINTR || call_will_restart(result);
    if (result > 0) {
        add_result(mend, interrupted.tracee, result);
        remainder_pass_on(&interrupted, &mend->step.call);
        if (timeout_restarts_on_progress(&interrupted))
            mend->began_at = GREATER(mend->began_at, clock_now() - waited_ns);
    }
    go_home(mend);
    if (result < 0 && !was_cut)
        keep_error(mend, &interrupted, (int)-result);
    else if (result || interrupted.kind->progress == PROGRESS_RING) /* or there is no more */
        carry_on(mend, was_cut || was_interrupted || result >= mend->step.least,
                 result == RESTART_IF_ASKED);
}

static void end_call(struct mend *mend, const struct stopped_registers *registers,
                     bool was_interrupted, uint64_t waited_ns)
{
    struct call now;
    mend->home = *registers;
    mend->is_remade = false;
    go_home(mend);
    if (registers->machine == MACHINE_AARCH64 && stopped_result(registers) == RESTART_WHERE_LEFT)
        watch_calls(mend, 1);
    /* The registers are another call's after a signal handler's return. */
    if (!stopped_call(registers, &now) || now.number != mend->call.number)
        return;
    struct interrupted_call interrupted = interrupted_call(mend);
    if (stopped_result(registers) > 0 && timeout_restarts_on_progress(&interrupted))
        mend->began_at = GREATER(mend->began_at, clock_now() - waited_ns);
    if (mend->consumed.error)
        report_kept_error(mend);
    carry_on(mend, was_interrupted, false);
}

/* Gives the thread the registers that it would have had after making the call in its own code. */
static void end_reconnecting(struct mend *mend, struct stopped_registers *registers)
{
    int64_t result = stopped_result(registers);
    *registers = mend->home;
    stopped_set_result(registers, result == -EALREADY ? -EINPROGRESS : result);
    stopped_registers_write(mend->tid, registers);
}

static void count_call(struct mend *mend)
{
    if (mend->calls_to_watch && mend->calls_to_watch != WATCHED_FOR_EVER && !--mend->calls_to_watch)
        mend->consumed.error = 0;
    mend->consumed.signal = false;
}

/* To go on with a sleep, AArch64 puts the number of restart_syscall into X8 and leaves it there,
 * though compilers count on X8 to be kept. Once that call is entered, X8 can be put back. */
static void restore_number(const struct mend *mend, struct stopped_registers *entry)
{
    struct registers before = stopped_registers_numbered(&mend->home);
    struct registers now = stopped_registers_numbered(entry);
    if (stopped_next_call(entry).number != call_number(MACHINE_AARCH64, "restart_syscall") ||
        registers_sp(&before) != registers_sp(&now))
        return;
    stopped_set_number(entry, stopped_next_call(&mend->home).number);
    stopped_registers_write(mend->tid, entry);
}

/* A call for one message can skip no bytes. The other messages follow as its rest. */
static void shorten_batch(struct mend *mend)
{
    struct interrupted_call interrupted = interrupted_call(mend);
    struct stopped_registers entry;
    struct call call;
    mend->is_shortened =
        transfer_may_skip_bytes(&interrupted) && stopped_registers_read(mend->tid, &entry) &&
        stopped_call(&entry, &call) && call.number == mend->call.number &&
        (uint32_t)call.arguments[MESSAGE_COUNT_AT] > 1 && routine_install(interrupted.tracee);
    if (!mend->is_shortened)
        return;
    stopped_set_argument(&entry, MESSAGE_COUNT_AT, 1);
    stopped_registers_write(mend->tid, &entry);
    mend->may_be_cut = true;
}

/* Whether a later stop at the same place could take the call's end for a cut. */
static bool may_look_cut(const struct mend *mend)
{
    return stopped_result(&mend->home) <= 0 || interrupted_call(mend).kind->progress;
}

bool mend_at_call(struct mend *mend, bool was_interrupted, uint64_t waited_ns)
{
    struct stopped_registers registers;
    if (mend->stage != MEND_ENTERING && !stopped_registers_read(mend->tid, &registers))
        return false;
    if (mend->stage == MEND_INSIDE) {
        was_interrupted |= mend->may_be_cut || (mend->deadline && clock_now() >= mend->deadline);
        mend->may_be_cut = false;
        bool stays_watched = mend->is_remade || mend->calls_to_watch;
        if (mend->is_reconnecting)
            end_reconnecting(mend, &registers);
        if (mend->is_shortened && !mend->is_detour) {
            stopped_set_argument(&registers, MESSAGE_COUNT_AT,
                                 mend->call.arguments[MESSAGE_COUNT_AT]);
            stopped_registers_write(mend->tid, &registers);
        }
        if (mend->is_detour)
            end_step(mend, stopped_result(&registers), was_interrupted, waited_ns);
        else
            end_call(mend, &registers, was_interrupted, waited_ns);
        mend->is_settled = stays_watched && mend->stage == MEND_OUTSIDE &&
                           (was_interrupted || mend->calls_to_watch || may_look_cut(mend));
        return true;
    }
    mend->is_settled = false;
    if (mend->stage == MEND_OUTSIDE) {
        if (registers.machine == MACHINE_AARCH64 && stopped_is_entering(&registers))
            restore_number(mend, &registers);
        mend->home = registers;
        if (!stopped_is_entering(&registers)) /* the end of a fork or an exec */
            return true;
        mend->began_at = clock_now();
        if (!stopped_call(&registers, &mend->call))
            mend->call.number = -1;
        count_call(mend);
    }
    /* The request for a stop may have left the thread with a pending signal. */
    mend->may_be_cut |= was_interrupted;
    mend->stage = MEND_INSIDE;
    shorten_batch(mend);
    return true;
}

void mend_at_event(struct mend *mend)
{
    mend->is_remade = false;
    go_home(mend);
}

/* AArch64 has decided on a restart before it stops. And the return from a handler into a call that
 * it cut short looks just like the end of that call, unless it is watched. */
static void prepare_for_handler(struct mend *mend)
{
    if (mend->is_remade && call_will_restart(stopped_result(&mend->home)))
        stopped_set_result(&mend->home, -EINTR);
    if (mend->is_remade || (stopped_registers_read(mend->tid, &mend->home) && find_call(mend)))
        watch_calls(mend, WATCHED_CALLS);
}

int mend_at_signal(struct mend *mend, int signal)
{
    if (signal == SIGPIPE && mend->consumed.signal) {
        mend->consumed.signal = false;
        return 0;
    }
    if (machine_native() == MACHINE_AARCH64)
        prepare_for_handler(mend);
    go_home(mend);
    /* A call that job control has cut short stays so, whatever stop comes next. */
    if (!signal)
        mend->is_settled = stopped_registers_read(mend->tid, &mend->home);
    return signal;
}

int mend_at_unknown_signal(struct mend *mend, int signal)
{
    bool was_cut = mend->is_remade || (mend->is_settled && mend->is_unexplained);
    signal = mend_at_signal(mend, signal);
    stopped_registers_read(mend->tid, &mend->home);
    mend->is_settled |= was_cut;
    mend->is_unexplained = was_cut;
    return signal;
}
