#include "symbols/download.h"

#include "base/library.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

#define DEBUGINFOD_FUNCTIONS(each)                                                                 \
    each(debuginfod_begin) each(debuginfod_end) each(debuginfod_find_debuginfo)
LAZY_LIBRARY(client, "libdebuginfod.so.1", DEBUGINFOD_FUNCTIONS)

static struct error *fetch(const char *build_id, char **path)
{
    TRY(client_load());
    debuginfod_client *session = client.debuginfod_begin();
    if (!session)
        return error_new("its client cannot start");
    int result = client.debuginfod_find_debuginfo(session, (const uint8_t *)build_id, 0, path);
    AUTO_CLOSE int descriptor = result;
    client.debuginfod_end(session);
    return descriptor >= 0 || result == -ENOENT ? NULL : error_new("%s", strerror(-result));
}

char *download_debug_file(const char *build_id, struct strings *warnings)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool failed; /* a server that is down would cost its timeout for every module */
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[strspn(servers, " ")] || !*build_id ||
        build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    char *path = NULL;
    pthread_mutex_lock(&lock);
    AUTO_ERROR struct error *error = failed ? NULL : fetch(build_id, &path);
    failed |= error != NULL;
    pthread_mutex_unlock(&lock);
    if (error)
        vector_push(warnings, xformat("no debug files came from debuginfod: %s", error->message));
    return path;
}
