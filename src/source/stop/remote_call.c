#include "source/stop/remote_call.h"

#include "base/clock.h"
#include "process/procfs.h"
#include "source/stop/detour.h"
#include "source/stop/peek.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

enum {
    ENDED = -1,
};

/* The status of the thread's next stop, which stays there to be waited for: a signal whose stop was
 * reaped is lost if the tracer dies. A leader that was killed is not reported until the tracer has
 * seen to its other threads, so the wait must not block. */
static int next_stop(uint32_t tid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    const struct timespec patience = clock_timespec(20 * MILLISECOND);
    struct peeked next;
    while (!(next = tracee_peek((pid_t)tid)).tid && !next.is_gone) {
        if (sigtimedwait(&child, NULL, &patience) >= 0)
            continue;
        AUTO_FREE char *state = procfs_status_text(tid, "State");
        if (!state || *state == 'Z')
            break;
    }
    int event = next.status >> 8;
    return !next.is_stop || (event && event != PTRACE_EVENT_STOP) ? ENDED : next.status;
}

/* Only SIGSTOP and faults get past the mask. SIGSTOP is passed on, and the thread joins the stop of
 * its process when its tracer next lets it go. A fault would come again for ever. */
static bool run_to_call_stop(uint32_t tid, bool *should_stop)
{
    for (long signal = 0; ptrace(PTRACE_SYSCALL, tid, NULL, signal) == 0;) {
        int status = next_stop(tid);
        if (status == SYSTEM_CALL_STOP)
            return true;
        if (status == ENDED || (status >> 8 == 0 && status != SIGSTOP))
            return false;
        *should_stop |= (status & 0x7f) != SIGTRAP;
        signal = status == SIGSTOP ? SIGSTOP : 0;
    }
    return false;
}

bool remote_finish_call(uint32_t tid)
{
    bool should_stop = false;
    return run_to_call_stop(tid, &should_stop);
}

/* What a thread gets back once it has been used. */
struct loan {
    struct stopped_registers home;
    uint64_t mask;
    bool should_stop;
};

/* Blocks the thread's signals, and sends it on a detour: `call`, if any, and then unblocking. */
static bool borrow(uint32_t tid, const struct call *call, struct loan *loan)
{
    *loan = (struct loan){0};
    if (!stopped_registers_read(tid, &loan->home) ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof loan->mask, &loan->mask) != 0)
        return false;
    stopped_apply_restart(&loan->home);

    struct detour detour;
    detour_open(&detour, &loan->home);
    uint64_t all = UINT64_MAX, mask_at = detour_put(&detour, &loan->mask, sizeof loan->mask);
    struct call unblock = {call_number(loan->home.machine, "rt_sigprocmask"),
                           {SIG_SETMASK, mask_at, 0, sizeof loan->mask}};
    if (call)
        detour_add(&detour, call, DETOUR_ALWAYS, 0);
    detour_add(&detour, &unblock, 0, 0);
    if (!detour_begin(&detour, tid))
        return false;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof all, &all);
    return true;
}

static void give_back(uint32_t tid, const struct loan *loan)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof loan->mask, &loan->mask);
    stopped_registers_write(tid, &loan->home);
    if (loan->should_stop)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

static bool run_step(uint32_t tid, struct loan *loan, int64_t *result)
{
    struct stopped_registers after;
    bool has_entered = run_to_call_stop(tid, &loan->should_stop);
    if (!has_entered || !run_to_call_stop(tid, &loan->should_stop) ||
        !stopped_registers_read(tid, &after))
        return false;
    *result = stopped_result(&after);
    return true;
}

bool remote_call(uint32_t tid, long number, const uint64_t arguments[CALL_ARGUMENTS],
                 int64_t *result)
{
    struct loan loan;
    struct call call = {.number = number};
    memcpy(call.arguments, arguments, sizeof call.arguments);
    if (!borrow(tid, &call, &loan))
        return false;
    bool was_made = run_step(tid, &loan, result);
    give_back(tid, &loan);
    return was_made;
}

/* A failed call skips the rest of its detour, so the unblocking is in another, which follows. */
void remote_open_briefly(uint32_t tid, const struct call *call,
                         void (*use)(void *context, int descriptor), void *context)
{
    struct loan loan;
    struct stopped_registers unblocking;
    if (!borrow(tid, NULL, &loan) || !stopped_registers_read(tid, &unblocking))
        return;
    struct detour detour;
    detour_open(&detour, &unblocking);
    detour_add(&detour, call, 0, DETOUR_NEXT_ARGUMENT);
    detour_add(&detour, &(struct call){.number = call_number(unblocking.machine, "close")}, 0, 0);
    int64_t result;
    if (detour_begin(&detour, tid) && run_step(tid, &loan, &result) && result >= 0) {
        use(context, (int)result);
        run_step(tid, &loan, &result);
    }
    give_back(tid, &loan);
}
