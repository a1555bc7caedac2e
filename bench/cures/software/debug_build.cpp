// slow flags: -O0
#include <cstdio>
#include <vector>

int main()
{
    std::vector<unsigned> values(1000, 1);
    unsigned total = 0;
    for (unsigned round = 0; round < 40000; round++)
        for (unsigned &value : values)       // cure: optimise-build
            total += value ^= total + round; // cure: optimise-build
    printf("%u\n", total);
}
