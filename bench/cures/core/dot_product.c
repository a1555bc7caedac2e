/* One sum of floating-point products. */
#include "../common.h"

APART double dot(const double *a, const double *b, size_t count)
{
#ifdef FIXED
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (size_t i = 0; i < count; i += 4) {
        s0 += a[i] * b[i], s1 += a[i + 1] * b[i + 1];
        s2 += a[i + 2] * b[i + 2], s3 += a[i + 3] * b[i + 3];
    }
    return s0 + s1 + s2 + s3;
#else
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i]; /* cure: break-chain */
    return sum;
#endif
}

int main(void)
{
    static double a[4096], b[4096];
    for (int i = 0; i < 4096; i++)
        a[i] = i % 9, b[i] = i % 5;
    double total = 0;
    for (int round = 0; round < 130000; round++)
        total += dot(a, b, hidden(4096));
    printf("%.0f\n", total);
}
