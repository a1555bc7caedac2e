/* What this copy of dwell is, and where its other files are. */
#pragma once

#include "base/error.h"

const char *install_version(void);

/* What to run for another dwell, and the file that holds dwell's code. They differ in the portable
 * archive, where /proc/self/exe is neither. The caller frees them. */
char *install_program(void);
char *install_program_file(void);

/* Finds a library of dwell's: beside the program in a build folder, or in its installed folder. */
MUST_USE struct error *install_find_library(const char *name, char **path);
