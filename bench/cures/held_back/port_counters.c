/* Two threads count their packets in neighbouring entries of one array. */
#include "../common.h"
#include <pthread.h>
#include <stdatomic.h>

struct port {
#ifdef FIXED
    _Alignas(128)
#endif
        atomic_ulong packets;
    atomic_ulong bytes;
};
static _Alignas(128) struct port ports[2];

static void *receive(void *argument)
{
    struct port *port = argument;
    uint64_t header = port - ports + 1;
    for (int i = 0; i < 9000000; i++) {
        header = scramble(header + i);
        unsigned size = 64 + (header & 1023);
        atomic_fetch_add(&port->packets, 1);  // cure: pad-shared
        atomic_fetch_add(&port->bytes, size); // cure: pad-shared
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, receive, &ports[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%lu packets, %lu bytes\n", ports[0].packets + ports[1].packets,
           ports[0].bytes + ports[1].bytes);
}
