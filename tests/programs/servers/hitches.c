/* An event loop that is idle but for the turns that its arguments give, in order.
 * Usage: hitches STEP...
 *   iMS  waits for events      cMS  computes in rebuild_index      bMS  blocks in ask_backend
 *   f    begins a frame "tick", and ends the one before
 * Truth: the microseconds that the last step of each kind took. */
#include "../workloads/truth.h"

#include <dwell.h>
#include <sys/epoll.h>
#include <unistd.h>

REAL void rebuild_index(long milliseconds)
{
    for (uint64_t end = wall_ns() + milliseconds * MS; wall_ns() < end;)
        BURN_CPU(MS);
}

REAL void ask_backend(long milliseconds)
{
    usleep(milliseconds * 1000);
}

int main(int argc, char **argv)
{
    int poller = epoll_create1(0);
    for (int i = 1; i < argc; i++) {
        long milliseconds = strtol(argv[i] + 1, NULL, 10);
        uint64_t start = wall_ns();
        if (*argv[i] == 'i')
            epoll_wait(poller, &(struct epoll_event){0}, 1, (int)milliseconds);
        else if (*argv[i] == 'c')
            rebuild_index(milliseconds);
        else if (*argv[i] == 'b')
            ask_backend(milliseconds);
        else
            dwell_frame_begin("tick");
        truth((char[]){*argv[i], 0}, (wall_ns() - start) / 1e3);
    }
    return 0;
}
