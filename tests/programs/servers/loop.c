/* An event loop, and a thread that sends it requests. It takes 100 ms to start.
 * Usage: loop calm|saturated|steady [REQUESTS]
 *   calm       it waits between requests; one computes for 100 ms, and one sleeps for 300
 *   saturated  the same requests, but it always finds the next one ready
 *   steady     as saturated, without the slow requests
 * Truth: the microseconds that the turn of each slow request took. */
#include "../workloads/truth.h"

#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static int requests[2];
static long count;
static _Atomic long served = -1;
static const char *mode;

REAL void load_settings(void)
{
    BURN_CPU(100 * MS);
}

REAL void look_up(void)
{
    BURN_CPU(MS / 4);
}

REAL void rebuild_index(void)
{
    BURN_CPU(100 * MS);
}

REAL void ask_backend(void)
{
    usleep(300000);
}

REAL void handle(char request)
{
    uint64_t start = wall_ns();
    if (request == 'r')
        rebuild_index();
    else if (request == 'b')
        ask_backend();
    else
        look_up();
    if (request != 'l')
        truth(request == 'r' ? "rebuild_index" : "ask_backend", (wall_ns() - start) / 1e3);
    served++;
}

REAL void serve(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, requests[0], &event);
    for (char request;
         epoll_wait(poller, &event, 1, -1) == 1 && read(requests[0], &request, 1) == 1;)
        handle(request);
}

/* And then long enough for the loop to be seen waiting. */
REAL void await_served(long wanted)
{
    while (served < wanted)
        usleep(5000);
    usleep(200000);
}

REAL void *send_requests(void *unused)
{
    int is_calm = !strcmp(mode, "calm"), is_steady = !strcmp(mode, "steady");
    char all[count];
    memset(all, 'l', count);
    if (!is_steady) {
        all[count / 3] = 'r';
        all[2 * count / 3] = 'b';
    }
    await_served(0);
    /* In one write, or a sender that is kept from its core would let a saturated loop rest. */
    for (long sent = 0, batch = is_calm ? 1 : count; sent < count; sent += batch) {
        if (write(requests[1], all + sent, batch) != batch)
            abort();
        while (is_calm && (usleep(2000), served <= sent))
            continue;
    }
    await_served(count);
    close(requests[1]);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t client;
    mode = argv[1];
    count = argument(argc, argv, 2, 60);
    if (pipe(requests) != 0)
        abort();
    pthread_create(&client, NULL, send_requests, NULL);
    load_settings();
    served = 0;
    serve();
    pthread_join(client, NULL);
    return 0;
}
