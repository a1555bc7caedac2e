// Counts page views by visitor. Slow: an ordered tree is searched for each view.
#include "../common.h"
#include <algorithm>
#include <map>
#include <unordered_map>

constexpr int VIEWS = 3400000, VISITORS = 40000;

#ifdef FIXED
using Counts = std::unordered_map<uint64_t, int>;
#else
using Counts = std::map<uint64_t, int>;
#endif

APART void record(Counts &counts, uint64_t visitor)
{
    counts[visitor]++; // cure: change-container
}

int main()
{
    Counts counts;
    for (int i = 0; i < VIEWS; i++) {
        uint64_t cookie = scramble(scramble(i) % VISITORS);
        record(counts, cookie);
    }
    int most = 0;
    for (const auto &entry : counts)
        most = std::max(most, entry.second);
    printf("%zu visitors, at most %d views\n", counts.size(), most);
}
