/* Runs two copies of itself, one after the other. All that belongs only to the second is called
 * "secret": its argument, which is in $SECOND, its thread, its function and a line of its source.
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

REAL static void secret_work(void)
{
    pthread_setname_np(pthread_self(), "secret-thread");
    BURN_CPU(61 * MS); /* secret line */
}

static void (*volatile const works[])(void) = {open_work, secret_work};

REAL static void run_copy(char *program, char *argument)
{
    if (!fork())
        execl(program, program, "copy", argument, NULL);
    wait(NULL);
    usleep(20000);
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        works[argv[2][0] != 'o']();
        return 0;
    }
    run_copy(argv[0], "open-argument");
    run_copy(argv[0], getenv("SECOND"));
    return 0;
}
