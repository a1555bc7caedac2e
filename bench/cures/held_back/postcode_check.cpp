// Validates postcodes. Slow: the pattern is compiled again for each one.
#include "../common.h"
#include <regex>
#include <string>

constexpr int ADDRESSES = 7500;
const char *const FORM = "[A-Z]{1,2}[0-9][A-Z0-9]? [0-9][A-Z]{2}";

APART bool valid(const std::string &code)
{
#ifdef FIXED
    static const std::regex pattern(FORM);
#else
    const std::regex pattern(FORM); // cure: hoist, cheaper-call
#endif
    return std::regex_match(code, pattern); // cure: cheaper-call
}

std::string postcode(uint64_t seed)
{
    std::string code = "AA0 0AA";
    for (char &c : code) {
        seed = scramble(seed + 1);
        if (c == 'A')
            c += seed % 27;
        else if (c == '0')
            c += seed % 10;
    }
    return code;
}

int main()
{
    int good = 0;
    for (int i = 0; i < ADDRESSES; i++)
        good += valid(postcode(i));
    printf("%d valid\n", good);
}
