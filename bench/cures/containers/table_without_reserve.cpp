// A hash table grows step by step to a size that is known.
#include <cstdio>
#include <unordered_set>

int main()
{
    size_t total = 0;
    for (unsigned round = 0; round < 60; round++) {
        std::unordered_set<unsigned> seen;
#ifdef FIXED
        seen.reserve(90000);
#endif
        for (unsigned i = 0; i < 90000; i++)
            seen.insert(i * 2654435761u + round); // cure: change-container, reuse-allocation
        total += seen.size();
    }
    printf("%zu\n", total);
}
