/* Runs two copies of itself, one after the other. All that belongs only to the second is called
 * "secret": its argument, which is in $SECOND, its thread, its functions and lines of their source.
 */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

REAL static void open_work(void)
{
    BURN_CPU(60 * MS); /* open line */
}

static inline __attribute__((always_inline)) void secret_helper(void)
{
    BURN_CPU(30 * MS); /* secret inlined line */
}

REAL static void secret_work(void)
{
    pthread_setname_np(pthread_self(), "secret-thread");
    BURN_CPU(31 * MS); /* secret line */
}

REAL static void run_copy(char *program, char *argument)
{
    if (!fork())
        execl(program, program, "copy", argument, NULL);
    wait(NULL);
    usleep(20000);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        run_copy(argv[0], "open-argument");
        run_copy(argv[0], getenv("SECOND"));
    } else if (argv[2][0] == 'o') {
        open_work();
    } else {
        secret_helper();
        secret_work();
    }
    usleep(argc < 3 ? 0 : 300000); /* a copy's arguments are read while it lives */
    return 0;
}
