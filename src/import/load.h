/* Reads files of any known format as one profile. */
#pragma once

#include "store/profile/profile.h"

#define DEFAULT_RECORDING "profile.dwell"

struct import_options {
    const char *symbols; /* where to look for binaries and debug files; ':' separates several */
    const char *sysroot; /* the root of the machine on which the profile was taken */
    const char *program; /* stands for the one that a profile without build ids names */
    bool needs_no_times; /* so samples may be summed, and the threads' states left out */
    bool keeps_interpreter;
};

/* `paths` ends with NULL. None means DEFAULT_RECORDING, and "-" is standard input. `options` may
 * be NULL. The profile needs profile_free() even after a failure. */
MUST_USE struct error *profile_load(const char *const *paths, const struct import_options *options,
                                    struct profile *profile);
/* The same for one file, where the caller shows the progress. */
MUST_USE struct error *profile_read(const char *path, struct profile *profile);
