/* A slide scanner sleeps while its stage moves, when it could be working on the last tile. */
#include "../common.h"
#include <time.h>

static struct timespec start_move(void)
{
    struct timespec arrival;
    clock_gettime(CLOCK_MONOTONIC, &arrival);
    arrival.tv_nsec += 6000000;
    arrival.tv_sec += arrival.tv_nsec / 1000000000;
    arrival.tv_nsec %= 1000000000;
    return arrival;
}

APART static void await_stage(struct timespec arrival)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &arrival, NULL); // cure: overlap-wait
}

APART static uint64_t sharpness(uint64_t tile)
{
    uint64_t total = 0;
    for (uint64_t pixel = tile << 32; (uint32_t)pixel < 1800000; pixel++) {
        int step = (int)(scramble(pixel) & 255) - (int)(scramble(pixel + 2) & 255);
        total += step * step;
    }
    return total;
}

int main(void)
{
    uint64_t total = 0;
    for (int tile = 0; tile < 50; tile++) {
#ifdef FIXED
        struct timespec arrival = start_move();
        total += sharpness(hidden(tile));
        await_stage(arrival);
#else
        total += sharpness(hidden(tile));
        await_stage(start_move()); // cure: overlap-wait
#endif
    }
    printf("%llu\n", (unsigned long long)total);
}
