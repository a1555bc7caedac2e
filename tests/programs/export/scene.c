/* A little of all that an export holds: two threads, an inlined function, waits, nested tasks,
 * frames, a counter, and names that would break careless quoting. */
#include "workloads/truth.h"

#include <dwell.h>
#include <pthread.h>
#include <sys/prctl.h>

INLINED void shade(void)
{
    BURN_CPU(10 * MS);
}

REAL void draw(void)
{
    dwell_task_begin("draw");
    BURN_CPU(20 * MS);
    dwell_task_begin("shade \"</script>\\ \xc3\xa9\xff");
    shade();
    dwell_task_end();
    dwell_task_end();
}

REAL void rest(void)
{
    nanosleep(&(struct timespec){0, 20 * MS}, NULL);
}

REAL void *mix(void *unused)
{
    prctl(PR_SET_NAME, "mixer \"\xff");
    BURN_CPU(60 * MS);
    return unused;
}

int main(void)
{
    pthread_t mixer;
    pthread_create(&mixer, NULL, mix, NULL);
    for (int frame = 0; frame < 5; frame++) {
        dwell_frame_begin("scene");
        draw();
        rest();
        dwell_counter("drawn", frame + 0.5);
        dwell_frame_end("scene");
    }
    return pthread_join(mixer, NULL);
}
