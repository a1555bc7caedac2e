/* Stands for a server. Each line of input, "FUNCTION MS", has a second thread use that much CPU
 * time in first(), second() or third(); then it answers. It prints its pid when it is ready. */
#include "workloads/truth.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

REAL void first(uint64_t ns)
{
    BURN_CPU(ns);
}
REAL void second(uint64_t ns)
{
    BURN_CPU(ns);
}
REAL void third(uint64_t ns)
{
    BURN_CPU(ns);
}

REAL void *serve(void *unused)
{
    printf("%d\n", getpid());
    for (char line[64], *rest; !fflush(stdout) && fgets(line, sizeof line, stdin);) {
        long function = strtol(line, &rest, 10);
        (function == 1 ? first : function == 2 ? second : third)(strtoul(rest, NULL, 10) * MS);
        puts("done");
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_create(&thread, NULL, serve, NULL);
    pthread_join(thread, NULL);
    return 7;
}
