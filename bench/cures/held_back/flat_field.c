/* The calibration of a telescope's frames walks down the columns of images stored by rows. */
#include "../common.h"

enum {
    WIDTH = 2000,
    HEIGHT = 1500
};
static uint16_t raw[HEIGHT][WIDTH], dark[HEIGHT][WIDTH];
static float gain[HEIGHT][WIDTH], stack[HEIGHT][WIDTH];

APART static void expose(uint64_t frame)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            raw[y][x] = 400 + (scramble(frame << 32 | (y * WIDTH + x)) & 255);
}

APART static void calibrate(void)
{
#ifdef FIXED
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
#else
    for (int x = 0; x < WIDTH; x++)      // cure: reorder-loops
        for (int y = 0; y < HEIGHT; y++) // cure: reorder-loops
#endif
            stack[y][x] += (raw[y][x] - dark[y][x]) * gain[y][x]; // cure: reorder-loops
}

int main(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            dark[y][x] = 100 + (x ^ y) % 8;
            gain[y][x] = 1 + 1e-5f * (x + y);
        }
    for (int frame = 0; frame < 14; frame++) {
        expose(frame);
        calibrate();
    }
    printf("%f\n", stack[hidden(700)][hidden(900)]);
}
