// A filter keeps about half of the rows, by a branch that cannot be predicted.
#include "../common.h"
#include <vector>

APART static size_t select_below(const std::vector<int> &prices, int limit, unsigned *chosen)
{
    size_t count = 0;
    for (size_t row = 0; row < prices.size(); row++) {
#ifdef FIXED
        chosen[count] = row;
        count += prices[row] < limit;
#else
        if (prices[row] < limit)   // cure: remove-branch
            chosen[count++] = row; // cure: remove-branch
#endif
    }
    return count;
}

APART static uint64_t digest(const std::vector<int> &prices, const unsigned *chosen, size_t count)
{
    uint64_t state = 0;
    for (size_t i = 0; i < count; i++)
        state += scramble(prices[chosen[i]] + i);
    return state;
}

int main()
{
    std::vector<int> prices(100000);
    for (size_t row = 0; row < prices.size(); row++)
        prices[row] = scramble(row) % 1000;
    std::vector<unsigned> chosen(prices.size() + 1);
    uint64_t total = 0;
    for (int query = 0; query < 1200; query++) {
        size_t count = select_below(prices, 400 + query % 200, chosen.data());
        total += digest(prices, chosen.data(), count);
    }
    printf("%lu\n", total);
}
