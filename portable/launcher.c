/* bin/dwell of the portable archive. A program names its loader by an absolute path, which an
 * archive cannot know. So this one is static, and has the archive's loader run the real one. */
#include "base/system/bundle.h"

#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    STATUS_FAILED = 125 /* as for dwell's other failures around a program */
};

static char *join(const char *first, const char *second)
{
    char *text;
    if (asprintf(&text, "%s%s", first, second) < 0)
        err(STATUS_FAILED, "cannot start");
    return text;
}

int main(int argc, char **argv)
{
    char *self = realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (!self)
        err(STATUS_FAILED, "cannot find its own folder");
    const char *folder = dirname(dirname(self));

    size_t count = 0;
    while (environ[count])
        count++;
    char *environment[count + 2];
    for (size_t i = 0; i < count; i++)
        environment[i] =
            join(strncmp(environ[i], "LD_", 3) ? "" : BUNDLE_HIDING_PREFIX, environ[i]);
    environment[count] = join(BUNDLE_VARIABLE, folder);
    environment[count + 1] = NULL;

    /* The loader's file is called dwell, since that becomes the name of the process. */
    char *loader = join(folder, "/" BUNDLE_RUNTIME "/dwell");
    char *program = join(folder, "/" BUNDLE_RUNTIME "/program");
    char *first[] = {argv[0], "--inhibit-cache", "--library-path", "$ORIGIN", program};
    char *arguments[sizeof first / sizeof *first + argc];
    memcpy(mempcpy(arguments, first, sizeof first), argv + 1, argc * sizeof *argv);
    execve(loader, arguments, environment);
    err(STATUS_FAILED, "cannot run %s, which must stay where the archive has it", loader);
}
