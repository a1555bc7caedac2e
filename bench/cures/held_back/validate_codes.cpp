// The pattern for product codes is compiled for each code that is checked.
#include "../common.h"
#include <regex>
#include <string>
#include <vector>

// The two libraries take very different times to compile a pattern.
#ifdef _LIBCPP_VERSION
constexpr int CODES = 400000;
#else
constexpr int CODES = 8000;
#endif

APART static bool is_valid(const std::string &code)
{
#ifdef FIXED
    static const std::regex pattern("(EU|US)-[0-9]{4}-[A-F]+");
#else
    const std::regex pattern("(EU|US)-[0-9]{4}-[A-F]+"); // cure: hoist
#endif
    return std::regex_match(code, pattern);
}

int main()
{
    std::vector<std::string> codes;
    for (int i = 0; i < CODES; i++)
        codes.push_back((i % 3 ? "EU-" : "UK-") + std::to_string(scramble(i) % 12000) + "-CAFE");
    int valid = 0;
    for (const std::string &code : codes)
        valid += is_valid(code);
    printf("%d\n", valid);
}
