// Two threads render half of a picture each, but the upper half is nearly all cheap sky.
#include "../common.h"
#include <math.h>
#include <pthread.h>

enum {
    WIDTH = 640,
    HEIGHT = 480,
    WORKERS = 2,
    LAMPS = 900
};

static double picture[HEIGHT][WIDTH];
static double lamps[LAMPS][2];

static double light_at(int x, int y)
{
    if (y < HEIGHT / 2 - 10)
        return 0.001 * y;
    double light = 0;
    for (int i = 0; i < LAMPS; i++) { // cure: balance, vectorise
        double dx = x - lamps[i][0], dy = y - lamps[i][1];
        light += 1 / sqrt(dx * dx + dy * dy + 9); // cure: balance, vectorise, avoid-division
    }
    return light;
}

static void *render(void *argument)
{
    int id = *(const int *)argument;
#ifdef FIXED
    for (int y = id; y < HEIGHT; y += WORKERS)
#else
    for (int y = id * HEIGHT / WORKERS; y < (id + 1) * HEIGHT / WORKERS; y++) // cure: balance
#endif
        for (int x = 0; x < WIDTH; x++)
            picture[y][x] = light_at(x, y); // cure: balance
    return NULL;
}

int main(void)
{
    for (int i = 0; i < LAMPS; i++) {
        lamps[i][0] = (double)(scramble(i) % WIDTH);
        lamps[i][1] = (double)(scramble(i + LAMPS) % HEIGHT);
    }
    pthread_t threads[WORKERS];
    int ids[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        ids[i] = i;
        if (pthread_create(&threads[i], NULL, render, &ids[i]))
            return 1;
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL); // cure: balance
    double sum = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            sum += picture[y][x];
    printf("%.3f\n", sum);
    return 0;
}
