/* Starts a program in two steps, so that it can be watched from its first instruction. It inherits
 * the signals and limits that dwell was given, whatever dwell has made of its own since. */
#pragma once

#include "base/error.h"

#include <sys/resource.h>
#include <sys/types.h>

enum {
    STATUS_RECORDER_FAILED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

struct launch_options {
    char *const *command;
    char *const *settings; /* NAME=VALUE, added to the environment; may be NULL */
    const char *log;       /* for both its outputs; NULL leaves them. Not after launch_reserve() */
};

struct launch {
    pid_t pid;
    int channel;
    struct launch_options options;
};

/* Lets this process leave its session and close its descriptors, and still start `count` programs
 * that have both. Their parent is a launcher that stays behind, and passes its SIGCHLD on. A path
 * that is NULL leaves that output. */
MUST_USE struct error *launch_reserve(long count, const char *stdout_path, const char *stderr_path);
/* No more will be started. */
void launch_end_reserve(void);
void launch_end_launcher(void);

/* Makes a child that waits before its exec. The options' strings must last until it is let go. */
MUST_USE struct error *launch_hold(const struct launch_options *options, struct launch *launch);
/* Lets it go, and waits for the exec. After a failure the child exits with 126 or 127. */
MUST_USE struct error *launch_release(struct launch *launch);
/* Ends and reaps a child that was never let go. */
void launch_cancel(struct launch *launch);

/* The signal that a program is stopped by, or 0. */
int launch_stop_signal(pid_t pid);
bool launch_has_ended(pid_t pid);
/* The same for one whose parent is gone. */
bool launch_orphan_has_ended(pid_t pid);
/* Waits for its end, as wait4() does. */
MUST_USE struct error *launch_reap(pid_t pid, int *wait_status, struct rusage *usage);

/* From what wait() gives to what a shell gives. */
int launch_shell_status(int wait_status);
