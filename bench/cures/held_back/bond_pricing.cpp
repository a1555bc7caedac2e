// Each discount factor is looked up in a yield curve that is passed by value.
#include "../common.h"
#include <cmath>
#include <string>
#include <vector>

struct Curve { // cure: avoid-copy
    std::string name;
    std::vector<double> rates;
};

#ifdef FIXED
APART double discount(const Curve &curve, double years)
#else
APART double discount(Curve curve, double years) // cure: avoid-copy
#endif
{
    size_t month = years * 12;
    double part = years * 12 - month;
    double rate = curve.rates[month] * (1 - part) + curve.rates[month + 1] * part;
    return std::exp(-rate * years);
}

int main()
{
    Curve curve{"EUR overnight index swap", {}};
    for (int month = 0; month <= 372; month++)
        curve.rates.push_back(0.02 + 0.002 * std::log(1.0 + month));
    double book = 0;
    for (int bond = 0; bond < 150000; bond++) {
        double first = scramble(bond) % 180 / 360.0, coupon = 1 + bond % 5;
        for (int k = 0; k < 20 + bond % 40; k++)
            book += coupon * discount(curve, first + k * 0.5); // cure: avoid-copy
    }
    printf("%f\n", book);
}
