/* The main thread hands a standing helper one job in each frame, and has the longer one itself.
 * edits: draw_scene 70, mix_sound 100, swap_buffers 100 */
#include "work.h"

#include <pthread.h>
#include <semaphore.h>

COMPUTES(draw_scene)
COMPUTES(mix_sound)
COMPUTES(swap_buffers)

static sem_t go, done;

static void *helper(void *unused)
{
    for (;;) {
        sem_wait(&go);
        mix_sound(9e3);
        sem_post(&done);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, helper, NULL);
    for (int frame = 0; frame < 20; frame++) {
        sem_post(&go);
        draw_scene(15e3);
        sem_wait(&done);
        swap_buffers(6e3);
    }
}
