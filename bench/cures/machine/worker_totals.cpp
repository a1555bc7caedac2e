/* Two threads keep their statistics in neighbouring records. */
#include "common.h"

#include <thread>
#include <vector>

#ifdef FIXED
struct alignas(128) Totals {
#else
struct Totals {
#endif
    uint32_t by_kind[4] = {}, sum = 0;
};

APART void tally(Totals &totals, const std::vector<uint32_t> &values)
{
    for (int round = 0; round < 40000; round++)
        for (const uint32_t &value : values) {
            totals.by_kind[value % 4]++; // cure: pad-shared
            totals.sum += value;         // cure: pad-shared
        }
}

int main()
{
    alignas(128) static Totals totals[2];
    std::vector<uint32_t> values(4096);
    for (uint32_t i = 0; i < values.size(); i++)
        values[i] = i;
    std::thread other([&] { tally(totals[1], values); });
    tally(totals[0], values);
    other.join();
    printf("%u\n", totals[0].sum + totals[1].by_kind[1]);
}
