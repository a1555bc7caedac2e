/* The sine and cosine of one angle are worked out for each point. */
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void rotate(double *x, double *y, const double *angle)
{
#ifdef FIXED
    double sine = sin(*angle), cosine = cos(*angle);
#endif
    for (int i = 0; i < 1000; i++) {
#ifndef FIXED
        double sine = sin(*angle), cosine = cos(*angle); /* cure: hoist */
#endif
        double turned = x[i] * cosine - y[i] * sine;
        y[i] = x[i] * sine + y[i] * cosine;
        x[i] = turned;
    }
}

int main(void)
{
    static double x[1000] = {1}, y[1000];
    for (double angle = 1; angle < 3; angle += 1e-4)
        rotate(x, y, &angle);
    printf("%g\n", x[0]);
}
