// Totals are kept in a std::map, although postal districts are small dense numbers.
#include "../common.h"
#include <cmath>
#include <map>
#include <vector>

constexpr int districts = 3000;

APART double postage(uint64_t label)
{
    double north = 0.5 + (label >> 20 & 1023) * 4e-4, east = (label >> 30 & 1023) * 4e-4;
    double cosine = 0.6 * std::sin(north) + 0.8 * std::cos(north) * std::cos(east);
    double kilometres = 6371 * std::acos(cosine * 0.9999);
    return 2.5 + 0.01 * kilometres;
}

int main()
{
#ifdef FIXED
    std::vector<double> revenue(districts);
#else
    std::map<int, double> revenue; // cure: change-container
#endif
    for (int parcel = 0; parcel < 3600000; parcel++) {
        uint64_t label = scramble(parcel);
        double price = postage(label);
        revenue[label % districts] += price; // cure: change-container
    }
    double total = 0;
    for (int district = 0; district < districts; district++)
        total += revenue[district];
    printf("%f\n", total);
}
