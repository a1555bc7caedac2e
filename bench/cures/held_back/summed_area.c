// The vertical pass of a summed-area table goes down each column of a row-major image.
#include "../common.h"

enum {
    WIDTH = 3072,
    HEIGHT = 2000
};

APART static void add_down(uint32_t *table, size_t width, size_t height)
{
#ifdef FIXED
    for (size_t y = 1; y < height; y++)
        for (size_t x = 0; x < width; x++)
            table[y * width + x] += table[(y - 1) * width + x];
#else
    for (size_t x = 0; x < width; x++)
        for (size_t y = 1; y < height; y++)                     // cure: reorder-loops
            table[y * width + x] += table[(y - 1) * width + x]; // cure: reorder-loops
#endif
}

static void add_across(uint32_t *table, const uint8_t *image, size_t width, size_t height)
{
    for (size_t y = 0; y < height; y++) {
        uint32_t run = 0;
        for (size_t x = 0; x < width; x++) {
            run += image[y * width + x];
            table[y * width + x] = run;
        }
    }
}

int main(void)
{
    static uint8_t image[WIDTH * HEIGHT];
    static uint32_t table[WIDTH * HEIGHT];
    for (size_t i = 0; i < sizeof image; i++)
        image[i] = (uint8_t)(i * 7 >> 3);
    uint64_t total = 0;
    for (int frame = 0; frame < 5; frame++) {
        image[frame] = 255;
        add_across(table, image, WIDTH, HEIGHT);
        add_down(table, hidden(WIDTH), hidden(HEIGHT));
        total += table[WIDTH * HEIGHT - 1];
    }
    printf("%llu\n", (unsigned long long)total);
    return 0;
}
