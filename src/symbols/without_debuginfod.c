/* In place of download.c. */
#include "base/system/progress.h"
#include "symbols/download.h"

char *download_debug_file(const char *build_id, struct strings *warnings)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (servers && *servers && *build_id)
        vector_push(warnings, xstrdup("debug files from debuginfod are missing: this dwell was "
                                      "built without libdebuginfod"));
    return NULL;
}

void download_report_failure(void)
{
}

void show_debug_info_progress(void)
{
    progress_show("Reading debug information");
}
