#include "base/system/install.h"

#include <libgen.h>

const char *install_version(void)
{
    return DWELL_VERSION;
}

struct error *install_find_library(const char *name, char **path)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_errno("cannot find dwell's own folder");
    const char *folder = dirname(program);
    AUTO_FREE char *beside = xformat("%s/%s", folder, name);
    AUTO_FREE char *installed = xformat("%s/../%s/%s", folder, DWELL_LIBDIR, name);
    *path = realpath(beside, NULL);
    if (!*path)
        *path = realpath(installed, NULL);
    return *path ? NULL
                 : error_new("%s is missing: neither %s nor %s exists", name, beside, installed);
}
