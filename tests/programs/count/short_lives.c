/* Processes end, or are replaced, while their threads are still being born. Truth: calls by
 * "caller>callee". */
#include "workloads/truth.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILDREN = 30
};

static volatile int cell;

REAL void step(void)
{
    cell++;
}

static void *breeds(void *depth)
{
    pthread_t thread;
    for (int i = 0; depth && i < 100; i++)
        pthread_create(&thread, NULL, breeds, NULL);
    return NULL;
}

REAL void *replaces(void *program)
{
    step();
    execl(program, program, "again", NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; argc == 1 && i < CHILDREN; i++) {
        pthread_t thread;
        pid_t child = fork();
        if (child < 0)
            return 1;
        if (!child) {
            pthread_create(&thread, NULL, i % 2 ? breeds : replaces, argv[0]);
            pause();
        }
        usleep(100 * (unsigned)i);
        if (i % 2)
            kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    if (argc == 1)
        truth("replaces>step", CHILDREN / 2.0);
    return 0;
}
