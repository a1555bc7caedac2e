/* Debug files from the debuginfod servers in DEBUGINFOD_URLS. Without it nothing is asked. Once
 * they have failed or stalled, or the user has interrupted them, only the cache is used. */
#pragma once

#include "base/vector.h"

/* The file's path in the user's cache, which the caller frees, or NULL. */
char *download_debug_file(const char *build_id, struct strings *warnings);
/* Says on standard error, once, why the servers were given up, if they were. */
void download_report_failure(void);
/* Shows what a thread that reads debug information is busy with. For the main thread. */
void show_debug_info_progress(void);
