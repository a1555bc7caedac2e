/* Splits dwell in two: a front that faces the shell, and a recorder that does the work.
 *
 * Whatever holds a thread stopped must never be stopped itself. So the work is done by a recorder
 * process in a session of its own, where job control cannot reach it, and from which the program
 * descends. The dwell that the user started is only its front. Towards the shell it stands in for
 * the program: it passes signals on, stops when the program stops, and dies as the program died. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct front_options {
    char *const *command;                  /* NULL or empty when nothing is launched */
    long launches;                         /* at most this many; 0 is 1 */
    const char *stdout_path, *stderr_path; /* for the program; NULL leaves it */
    const char *output, *report;           /* what dwell will write; either may be NULL */
    bool more_follow;                      /* so later programs need dwell's descriptors */
    struct display *display;               /* see display.h; may be NULL */
};

struct front_outcome {
    int status;
    bool interrupted;
};

/* Calls `work` in the recorder, and returns its error and what it made of `outcome`. The recorder
 * has its signals blocked. It gets SIGUSR1, SIGUSR2 and those that ask for an end from the front,
 * and SIGTERM when the front dies. */
MUST_USE struct error *front_run(const struct front_options *options,
                                 struct error *(*work)(void *context, struct front_outcome *),
                                 void *context, struct front_outcome *outcome);

/* The last call before dwell exits. Where `status` says that a signal ended the program, this dies
 * of it too: a shell leaves a loop only when its command died of SIGINT. */
void front_end_by_signal(int status);
/* Makes that die of the signal that interrupted the last recorder, whatever the status. */
void front_end_as_interrupted(void);
/* For a dwell that stands in for another: makes that die of the signal that ended the other. */
void front_end_like(int wait_status);

/* The rest is for the recorder, and does nothing where it has no front. */

/* Call it before the program is let go, and several times a second from then on. */
void front_follow(pid_t program);
void front_note_end(int wait_status);
/* Ctrl-C has become the usual way to end, and no cause to die. */
void front_expect_interrupt(void);
bool front_is_gone(void);
