// A range-based loop takes each order by value, with its strings and its items.
#include "../common.h"
#include <string>
#include <vector>

struct Item {
    int quantity;
    long cents;
};

struct Order {
    std::string customer, address;
    std::vector<Item> items;
    int region;
};

APART static long revenue(const std::vector<Order> &orders, int region)
{
    long total = 0;
#ifdef FIXED
    for (const auto &order : orders) {
#else
    for (auto order : orders) { // cure: avoid-copy
#endif
        if (order.region != region || order.address.empty())
            continue;
        for (const Item &item : order.items)
            total += item.quantity * item.cents;
    }
    return total;
}

int main()
{
    std::vector<Order> orders(2000);
    for (size_t i = 0; i < orders.size(); i++) {
        orders[i].customer = "Wholesale customer number " + std::to_string(i);
        orders[i].address = std::to_string(i % 90) + " Harbour Road, Industrial Estate";
        orders[i].region = i % 4;
        for (int k = 0; k < 6; k++)
            orders[i].items.push_back({k + 1, long(scramble(i + k) % 5000)});
    }
    long total = 0;
    for (int query = 0; query < 4500; query++)
        total += revenue(orders, hidden(query % 4));
    printf("%ld\n", total);
}
