/* Reads two fields of each order, in a table that the last-level cache holds. */
#include "common.h"

#include <vector>

struct Details {
    char customer[48], note[40];
};

struct Order {
    float price = 2.5f;
    int quantity = 300000;
#ifndef FIXED
    Details details;
#endif
};

APART long add_large(const std::vector<Order> &orders)
{
    long sum = 0;
    for (const Order &order : orders)                // cure: shrink-data
        sum += order.price > 1 ? order.quantity : 0; // cure: shrink-data
    return sum;
}

int main()
{
    std::vector<Order> orders(60000);
    long total = 0;
    for (size_t round = 0; hidden(round) < 4000; round++)
        total += add_large(orders);
    printf("%ld\n", total);
}
