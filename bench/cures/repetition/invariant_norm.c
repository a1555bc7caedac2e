/* A function of unchanged arguments is called in each turn. */
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) double length_of(const double *weights, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += weights[i] * weights[i];
    return sqrt(sum);
}
__attribute__((noinline)) void scale(double *out, const double *in, int n, const double *weights,
                                     int count)
{
#ifdef FIXED
    double length = length_of(weights, count);
    for (int i = 0; i < n; i++)
        out[i] = in[i] / length;
#else
    for (int i = 0; i < n; i++)
        out[i] = in[i] / length_of(weights, count); /* cure: hoist */
#endif
}
int main(int argc, char **argv)
{
    static double in[1000], out[1000], weights[300];
    for (int i = 0; i < 1000; i++)
        in[i] = weights[i % 300] = i;
    for (int turn = 0; turn < 1500; turn++)
        scale(out, in, 999 + argc, weights, 299 + argc);
    printf("%f\n", out[9]);
}
