/* errno keeps a loop of square roots scalar.
 * fixed flags: -O3 -fno-math-errno */
#include "common.h"

#include <math.h>

APART void lengths(float *restrict out, const float *x, const float *y, size_t count)
{
    for (size_t i = 0; i < count; i++)             /* cure: vectorise */
        out[i] = sqrtf(x[i] * x[i] + y[i] * y[i]); /* cure: vectorise */
}

int main(void)
{
    static float out[3000], x[3000], y[3000];
    for (int i = 0; i < 3000; i++)
        x[i] = (float)i, y[i] = (float)(i % 17);
    for (int round = 0; round < 90000; round++)
        lengths(out, x, y, hidden(3000));
    printf("%.1f\n", out[99]);
}
