// A simulation draws its numbers from rand.
#include "../common.h"

static uint64_t state = 88172645463325252;

static inline double draw(void)
{
#ifdef FIXED
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return (state >> 11) * 0x1p-53;
#else
    return rand() / (double)RAND_MAX; // cure: cheaper-call
#endif
}

int main(void)
{
    long inside = 0;
    for (long i = 0; i < 40000000; i++) {
        double x = draw(), y = draw();
        inside += x * x + y * y < 1;
    }
    printf("%ld\n", inside);
}
