#include "real.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct real_functions real_functions;

/* Before glibc 2.36, RTLD_NEXT finds the condition variables that glibc 2.3.2 replaced. */
static void *find_next(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
#if defined(__x86_64__)
    if (strncmp(name, "pthread_cond_", 13) == 0 && strcmp(name, "pthread_cond_clockwait") != 0 &&
        function == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    return function;
}

/* Before glibc 2.34 dlsym() calls calloc(), and does without if that fails. */
static void *no_memory(size_t count __attribute__((unused)), size_t size __attribute__((unused)))
{
    return NULL;
}

void real_resolve(void)
{
    if (!real_functions.calloc)
        real_functions.calloc = no_memory;
    int saved_errno = errno;
#define RESOLVE(function) real_functions.function = find_next(#function);
    REAL_FUNCTIONS(RESOLVE)
    errno = saved_errno;
}
