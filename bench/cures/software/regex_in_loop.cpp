// A regular expression is compiled for each text.
#include <cstdio>
#include <regex>
#include <string>

static bool is_code(const std::string &text)
{
#ifdef FIXED
    static
#endif
        const std::regex code("[A-Z]{2}-[0-9]+(/[a-z]+)?"); // cure: hoist
    return std::regex_match(text, code);
}

int main()
{
    int found = 0;
    for (int i = 0; i < 15000; i++)
        found += is_code("AB-" + std::to_string(i));
    printf("%d\n", found);
}
