// A structure of containers is passed by value.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

struct Tariff {
    std::map<int, double> rates;
    std::vector<std::string> zones;
};

#ifdef FIXED
using TariffArgument = const Tariff &;
#else
using TariffArgument = Tariff;
#endif

__attribute__((noinline)) double price(TariffArgument tariff, int weight)
{
    double sum = tariff.rates.begin()->second * static_cast<double>(tariff.zones.size());
    for (int step = 0; step < 200; step++)
        sum = sum * 0.99 + weight;
    return sum;
}

int main()
{
    Tariff tariff;
    for (int i = 0; i < 20; i++) {
        tariff.rates[i] = i + 0.5;
        tariff.zones.push_back("a zone with a long name " + std::to_string(i));
    }
    double total = 0;
    for (int weight = 0; weight < 200000; weight++)
        total += price(tariff, weight); // cure: avoid-copy
    printf("%g\n", total);
}
