/* Adds up one field of large records. */
#include "../common.h"

#include <string>
#include <vector>

struct Account {
#ifndef FIXED
    char owner[72] = {};
    long history[6] = {};
#endif
    long cents = 1234567890123;
};

APART long total_balance(const std::vector<Account> &accounts)
{
    long sum = 0;
    for (const Account &account : accounts) // cure: shrink-data
        sum += account.cents;               // cure: shrink-data
    return sum;
}

int main()
{
    std::vector<Account> accounts(400000);
    long total = 0;
    for (size_t round = 0; hidden(round) < 250; round++)
        total ^= total_balance(accounts) + static_cast<long>(round);
    printf("%ld\n", total);
}
