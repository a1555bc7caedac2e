/* Adds up each of a few interleaved channels in a pass of its own. */
#include "common.h"

enum {
    CHANNELS = 32,
    FRAMES = 1 << 18
};

APART void add_channels(const float *frames, size_t count, float *sums)
{
#ifdef FIXED
    for (size_t frame = 0; frame < count; frame++)
        for (size_t channel = 0; channel < CHANNELS; channel++)
#else
    for (size_t channel = 0; channel < CHANNELS; channel++)
        for (size_t frame = 0; frame < count; frame++) /* cure: reorder-loops */
#endif
            sums[channel] += frames[frame * CHANNELS + channel]; /* cure: reorder-loops */
}

int main(void)
{
    static float frames[FRAMES * CHANNELS], sums[CHANNELS];
    for (size_t i = 0; i < FRAMES * CHANNELS; i++)
        frames[i] = 0.25f;
    for (int round = 0; round < 24; round++)
        add_channels(frames, hidden(FRAMES), sums);
    printf("%.0f\n", sums[3]);
}
