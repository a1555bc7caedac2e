/* It is built without optimisation. */
#include <stdio.h>

/* slow flags: -O0 */
static char composite[30000];

static int count_primes(int below)
{
    int count = 0;
    for (int i = 0; i < below; i++) /* cure: optimise-build */
        composite[i] = 0;
    for (int i = 2; i < below; i++) {
        if (composite[i])
            continue;
        count++;
        for (int multiple = 2 * i; multiple < below; multiple += i) /* cure: optimise-build */
            composite[multiple] = 1;                                /* cure: optimise-build */
    }
    return count;
}

int main(void)
{
    long total = 0;
    for (int turn = 0; turn < 2500; turn++)
        total += count_primes(30000 - turn);
    printf("%ld\n", total);
    return 0;
}
