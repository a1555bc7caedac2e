/* What this copy of dwell is, and where its other files are. */
#pragma once

#include "base/error.h"

const char *install_version(void);

/* Finds a library of dwell's: beside the program in a build folder, or in its installed folder. */
MUST_USE struct error *install_find_library(const char *name, char **path);
