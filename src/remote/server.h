/* The host's end of `dwell record --ssh`. It runs an ordinary `dwell record` as a job, and connects
 * that to the link on its own input and output. */
#pragma once

#include "base/error.h"

/* The recordings go into `folder`. In a child, `dwell` is called with the words of a command line,
 * and returns the exit status. */
MUST_USE struct error *remote_serve(const char *folder, int (*dwell)(char **arguments));
