/* Starts argv[1] threads that all stay alive, and prints how much address space is left for the
 * program, and its next descriptor. Truth: calls by "caller>callee". */
#include "count/many_pairs.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_barrier_t all;

REAL void *arrives(void *unused)
{
    leaf();
    pthread_barrier_wait(&all);
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    unsigned threads = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&all, NULL, threads + 1);
    for (unsigned i = 0; i < threads; i++)
        if (pthread_create(&(pthread_t){0}, &small, arrives, NULL) != 0)
            return 1;
    pthread_barrier_wait(&all);
    many_pairs();
    size_t left = 0;
    for (size_t size = 1UL << 40; size >= 4096; size /= 2) {
        void *room = mmap(NULL, left + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room != MAP_FAILED)
            munmap(room, left += size);
    }
    truth("left", (double)(left >> 10));
    truth("descriptor", dup(1));
    truth("arrives>leaf", threads);
    truth("many_pairs>leaf", PAIRS);
    return 0;
}
