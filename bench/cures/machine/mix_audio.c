/* A scalar loop over floats.
 * slow flags: -fno-tree-vectorize
 * fixed flags: -O3 */
#include "common.h"

APART void mix(float *out, const float *left, const float *right, float gain, size_t count)
{
    for (size_t i = 0; i < count; i++)                            /* cure: vectorise */
        out[i] = out[i] * 0.5f + gain * (left[i] - right[i]) + 1; /* cure: vectorise */
}

int main(void)
{
    static float out[2048], left[2048], right[2048];
    for (int i = 0; i < 2048; i++)
        left[i] = (float)(i % 7), right[i] = (float)(i % 5);
    for (int round = 0; round < 350000; round++)
        mix(out, left, right, 0.25f, hidden(2048));
    printf("%.1f\n", out[9]);
}
