/* A matched filter adds all of its products to one sum, each addition waiting for the last. */
#include "../common.h"

enum {
    TAPS = 1024,
    SAMPLES = 6000
};
static float pulse[TAPS], echo[SAMPLES];

APART static float correlate(const float *a, const float *b, size_t count)
{
#ifdef FIXED
    float sums[4] = {0};
    for (size_t i = 0; i < count; i += 4) {
        sums[0] += a[i] * b[i];
        sums[1] += a[i + 1] * b[i + 1];
        sums[2] += a[i + 2] * b[i + 2];
        sums[3] += a[i + 3] * b[i + 3];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
#else
    float sum = 0;
    for (size_t i = 0; i < count; i++) // cure: break-chain, vectorise
        sum += a[i] * b[i];            // cure: break-chain, vectorise
    return sum;
#endif
}

int main(void)
{
    for (size_t i = 0; i < TAPS; i++)
        pulse[i] = scramble(i) & 1 ? 1 : -1;
    size_t ranges = 0;
    for (size_t ping = 0; ping < 110; ping++) {
        for (size_t i = 0; i < SAMPLES; i++)
            echo[i] = (int8_t)scramble(ping * SAMPLES + i);
        float best = 0;
        size_t range = 0;
        for (size_t lag = 0; lag + TAPS <= SAMPLES; lag++) {
            float match = correlate(pulse, echo + lag, hidden(TAPS));
            if (match > best)
                best = match, range = lag;
        }
        ranges += range;
    }
    printf("%zu\n", ranges);
}
