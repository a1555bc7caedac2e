// Looking up an item that has no price throws.
#include <cstdio>
#include <stdexcept>
#include <unordered_map>

static int price_of(const std::unordered_map<int, int> &prices, int item)
{
#ifdef FIXED
    auto found = prices.find(item);
    return found == prices.end() ? 1 : found->second;
#else
    try {
        return prices.at(item); // cure: avoid-exceptions
    } catch (const std::out_of_range &) {
        return 1;
    }
#endif
}

int main()
{
    std::unordered_map<int, int> prices;
    for (int item = 0; item < 1000; item += 2)
        prices[item] = item % 97;
    long total = 0;
    for (int sale = 0; sale < 700000; sale++)
        total += price_of(prices, sale % 1000);
    std::printf("%ld\n", total);
}
