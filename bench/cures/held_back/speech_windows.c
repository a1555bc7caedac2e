// Measures the loudness of frames of speech. Slow: the window's cosines are worked out per frame.
// flags: -lm
#include "../common.h"
#include <math.h>

enum {
    FRAME = 512,
    FRAMES = 120000,
    SAMPLES = 1 << 16
};

static double hamming(size_t i, size_t size)
{
    return 0.54 - 0.46 * cos(2 * M_PI * i / (size - 1.0)); // cure: hoist, cheaper-call, parallelise
}

APART static double energy(const double *samples, size_t size)
{
#ifdef FIXED
    static double window[FRAME];
    if (window[0] == 0)
        for (size_t i = 0; i < size; i++)
            window[i] = hamming(i, size);
#endif
    double sum = 0;
    for (size_t i = 0; i < size; i++) {
#ifdef FIXED
        double value = samples[i] * window[i];
#else
        double value = samples[i] * hamming(i, size); // cure: hoist, cheaper-call, parallelise
#endif
        sum += value * value;
    }
    return sum;
}

int main(void)
{
    static double samples[SAMPLES + FRAME];
    for (int i = 0; i < SAMPLES + FRAME; i++)
        samples[i] = (double)(scramble(i) % 2001) / 1000 - 1;
    long loud = 0;
    for (size_t frame = 0; frame < FRAMES; frame++)
        loud += energy(samples + frame * 161 % SAMPLES, hidden(FRAME)) > 68;
    printf("%ld loud frames\n", loud);
    return 0;
}
