// The peak of each block of audio is found one sample at a time, in scalar code.
#include "../common.h"
#include <math.h>

enum {
    SAMPLES = 48000,
    BLOCK = 2048
};

APART static float peak_of(const float *samples)
{
    float peak = 0;
#ifdef FIXED
    float lanes[16] = {0};
    for (int i = 0; i < BLOCK; i += 16)
        for (int k = 0; k < 16; k++) {
            float level = fabsf(samples[i + k]);
            lanes[k] = level > lanes[k] ? level : lanes[k];
        }
    for (int k = 0; k < 16; k++)
        peak = lanes[k] > peak ? lanes[k] : peak;
#else
    for (int i = 0; i < BLOCK; i++) {       // cure: vectorise, break-chain
        float level = fabsf(samples[i]);    // cure: vectorise, break-chain
        peak = level > peak ? level : peak; // cure: vectorise, break-chain
    }
#endif
    return peak;
}

int main(void)
{
    static float ring[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        ring[i] = sinf((float)i * 0.0576F) * (float)(scramble(i) % 1000) / 1000;
    double total = 0;
    for (size_t block = 0; block < 450000; block++)
        total += peak_of(ring + block * 441 % (SAMPLES - BLOCK));
    printf("%.3f\n", total);
    return 0;
}
