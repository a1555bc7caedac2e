/* Modular powers, with a modulus that the compiler does not know. */
#include "common.h"

#ifdef FIXED
constexpr uint64_t modulus = 1000000007;
#else
uint64_t modulus = 1000000007;
#endif

APART uint64_t product(uint64_t first, uint64_t count)
{
    uint64_t result = 1;
    for (uint64_t i = first; i < first + count; i++)
        result = result * i % modulus; // cure: avoid-division
    return result;
}

int main()
{
    printf("%lu\n", product(1, hidden(90000000)));
}
