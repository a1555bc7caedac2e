// Most articles have no discount, which is found out by catching what map::at throws.
#include "../common.h"
#include <stdexcept>
#include <unordered_map>

namespace
{
struct PriceList {
    std::unordered_map<int, int> discounts;

    long charge(int article, long cents) const
    {
#ifdef FIXED
        auto found = discounts.find(article);
        return found == discounts.end() ? cents : cents * (100 - found->second) / 100;
#else
        try {
            return cents * (100 - discounts.at(article)) / 100; // cure: avoid-exceptions
        } catch (const std::out_of_range &) {                   // cure: avoid-exceptions
            return cents;
        } // cure: avoid-exceptions
#endif
    }
};
} // namespace

int main()
{
    PriceList prices;
    for (int article = 0; article < 5000; article += 3)
        prices.discounts[article] = 5 + article % 30;
    long revenue = 0;
    for (int sale = 0; sale < 420000; sale++) {
        int article = scramble(sale) % 5000;
        revenue += prices.charge(article, 199 + article); // cure: avoid-exceptions
    }
    printf("%ld.%02ld\n", revenue / 100, revenue % 100);
}
