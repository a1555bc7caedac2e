/* Finds the portable archive that suits another machine. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* `machine` is as `uname -m` prints it. `given` is the user's choice, or NULL. */
MUST_USE struct error *archive_read(const char *machine, const char *given, struct buffer *archive);
