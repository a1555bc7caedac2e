/* Calls before and after each way to start a process. Truth: calls by "caller>callee". */
#include "workloads/truth.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static volatile int cell;

REAL void step(void)
{
    cell++;
}

int main(int argc, char **argv)
{
    char *again[] = {argv[0], "again", NULL};
    pid_t child;
    step();
    if (argc > 1)
        return 0;
    for (volatile int i = 0; i < 2; i++) {
        child = fork();
        step();
        if (!child && i)
            execv(argv[0], again);
        if (!child)
            _exit(0);
        wait(NULL);
    }
    posix_spawn(&child, argv[0], NULL, NULL, again, environ);
    wait(NULL);
    truth("main>step", 7);
    return 0;
}
