/* The user's end of `dwell record --ssh`. Towards the shell it stands in for the dwell on the host:
 * it has its streams, signals, control socket, files and exit status. */
#pragma once

#include "base/vector.h"
#include "remote/ssh.h"

struct remote_options {
    struct ssh_options ssh;
    const struct strings *arguments; /* for the host's `dwell record`, without -o */
    bool has_program;
    const char *output, *report; /* what will be written here; `report` may be NULL */
};

struct remote_outcome {
    int status;
    bool has_output; /* if not, the host's dwell has said why */
};

MUST_USE struct error *remote_record(const struct remote_options *options,
                                     struct remote_outcome *outcome);
