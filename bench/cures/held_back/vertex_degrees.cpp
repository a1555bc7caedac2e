// Dense numbers are the keys of a tree.
#include <cstdio>
#include <map>
#include <vector>

int main()
{
#ifdef FIXED
    std::vector<long> degree(50000);
#else
    std::map<unsigned, long> degree;
#endif
    unsigned state = 1;
    for (int edge = 0; edge < 3500000; edge++) {
        state = state * 1664525 + 1013904223;
        degree[(state >> 8) % 50000]++; // cure: change-container
    }
    std::printf("%ld\n", degree[77]);
}
