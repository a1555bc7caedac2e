/* Runs a known number of instructions: three quarters in long_loop(), the rest in short_loop().
 * Usage: instructions MILLIONS */
#include "workloads/truth.h"

#ifdef __aarch64__
#define TWO_INSTRUCTIONS "1: subs %0, %0, 1\n b.ne 1b"
#else
#define TWO_INSTRUCTIONS "1: dec %0\n jnz 1b"
#endif

REAL void long_loop(long rounds)
{
    __asm__ volatile(TWO_INSTRUCTIONS : "+r"(rounds) : : "cc");
}

REAL void short_loop(long rounds)
{
    __asm__ volatile(TWO_INSTRUCTIONS : "+r"(rounds) : : "cc");
}

int main(int argc, char **argv)
{
    long instructions = argument(argc, argv, 1, 100) * 1000000;
    for (int part = 0; part < 5; part++) {
        long_loop(instructions / 40 * 3);
        short_loop(instructions / 40);
    }
    return 0;
}
