// A list is sorted again for each query, though it does not change.
#include <algorithm>
#include <cstdio>
#include <vector>

int main()
{
    std::vector<unsigned> scores;
    for (unsigned i = 0; i < 3000; i++)
        scores.push_back(i * 2654435761u);
    unsigned total = 0;
    for (unsigned query = 0; query < 30000; query++) {
#ifdef FIXED
        if (!query)
#endif
            std::sort(scores.begin(), scores.end()); // cure: hoist
        total += scores[query % scores.size()];
    }
    printf("%u\n", total);
}
