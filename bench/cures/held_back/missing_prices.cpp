// A price that is not in the catalogue is noticed by catching what `at` throws.
#include "../common.h"
#include <stdexcept>
#include <string>
#include <unordered_map>

using Catalogue = std::unordered_map<std::string, int>;

APART static int price(const Catalogue &catalogue, const std::string &article)
{
#ifdef FIXED
    auto found = catalogue.find(article);
    return found == catalogue.end() ? 100 : found->second;
#else
    try {
        return catalogue.at(article);     // cure: avoid-exceptions
    } catch (const std::out_of_range &) { // cure: avoid-exceptions
        return 100;
    }
#endif
}

int main()
{
    Catalogue catalogue;
    for (int i = 0; i < 975; i++)
        catalogue["art" + std::to_string(i)] = 50 + i;
    long total = 0;
    for (int sale = 0; sale < 3200000; sale++)
        total += price(catalogue, "art" + std::to_string(scramble(sale) % 1000));
    printf("%ld\n", total);
}
