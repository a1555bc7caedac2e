/* Frames are calibrated on one thread, before two threads measure them. */
#include "../common.h"
#include <math.h>
#include <pthread.h>

enum {
    FRAMES = 400,
    PIXELS = 4096
};

static float frames[FRAMES][PIXELS];
static double brightness[FRAMES];

static void *calibrate(void *first)
{
    for (size_t frame = (size_t)first; frame < (size_t)first + FRAMES / 2; frame++)
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            double level = 1 + (frame + pixel) % 200;
            for (int pass = 0; pass < 20; pass++)
                level = 40 * log(level + 2); /* cure: parallelise */
            frames[frame][pixel] = level;
        }
    return NULL;
}

static void *measure(void *first)
{
    for (size_t frame = (size_t)first; frame < (size_t)first + FRAMES / 2; frame++)
        for (int pixel = 0; pixel < PIXELS; pixel++)
            for (int band = 1; band <= 8; band++)
                brightness[frame] += exp(-frames[frame][pixel] / (100.0 * band));
    return NULL;
}

static void on_both_cores(void *(*phase)(void *))
{
    pthread_t workers[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, phase, (void *)(i * FRAMES / 2));
    for (size_t i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
}

int main(void)
{
#ifdef FIXED
    on_both_cores(calibrate);
#else
    calibrate((void *)0);            /* cure: parallelise */
    calibrate((void *)(FRAMES / 2)); /* cure: parallelise */
#endif
    on_both_cores(measure);
    double total = 0;
    for (int frame = 0; frame < FRAMES; frame++)
        total += brightness[frame];
    printf("%.1f\n", total);
}
