/* Cubes are worked out by pow. */
#include <math.h>
#include <stdio.h>

int main(void)
{
    double total = 0;
    for (int i = 1; i < 20000000; i++) {
        double radius = i * 1e-6;
#ifdef FIXED
        total += radius * radius * radius;
#else
        total += pow(radius, 3); /* cure: cheaper-call */
#endif
    }
    printf("%g\n", total);
}
