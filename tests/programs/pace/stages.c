/* A producer with all the CPU time, a queue of four, and a consumer whose sleeps set the pace. */
#include "workloads/truth.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    ITEMS = 15
};

static sem_t room, item;

__attribute__((noinline)) static void decode(void)
{
    BURN_CPU(6 * MS);
}

__attribute__((noinline)) static void store(void)
{
    usleep(50000);
    __asm__ volatile("");
}

static void *consume(void *unused)
{
    for (int i = 0; i < ITEMS; i++) {
        sem_wait(&item);
        sem_post(&room);
        store();
    }
    return unused;
}

int main(void)
{
    sem_init(&room, 0, 4);
    sem_init(&item, 0, 0);
    pthread_t consumer;
    pthread_create(&consumer, NULL, consume, NULL);
    for (int i = 0; i < ITEMS; i++) {
        decode();
        sem_wait(&room);
        sem_post(&item);
    }
    pthread_join(consumer, NULL);
}
