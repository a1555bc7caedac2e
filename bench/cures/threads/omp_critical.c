/* Each term is added in a critical section. */
/* flags: -fopenmp */
#include <stdio.h>

int main(void)
{
    double sum = 0;
#ifdef FIXED
#pragma omp parallel for num_threads(2) reduction(+ : sum)
#else
#pragma omp parallel for num_threads(2)
#endif
    for (int i = 0; i < 10000000; i++) {
        double term = 4 / (1 + i * 1e-7 * i * 1e-7);
#ifndef FIXED
#pragma omp critical /* cure: shorten-lock */
#endif
        sum += term; /* cure: shorten-lock */
    }
    printf("%f\n", sum);
}
