// Two small fields of large records are scanned again and again.
#include <cstdio>
#include <vector>

struct Item {
    int count, price;
#ifndef FIXED
    char description[120];
#endif
};

__attribute__((noinline)) static long value_of(const std::vector<Item> &items)
{
    long value = 0;
    for (const Item &item : items)                           // cure: shrink-data
        value += static_cast<long>(item.count) * item.price; // cure: shrink-data
    return value;
}

int main()
{
    std::vector<Item> items(1000000);
    long total = 0;
    for (int day = 0; day < 110; day++) {
        items[day].count = items[day].price = day;
        total += value_of(items);
    }
    std::printf("%ld\n", total);
}
