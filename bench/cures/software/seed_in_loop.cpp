// A random generator is seeded for each number.
#include <cstdio>
#include <random>

static unsigned roll(unsigned seed)
{
#ifdef FIXED
    static
#endif
        std::mt19937 generator(seed); // cure: hoist
    return generator() % 6;           // cure: hoist
}

int main()
{
    unsigned total = 0;
    for (unsigned i = 0; i < 150000; i++)
        total += roll(i);
    printf("%u\n", total);
}
