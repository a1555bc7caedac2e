/* daemon HOW LOAD_MS WORK_MS [stay]: works, leaves a child behind that works too, and exits. HOW is
 * "detach" for a double fork with setsid, or "fork". The child prints its pid; with "stay" it then
 * serves lines of input, and otherwise exits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static __attribute__((noipa)) void work(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static __attribute__((noipa)) int serve(long ms, int stays)
{
    work(ms);
    setlinebuf(stdout);
    printf("%d\n", getpid());
    for (char line[16]; stays && fgets(line, sizeof line, stdin); puts("done"))
        work(atol(line));
    return 0;
}

int main(int count, char **words)
{
    work(atol(words[2]));
    if (fork() || (!strcmp(words[1], "detach") && (setsid() < 0 || fork())))
        return 0;
    exit(serve(atol(words[3]), count > 4));
}
