// Counts the vehicles due for service. Slow: each mileage lies in a record of 192 bytes.
#include "../common.h"
#include <vector>

constexpr int VEHICLES = 400000, REPORTS = 250;

struct Papers {
    char plate[16], model[64], keeper[108];
};

#ifdef FIXED
struct Vehicle {
    int miles;
};
#else
struct Vehicle {
    int miles;
    Papers papers;
};
#endif

APART long due(const std::vector<Vehicle> &fleet, int limit)
{
    long n = 0;
    for (auto &v : fleet)     // cure: shrink-data, reorder-loops, change-container, parallelise
        n += v.miles > limit; // cure: shrink-data, reorder-loops, change-container, parallelise
    return n;
}

int main()
{
    std::vector<Vehicle> fleet(VEHICLES);
#ifdef FIXED
    std::vector<Papers> papers(VEHICLES);
#endif
    for (int i = 0; i < VEHICLES; i++)
        fleet[i].miles = scramble(i) % 200000;
    long total = 0;
    for (int report = 0; report < REPORTS; report++)
        total += due(fleet, hidden(20000 + 500 * report));
    printf("%ld\n", total);
}
