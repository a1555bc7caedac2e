/* usage: short_lives threads|processes COUNT
 * Starts them one after another. Each works for 0.4 ms, and its creator for 0.3 ms in between. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct {
    double early, late, between;
} * truth;
static long steps_a_microsecond = 1000;

static double cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline __attribute__((always_inline)) double work(long microseconds)
{
    double start = cpu_microseconds();
    for (volatile long step = microseconds * steps_a_microsecond; step; step--)
        continue;
    return cpu_microseconds() - start;
}

__attribute__((noipa)) static void early(void)
{
    truth->early += work(300);
}

__attribute__((noipa)) static void late(void)
{
    truth->late += work(100);
}

__attribute__((noipa)) static void between(void)
{
    truth->between += work(300);
}

static void *live(void *nothing)
{
    early();
    late();
    return nothing;
}

int main(int count, char **arguments)
{
    truth = mmap(NULL, sizeof *truth, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count != 3 || truth == MAP_FAILED)
        return 2;
    steps_a_microsecond = (long)(5000.0 * (double)steps_a_microsecond / work(5000)) + 1;
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--) {
        pthread_t thread;
        between();
        if (arguments[1][0] == 't') {
            if (pthread_create(&thread, NULL, live, NULL) || pthread_join(thread, NULL))
                return 1;
        } else if (fork()) {
            wait(NULL);
        } else {
            _exit(live(NULL) != NULL);
        }
    }
    printf("truth early %.0f\ntruth late %.0f\ntruth between %.0f\n", truth->early, truth->late,
           truth->between);
}
