/* Tells a signal to dwell's process group from one to dwell alone, which their siginfo does not.
 * The witness is an idle process in that group: what it has got too, the program has got too. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct witness {
    pid_t pid; /* 0 for none */
    int socket;
    bool was_resumed; /* from a stop, in order to answer */
};

/* Call it with all signals blocked. The witness shows the command in its own command line, so that
 * `pkill -f` finds it just when it finds the program. */
MUST_USE struct error *witness_start(struct witness *witness, char *const *command);
void witness_end(struct witness *witness);

/* Whether the same sender has sent the witness that signal too. Each counts once. */
bool witness_saw(struct witness *witness, int signal, pid_t sender);

/* The next stop signal discards a pending SIGCONT, so one to the group is told another way: it
 * continues a witness that was stopped. The witness runs again after the question. */
void witness_stop(struct witness *witness);
bool witness_stayed_stopped(struct witness *witness);
