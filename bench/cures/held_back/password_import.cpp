// Two threads stretch passwords while they hold the lock that guards only the table of accounts.
#include "../common.h"
#include <mutex>
#include <thread>
#include <unordered_map>

static std::mutex accounts_lock;
static std::unordered_map<int, uint64_t> accounts;

APART uint64_t stretch(uint64_t secret)
{
    for (int round = 0; round < 60000; round++)
        secret = scramble(secret + round);
    return secret;
}

static void enrol(int first, int last)
{
    for (int user = first; user < last; user++) {
#ifdef FIXED
        uint64_t key = stretch(user);
        std::lock_guard<std::mutex> guard(accounts_lock);
#else
        std::lock_guard<std::mutex> guard(accounts_lock); // cure: shorten-lock
        uint64_t key = stretch(user);                     // cure: shorten-lock
#endif
        accounts[user] = key;
    } // cure: shorten-lock
}

int main()
{
    std::thread first(enrol, 0, 1000), second(enrol, 1000, 2000);
    first.join();
    second.join();
    printf("%llu\n", static_cast<unsigned long long>(accounts[7]));
}
