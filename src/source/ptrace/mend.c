#include "source/ptrace/mend.h"

#include "base/clock.h"
#include "source/procfs.h"
#include "source/ptrace/transfer.h"

#include <errno.h>
#include <signal.h>

enum {
    EPOLL_TIMEOUT = 3 /* which argument */
};

/* The stop for a signal follows the end of the call that it cut short well within this. */
#define SAME_CUT_NS (50 * MILLISECOND)

static bool is_in_set(uint32_t tid, const char *field, int signal)
{
    AUTO_FREE char *set = procfs_status_text(tid, field);
    return set && strtoull(set, NULL, 16) >> (signal - 1) & 1;
}

/* Whether the cause of the stop would have left an untraced thread alone. */
static bool is_our_doing(uint32_t tid, int signal)
{
    if (signal == SIGCHLD || signal == SIGWINCH || signal == SIGURG || signal == SIGCONT)
        return !is_in_set(tid, "SigCgt", signal);
    return signal == 0 || is_in_set(tid, "SigIgn", signal);
}

/* AArch64 has lost the first argument, but a call that was seen before need not differ. */
static bool recall_call(const struct watch *watch, const struct stopped_registers *stopped,
                        struct call *call)
{
    struct registers registers = stopped_registers_numbered(stopped);
    const struct call *seen = &watch->last_call;
    call->arguments[0] = seen->arguments[0];
    return registers_pc(&registers) == watch->last_call_pc && call->number == seen->number &&
           call->arguments[1] == seen->arguments[1] && call->arguments[2] == seen->arguments[2];
}

static void make_call(struct mend *mend, uint32_t tid, const struct call *call)
{
    struct stopped_registers registers = mend->original;
    stopped_call_again(&registers, call);
    mend->stage = stopped_registers_write(tid, &registers) ? MEND_ENTERING : MEND_NONE;
}

static void restore(struct mend *mend, uint32_t tid, int64_t result)
{
    stopped_set_result(&mend->original, result);
    stopped_registers_write(tid, &mend->original);
    mend->stage = MEND_NONE;
    mend->cut_at = result == -EINTR ? clock_now() : 0;
}

/* Without this, signals that come more often than a timeout would put it off for ever. */
static bool shorten_timeout(struct mend *mend, struct call *call, uint64_t waited_ns)
{
    int timeout = (int)call->arguments[EPOLL_TIMEOUT];
    uint64_t now = clock_now();
    bool goes_on = mend->deadline && now - mend->cut_at < SAME_CUT_NS;
    if (timeout <= 0 || (!goes_on && waited_ns < MILLISECOND)) {
        mend->deadline = 0;
        return false;
    }
    if (!goes_on)
        mend->deadline = now - waited_ns + (uint64_t)timeout * MILLISECOND;
    uint64_t left = mend->deadline > now ? mend->deadline - now : 0;
    call->arguments[EPOLL_TIMEOUT] = (left + MILLISECOND - 1) / MILLISECOND;
    return true;
}

static void restart(struct mend *mend, uint32_t tid, uint64_t waited_ns)
{
    enum call_type type = call_classify(mend->original.machine, mend->call.number).type;
    struct call again = mend->call;
    struct stopped_registers registers = mend->original;
    if (type == CALL_CLOSE) /* the descriptor is gone all the same */
        return;
    mend->done = 0;
    if ((type == CALL_EPOLL && shorten_timeout(mend, &again, waited_ns)) ||
        !stopped_restart(&registers))
        make_call(mend, tid, &again);
    else
        stopped_registers_write(tid, &registers);
}

static bool find_piece(struct mend *mend, const struct watch *watch, struct call *piece)
{
    return transfer_next_piece(watch, mend->original.machine, &mend->call, mend->done, piece,
                               &mend->piece_size);
}

void mend_begin(struct mend *mend, const struct watch *watch,
                const struct stopped_registers *registers, int signal, uint64_t waited_ns)
{
    int64_t result = stopped_result(registers);
    struct call piece;
    if (!stopped_call(registers, &mend->call) ||
        (registers->machine == MACHINE_AARCH64 && !recall_call(watch, registers, &mend->call)))
        return;
    mend->original = *registers;
    if (result == -EINTR) {
        if (is_our_doing(watch->tid, signal))
            restart(mend, watch->tid, waited_ns);
    } else if (result > 0 && registers->machine != MACHINE_AARCH64) {
        mend->done = (uint64_t)result;
        if (find_piece(mend, watch, &piece) && is_our_doing(watch->tid, signal))
            make_call(mend, watch->tid, &piece);
    }
}

static void end_piece(struct mend *mend, const struct watch *watch, int64_t result, bool last)
{
    struct call piece;
    mend->done += (uint64_t)GREATER(result, 0);
    if (!last && (uint64_t)result == mend->piece_size && find_piece(mend, watch, &piece))
        make_call(mend, watch->tid, &piece);
    else
        restore(mend, watch->tid, (int64_t)mend->done);
}

void mend_step(struct mend *mend, const struct watch *watch, bool last)
{
    struct stopped_registers registers;
    if (mend->stage == MEND_ENTERING) {
        mend->stage = MEND_INSIDE;
    } else if (mend->stage == MEND_NONE || !stopped_registers_read(watch->tid, &registers)) {
        mend->stage = MEND_NONE;
    } else if (mend->done) {
        end_piece(mend, watch, stopped_result(&registers), last);
    } else if (last && stopped_result(&registers) == -EINTR) {
        make_call(mend, watch->tid, &mend->call);
        mend->stage = MEND_NONE;
    } else {
        restore(mend, watch->tid, stopped_result(&registers));
    }
}

void mend_cancel(struct mend *mend, const struct watch *watch)
{
    if (mend->stage == MEND_ENTERING)
        restore(mend, watch->tid, mend->done ? (int64_t)mend->done : -EINTR);
    mend->stage = MEND_NONE;
}
