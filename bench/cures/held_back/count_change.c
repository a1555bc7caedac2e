// Counting the ways to pay a sum takes a remainder at each step, where a subtraction would do.
#include "../common.h"

enum {
    AMOUNT = 20000
};

APART static uint64_t count_ways(int smallest, int largest, uint64_t modulus)
{
    static uint64_t ways[AMOUNT + 1];
    memset(ways, 0, sizeof ways);
    ways[0] = 1;
    for (int coin = smallest; coin <= largest; coin++) {
        for (int sum = coin; sum <= AMOUNT; sum++) {
#ifdef FIXED
            uint64_t both = ways[sum] + ways[sum - coin];
            ways[sum] = both >= modulus ? both - modulus : both;
#else
            ways[sum] = (ways[sum] + ways[sum - coin]) % modulus; // cure: avoid-division
#endif
        }
    }
    return ways[AMOUNT];
}

int main(void)
{
    for (int smallest = 50; smallest <= 300; smallest += 50)
        printf("%llu\n", (unsigned long long)count_ways(smallest, 2500, hidden(1000000007)));
    return 0;
}
