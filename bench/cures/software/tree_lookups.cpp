// Counts are kept in a tree, though their order is never used.
#include <cstdio>
#include <map>
#include <unordered_map>

int main()
{
#ifdef FIXED
    std::unordered_map<unsigned, unsigned> counts;
#else
    std::map<unsigned, unsigned> counts;
#endif
    unsigned state = 1;
    for (int i = 0; i < 3000000; i++) {
        state = state * 1664525 + 1013904223;
        counts[state >> 19]++; // cure: change-container
    }
    printf("%zu\n", counts.size());
}
