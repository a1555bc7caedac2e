/* A game loop with something for each screen of the viewer: frames, tasks, workers of unequal load,
 * a contended lock, and a slow frame now and then.
 * Usage: game [FRAMES [PHYSICS_PERCENT [NAME_OF_A_THREAD]]] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <dwell.h>
#include <pthread.h>
#include <unistd.h>

enum {
    WORKERS = 3
};

static pthread_mutex_t scene_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t frame_start, frame_end;
static long frames, physics_percent;

REAL static void step_physics(void)
{
    BURN_CPU(3 * MS * physics_percent / 100); /* </script><img src=x onerror=alert(1)> */
}

REAL static void update_scene(void)
{
    pthread_mutex_lock(&scene_lock);
    BURN_CPU(2 * MS);
    usleep(1000);
    pthread_mutex_unlock(&scene_lock);
}

REAL static void collect_garbage(void)
{
    BURN_CPU(40 * MS);
}

REAL static void cull_objects(long load)
{
    BURN_CPU(load * MS);
}

REAL static void read_scene(void)
{
    pthread_mutex_lock(&scene_lock);
    BURN_CPU(MS / 4);
    pthread_mutex_unlock(&scene_lock);
}

static void *work(void *load)
{
    for (long frame = 0; frame < frames; frame++) {
        pthread_barrier_wait(&frame_start);
        dwell_task_begin("cull");
        cull_objects(*(long *)load);
        read_scene();
        dwell_task_end();
        pthread_barrier_wait(&frame_end);
    }
    return NULL;
}

REAL static void run_frame(long frame)
{
    dwell_task_begin("simulate");
    pthread_barrier_wait(&frame_start);
    update_scene();
    step_physics();
    if (frame % 20 == 13) {
        dwell_task_begin("collect");
        collect_garbage();
        dwell_task_end();
    }
    dwell_task_end();
    pthread_barrier_wait(&frame_end);
    usleep(2000);
}

int main(int argc, char **argv)
{
    static long loads[WORKERS] = {1, 1, 4};
    frames = argument(argc, argv, 1, 40);
    physics_percent = argument(argc, argv, 2, 100);
    pthread_barrier_init(&frame_start, NULL, WORKERS + 1);
    pthread_barrier_init(&frame_end, NULL, WORKERS + 1);
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        pthread_create(&workers[i], NULL, work, &loads[i]);
        pthread_setname_np(workers[i], argc > 3 && !i ? argv[3] : "worker");
    }
    for (long frame = 0; frame < frames; frame++) {
        dwell_frame_begin("frame");
        run_frame(frame);
        dwell_frame_end("frame");
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
