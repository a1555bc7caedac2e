// Hashes imported passwords in two threads. Slow: the table's lock is held during the hashing.
// flags: -pthread
#include "../common.h"
#include <mutex>
#include <thread>
#include <vector>

constexpr int ACCOUNTS = 4000, STRETCH = 50000;

std::mutex table_lock;
std::vector<uint64_t> table;

APART uint64_t stretch(uint64_t key)
{
    for (int i = 0; i < STRETCH; i++) // cure: shorten-lock, break-chain
        key = scramble(key + i);      // cure: shorten-lock, break-chain
    return key;
}

void import(int first)
{
    for (int account = first; account < ACCOUNTS; account += 2) {
#ifdef FIXED
        uint64_t hash = stretch(account);
        std::lock_guard<std::mutex> guard(table_lock);
#else
        std::lock_guard<std::mutex> guard(table_lock); // cure: shorten-lock
        uint64_t hash = stretch(account);              // cure: shorten-lock, break-chain
#endif
        table.push_back(hash);
    } // cure: shorten-lock
}

int main()
{
    std::thread even(import, 0), odd(import, 1);
    even.join();
    odd.join();
    uint64_t all = 0;
    for (uint64_t hash : table)
        all ^= hash;
    printf("%016llx\n", (unsigned long long)all);
}
