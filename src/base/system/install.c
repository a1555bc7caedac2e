#include "base/system/install.h"

#include "base/system/bundle.h"

#include <libgen.h>

const char *install_version(void)
{
    return DWELL_VERSION;
}

char *install_program(void)
{
    if (bundle_folder())
        return xformat("%s/bin/dwell", bundle_folder());
    return realpath("/proc/self/exe", NULL) ?: xstrdup("/proc/self/exe");
}

char *install_program_file(void)
{
    return bundle_folder() ? xformat("%s/" BUNDLE_RUNTIME "/program", bundle_folder())
                           : xstrdup("/proc/self/exe");
}

struct error *install_find_library(const char *name, char **path)
{
    AUTO_FREE char *program = install_program();
    const char *folder = dirname(program);
    AUTO_FREE char *beside = xformat("%s/%s", folder, name);
    AUTO_FREE char *installed = xformat("%s/../%s/%s", folder, DWELL_LIBDIR, name);
    *path = realpath(beside, NULL);
    if (!*path)
        *path = realpath(installed, NULL);
    return *path ? NULL
                 : error_new("%s is missing: neither %s nor %s exists", name, beside, installed);
}
