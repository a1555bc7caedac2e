/* Iterates one point of the Mandelbrot set at a time. */
#include "../common.h"

#ifdef FIXED
#define POINTS 4
#else
#define POINTS 1
#endif

APART long count_inside(double re, double im, double step, size_t count)
{
    long inside = 0;
    for (size_t i = 0; i < count; i += POINTS) {
        double x[POINTS] = {0}, y[POINTS] = {0};
        int left = POINTS;
        for (int turn = 0; turn < 300 && left; turn++) {
            left = 0;
#pragma GCC unroll 4
            for (int k = 0; k < POINTS; k++) {
                double next = x[k] * x[k] - y[k] * y[k] + re +
                              step * (double)(i + k);     /* cure: break-chain, vectorise */
                y[k] = 2 * x[k] * y[k] + im, x[k] = next; /* cure: break-chain, vectorise */
                left += x[k] * x[k] + y[k] * y[k] < 4;    /* cure: break-chain, vectorise */
            }
        }
        inside += left;
    }
    return inside;
}

int main(void)
{
    long total = 0;
    for (int row = 0; row < 1000; row++)
        total += count_inside(-2, -1 + row * 0.002, 0.0015, hidden(1600));
    printf("%ld\n", total);
}
