/* Three stages share rings of slots, counted by semaphores. The last one sleeps for each packet.
 * edits: encrypt 70, capture 100, transmit 50 */
#include "work.h"

#include <pthread.h>
#include <semaphore.h>

COMPUTES(capture)
COMPUTES(encrypt)
BLOCKS(transmit)

enum {
    PACKETS = 600
};

static sem_t free_slots, captured, encrypted;

static void *encrypter(void *unused)
{
    for (int packet = 0; packet < PACKETS; packet++) {
        sem_wait(&captured);
        encrypt(700);
        sem_post(&encrypted);
    }
    return unused;
}

static void *sender(void *unused)
{
    for (int packet = 0; packet < PACKETS; packet++) {
        sem_wait(&encrypted);
        transmit(350);
        sem_post(&free_slots);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    sem_init(&free_slots, 0, 32);
    sem_init(&captured, 0, 0);
    sem_init(&encrypted, 0, 0);
    pthread_create(&threads[0], NULL, encrypter, NULL);
    pthread_create(&threads[1], NULL, sender, NULL);
    for (int packet = 0; packet < PACKETS; packet++) {
        sem_wait(&free_slots);
        capture(250);
        sem_post(&captured);
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}
