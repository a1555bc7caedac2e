// Finds the brightest column of scans. Slow: it walks down the columns of a row-major image.
#include "../common.h"

enum {
    WIDTH = 4096,
    HEIGHT = 3000,
    PAGES = 8
};

APART static void column_sums(const uint16_t *image, size_t width, uint32_t *sums)
{
    memset(sums, 0, width * sizeof *sums);
#ifdef FIXED
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < width; x++)
            sums[x] += image[y * width + x];
#else
    for (size_t x = 0; x < width; x++)
        for (size_t y = 0; y < HEIGHT; y++)  // cure: reorder-loops, parallelise
            sums[x] += image[y * width + x]; // cure: reorder-loops, parallelise
#endif
}

int main(void)
{
    static uint32_t sums[WIDTH];
    size_t pixels = (size_t)WIDTH * HEIGHT, checksum = 0;
    uint16_t *image = malloc(pixels * sizeof *image);
    if (!image)
        return 1;
    for (size_t i = 0; i < pixels; i++)
        image[i] = (i * 2654435761U) >> 13 & 1023;
    for (int page = 0; page < PAGES; page++) {
        image[scramble(page) % pixels] = 65535;
        column_sums(image, hidden(WIDTH), sums);
        size_t brightest = 0;
        for (size_t x = 1; x < WIDTH; x++)
            if (sums[x] > sums[brightest])
                brightest = x;
        checksum += brightest;
    }
    printf("%zu\n", checksum);
    free(image);
    return 0;
}
