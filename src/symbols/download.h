/* Debug files from the debuginfod servers in DEBUGINFOD_URLS. Without it nothing is asked. */
#pragma once

#include "base/vector.h"

/* The file's path in the user's cache, which the caller frees, or NULL. */
char *download_debug_file(const char *build_id, struct strings *warnings);
