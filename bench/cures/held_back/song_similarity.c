// Finds each song's nearest neighbour. Slow: the dot product adds one float at a time.
// fixed flags: -O3 -ffast-math
#include "../common.h"

enum {
    FEATURES = 512,
    SONGS = 200,
    QUERIES = 8000
};

static float songs[SONGS][FEATURES];

APART static float dot(const float *a, const float *b, size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++) // cure: vectorise, break-chain, parallelise
        sum += a[i] * b[i];            // cure: vectorise, break-chain, parallelise
    return sum;
}

static float feature(uint64_t seed)
{
    return (float)((int)(scramble(seed) & 31) - 16) / 16;
}

int main(void)
{
    for (int s = 0; s < SONGS; s++)
        for (int i = 0; i < FEATURES; i++)
            songs[s][i] = feature(s * FEATURES + i);
    long checksum = 0;
    for (uint64_t q = 0; q < QUERIES; q++) {
        float query[FEATURES], best = -1e9F;
        int nearest = 0;
        for (int i = 0; i < FEATURES; i++)
            query[i] = feature((q + SONGS) * FEATURES + i);
        for (int s = 0; s < SONGS; s++) {
            float score = dot(query, songs[s], hidden(FEATURES));
            if (score > best) {
                best = score;
                nearest = s;
            }
        }
        checksum += nearest;
    }
    printf("%ld\n", checksum);
    return 0;
}
