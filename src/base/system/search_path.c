#include "base/system/search_path.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void search_path_folders(struct strings *folders)
{
    AUTO_FREE char *list = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
    for (char *rest = list, *folder; (folder = strsep(&rest, ":"));)
        vector_push(folders, xstrdup(*folder ? folder : "."));
}

static bool can_run(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *search_path_find(const char *name)
{
    if (strchr(name, '/'))
        return can_run(name) ? xstrdup(name) : NULL;
    AUTO(strings_free) struct strings folders = {0};
    search_path_folders(&folders);
    vector_for_each (folder, &folders) {
        AUTO_FREE char *path = xformat("%s/%s", *folder, name);
        if (can_run(path))
            return TAKE(path);
    }
    return NULL;
}
