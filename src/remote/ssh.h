/* Logs in to a host with the user's own ssh, and starts a dwell there from a private folder. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define SSH_GREETING "dwell-listens"

struct ssh_options {
    const char *host;
    const char *archive; /* NULL: see archive.h */
    bool preloads_agent; /* so the program needs the folder for as long as it runs */
};

struct ssh {
    pid_t pid;
    int socket;      /* its input and output */
    int error_flags; /* of standard error, which ssh makes non-blocking and may leave so */
};

/* Returns once the host's dwell has written the line SSH_GREETING. Until then Ctrl-C simply kills
 * this process. ssh takes no notice of it, but ends when this process does. */
MUST_USE struct error *ssh_connect(const struct ssh_options *options, struct ssh *ssh);
/* For a connection that no longer answers. */
void ssh_abort(const struct ssh *ssh);
/* Waits for ssh's end, which follows the removal of the folder. */
void ssh_close(struct ssh *ssh);
