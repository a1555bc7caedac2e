/* Undoes what tracing does to a system call.
 *
 * To the kernel a stop is a signal, and a traced thread is woken even by signals that it ignores.
 * Most calls then restart by themselves. Some return EINTR, and a long transfer returns short.
 * Those are made again, or made for what is left, and the program sees one undisturbed call. */
#pragma once

#include "arch/stopped_registers.h"
#include "source/watch.h"

enum mend_stage {
    MEND_NONE,
    MEND_ENTERING, /* in these two, resume the thread with PTRACE_SYSCALL */
    MEND_INSIDE,
};

struct mend {
    enum mend_stage stage;
    struct stopped_registers original; /* as the program's own call left them */
    struct call call;
    uint64_t done, piece_size; /* of a transfer */
    uint64_t deadline;         /* of a wait with a timeout */
    uint64_t cut_at;           /* when that wait was last cut short */
};

/* At a stop of ours, or at the delivery of `signal`. The thread had been blocked for at least
 * `waited_ns`. */
void mend_begin(struct mend *mend, const struct watch *watch,
                const struct stopped_registers *registers, int signal, uint64_t waited_ns);
/* At a system call stop. With `last`, the thread is left so that it needs no tracer. */
void mend_step(struct mend *mend, const struct watch *watch, bool last);
/* At any other stop, before the registers are read. */
void mend_cancel(struct mend *mend, const struct watch *watch);
