/* Two threads wake each other through pipes, and each works a little in its turn.
 * Truth: turns a second. Usage: ping_pong [TOTAL_MS [SPINS_A_TURN]] */
#include "workloads/truth.h"

#include <pthread.h>
#include <unistd.h>

static int there[2], back[2];
static long spins;

REAL void *answer(void *unused)
{
    for (char ball; read(there[0], &ball, 1) == 1;) {
        SPIN(spins);
        if (write(back[1], &ball, 1) != 1)
            abort();
    }
    return unused;
}

int main(int argc, char **argv)
{
    uint64_t span = argument(argc, argv, 1, 1000) * MS, turns = 0;
    spins = argument(argc, argv, 2, 0);
    pthread_t thread;
    if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
        abort();
    char ball = 0;
    for (uint64_t end = wall_ns() + span; wall_ns() < end; turns += 2) {
        SPIN(spins);
        if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
            abort();
    }
    close(there[1]);
    pthread_join(thread, NULL);
    truth("rate", turns * 1e9 / span);
    return 0;
}
