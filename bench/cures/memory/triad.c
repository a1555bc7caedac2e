/* Streams as fast as memory allows, and uses all that it fetches.
 * flags: -O3 */
#include "../common.h"

enum {
    COUNT = 1 << 22
};

APART void triad(double *restrict a, const double *restrict b, const double *restrict c,
                 size_t count)
{
    for (size_t i = 0; i < count; i++) /* cure: none */
        a[i] = b[i] + 0.3 * c[i];
}

int main(void)
{
    static double a[COUNT], b[COUNT], c[COUNT];
    for (int i = 0; i < COUNT; i++)
        b[i] = i * 0.1, c[i] = i * 0.7;
    for (int round = 0; round < 90; round++)
        triad(a, b, c, hidden(COUNT));
    printf("%.1f\n", a[9]);
}
