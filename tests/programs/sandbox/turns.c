/* Computes in two functions and waits in two, by turns. Truth: each one's microseconds by the wall
 * clock, and how many waits failed. Usage: turns ROUNDS [deep | hidden]
 *   deep     below more stack than a perf sample holds
 *   hidden   as a process that its own user may not look into */
#include "workloads/truth.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

static int failures;

REAL void heavy(void)
{
    uint64_t end = wall_ns() + 45 * MS;
    while (wall_ns() < end)
        SPIN(100000);
}

REAL void light(void)
{
    uint64_t end = wall_ns() + 15 * MS;
    while (wall_ns() < end)
        SPIN(100000);
}

REAL void nap(void)
{
    failures += nanosleep(&(struct timespec){0, 80 * MS}, NULL) != 0;
}

REAL void await_event(void)
{
    static int set;
    struct epoll_event event;
    set = set ? set : epoll_create1(0);
    failures += epoll_wait(set, &event, 1, 20) != 0;
}

REAL void take_turns(long rounds, size_t depth)
{
    static const char *const names[] = {"heavy", "nap", "light", "await_event"};
    void (*const steps[])(void) = {heavy, nap, light, await_event};
    uint64_t spent[4] = {0};
    volatile unsigned char room[depth];
    room[0] = 0;
    for (long turn = room[0]; turn < 4 * rounds; turn++) {
        uint64_t start = wall_ns();
        steps[turn % 4]();
        spent[turn % 4] += wall_ns() - start;
    }
    for (int i = 0; i < 4; i++)
        truth(names[i], spent[i] / 1e3);
    truth("failures", failures);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "hidden") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    take_turns(argument(argc, argv, 1, 5), strcmp(mode, "deep") == 0 ? 200 << 10 : 1);
    return 0;
}
