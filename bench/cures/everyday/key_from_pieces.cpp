// A key is joined from numbers for each look-up.
#include <cstdio>
#include <string>
#include <unordered_map>

int main()
{
#ifdef FIXED
    std::unordered_map<long, int> cells;
#else
    std::unordered_map<std::string, int> cells;
#endif
    for (long i = 0; i < 3000000; i++) {
        long x = i % 50, y = i * 7 % 61;
#ifdef FIXED
        cells[x << 32 | y]++;
#else
        cells["cell at " + std::to_string(x) + " and " +
              std::to_string(y)]++; // cure: change-container, avoid-copy, cheaper-call
#endif
    }
    printf("%zu\n", cells.size());
}
