/* Looks at the stop or the death of a traced thread, and leaves it to be waited for. A signal whose
 * stop was reaped would be lost if the tracer died before passing it on. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct peeked {
    pid_t tid;    /* 0 when there is nothing to see */
    bool is_gone; /* and never will be: there is no such tracee */
    bool is_stop;
    int status; /* of a stop: its signal, plus its PTRACE_EVENT shifted by 8 bits */
};

/* Of one tracee of the calling thread, or of any with a `tid` of -1. It does not block. */
struct peeked tracee_peek(pid_t tid);
/* So that a stop which holds no signal is not seen again. */
void tracee_reap_stop(pid_t tid);
