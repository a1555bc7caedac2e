/* Already vectorised, on data in the first-level cache.
 * flags: -O3 */
#include "../common.h"

APART void scale(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++) /* cure: none */
        to[i] = from[i] * 0.5f + to[i] * 0.25f;
}

int main(void)
{
    static float a[2048], b[2048];
    for (int i = 0; i < 2048; i++)
        a[i] = (float)i;
    for (int round = 0; round < 1500000; round++)
        scale(b, a, hidden(2048));
    printf("%.1f\n", b[9]);
}
