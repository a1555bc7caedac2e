/* Preloaded into dwell, this holds up its writes to a file until SLOW_DISK_UNTIL exists. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void start(void)
{
    unsetenv("LD_PRELOAD");
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    const char *awaited = getenv("SLOW_DISK_UNTIL");
    struct stat status;
    if (awaited && !fstat(descriptor, &status) && S_ISREG(status.st_mode))
        while (access(awaited, F_OK) != 0)
            usleep(10000);
    return syscall(SYS_write, descriptor, bytes, size);
}
