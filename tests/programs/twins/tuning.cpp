/* The C++ loops on which the rules were worked out. */
#include "twins/twin.h"

#include <algorithm>
#include <list>
#include <unordered_map>
#include <vector>

REAL long walk_list(const std::list<long> &values, size_t passes)
{
    long sum = 0;
    while (passes--)
        for (long value : values)
            sum += value ^ static_cast<long>(passes);
    return sum;
}

static void run_walk_list()
{
    size_t all = 1 << 21, count = is_twin ? 512 : all;
    std::list<long> made(count, 1), shuffled;
    std::vector<std::list<long>::iterator> nodes;
    for (auto at = made.begin(); at != made.end(); ++at)
        nodes.push_back(at);
    for (size_t left = count; left; left--) {
        std::swap(nodes[scramble(left) % left], nodes[left - 1]);
        shuffled.splice(shuffled.end(), made, nodes[left - 1]);
    }
    MEASURE(all, walk_list(shuffled, all / count));
    exit(0);
}

REAL uint64_t find_in_hash_map(const std::unordered_map<uint64_t, uint64_t> &map, uint64_t first,
                               size_t count)
{
    uint64_t sum = 0, mask = map.size() - 1;
    for (uint64_t i = first; i < first + count; i++)
        sum += map.find(scramble(i) & mask)->second;
    return sum;
}

static void run_find_in_hash_map()
{
    size_t size = is_twin ? 512 : 1 << 22, count = 1 << 19;
    std::unordered_map<uint64_t, uint64_t> map(size);
    for (uint64_t key = 0; key < size; key++)
        map[key] = key;
    uint64_t first = 0;
    MEASURE(count, find_in_hash_map(map, first += count, count));
    exit(0);
}

REAL int sort_numbers(const std::vector<int> &numbers, std::vector<int> &copy)
{
    copy = numbers;
    std::sort(copy.begin(), copy.end());
    return copy[0];
}

static void run_sort_numbers()
{
    std::vector<int> numbers(1 << 16), copy;
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = static_cast<int>(is_twin ? i : scramble(i));
    MEASURE(numbers.size(), sort_numbers(numbers, copy));
}

class Account
{
  public:
    long balance() const
    {
        return cents;
    }

  private:
    char owner[64] = {};
    long cents = 1;
    long history[6] = {};
};

REAL long total_balance(const std::vector<Account> &accounts, size_t passes)
{
    long sum = 0;
    while (passes--)
        for (const Account &account : accounts)
            sum += account.balance() ^ static_cast<long>(passes);
    return sum;
}

static void run_total_balance()
{
    size_t all = 1 << 21;
    std::vector<Account> accounts(is_twin ? 256 : all);
    MEASURE(all, total_balance(accounts, all / accounts.size()));
}

REAL uint64_t add_divisors(const std::vector<uint32_t> &numbers)
{
    uint64_t sum = 0;
    for (uint32_t number : numbers)
        sum += (sum | 1u << 30) % number;
    return sum;
}

static void run_add_divisors()
{
    std::vector<uint32_t> numbers(is_twin ? 4096 : 1 << 24, 1000003);
    MEASURE(numbers.size(), add_divisors(numbers));
}

int main(int argc, char **argv)
{
    static const twin_case cases[] = {CASE(walk_list), CASE(find_in_hash_map), CASE(sort_numbers),
                                      CASE(total_balance), CASE(add_divisors)};
    return run_case(argc, argv, cases, sizeof cases / sizeof *cases);
}
