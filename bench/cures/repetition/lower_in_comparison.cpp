// A comparison makes lower-case copies of both names.
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string>
#include <vector>

static std::string lower(std::string text)
{
    for (char &letter : text)
        letter = static_cast<char>(tolower(letter)); // cure: hoist, cheaper-call
    return text;
}

int main()
{
    std::vector<std::string> names;
    for (unsigned i = 0; i < 80000; i++)
        names.push_back("Customer Number " + std::to_string(i * 2654435761u));
#ifdef FIXED
    for (auto &name : names)
        name = lower(name);
    std::sort(names.begin(), names.end());
#else
    std::sort(names.begin(), names.end(), // cure: hoist
              [](const std::string &a, const std::string &b) {
                  return lower(a) < lower(b);
              }); // cure: hoist, avoid-copy
#endif
    printf("%zu\n", names[0].size());
}
