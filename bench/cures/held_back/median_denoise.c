// Removes speckles from video frames. Slow: qsort is called for the nine pixels round each pixel.
#include "../common.h"

enum {
    SIDE = 400,
    FRAMES = 22
};

static int image[SIDE][SIDE];

#ifdef FIXED
static int lesser(int a, int b)
{
    return a < b ? a : b;
}
#else
static int order(const void *a, const void *b)
{
    const int *x = a, *y = b;
    return *x - *y; // cure: cheaper-call, inline, remove-branch, parallelise
}
#endif

static int median(int *window)
{
#ifdef FIXED
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            int low = lesser(window[i], window[j]);
            window[j] += window[i] - low;
            window[i] = low;
        }
#else
    qsort(window, 9, sizeof(int), order); // cure: cheaper-call, inline, remove-branch, parallelise
#endif
    return window[4];
}

int main(void)
{
    long brightness = 0;
    for (uint64_t frame = 0; frame < FRAMES; frame++) {
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                image[y][x] = scramble((frame * SIDE + y) * SIDE + x) & 255;
        for (int y = 1; y < SIDE - 1; y++)
            for (int x = 1; x < SIDE - 1; x++) {
                int window[9];
                for (int k = 0; k < 3; k++)
                    memcpy(window + 3 * k, &image[y - 1 + k][x - 1], 3 * sizeof(int));
                brightness += median(window);
            }
    }
    printf("%ld\n", brightness);
    return 0;
}
