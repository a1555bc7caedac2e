// Quotes the postage of parcels. Slow: the whole tariff is passed by value for each parcel.
#include "../common.h"
#include <string>
#include <vector>

constexpr int PARCELS = 500000;

struct Zone {
    std::string name;
    long base, per_kilo;
};

struct Tariff {
    std::string carrier;
    std::vector<Zone> zones;
};

#ifdef FIXED
APART long quote(const Tariff &tariff, size_t zone, long grams)
#else
APART long quote(Tariff tariff, size_t zone, long grams) // cure: avoid-copy
#endif
{
    const Zone &rate = tariff.zones[zone];
    return rate.base + rate.per_kilo * ((grams + 999) / 1000);
}

int main()
{
    Tariff tariff{"Northern Parcel and Freight", {}};
    for (int i = 0; i < 40; i++)
        tariff.zones.push_back({"International delivery zone " + std::to_string(i), 400 + i, 90});
    long total = 0;
    for (int i = 0; i < PARCELS; i++) {
        size_t zone = scramble(i) % 40;
        long grams = 50 + scramble(~i) % 20000;
        total += quote(tariff, zone, grams); // cure: avoid-copy, parallelise
    }
    printf("%ld\n", total);
}
