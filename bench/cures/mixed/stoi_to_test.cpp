// Words are told from numbers by whether stoi throws.
#include <cctype>
#include <cstdio>
#include <string>
#include <vector>

static int value_of(const std::string &word)
{
#ifdef FIXED
    if (!isdigit(word[0]))
        return 0;
#endif
    try {
        return std::stoi(word); // cure: avoid-exceptions
    } catch (...) {
        return 0;
    }
}

int main()
{
    std::vector<std::string> words(40, "1234");
    words[7] = "none";
    long total = 0;
    for (int round = 0; round < 90000; round++)
        for (const auto &word : words)
            total += value_of(word);
    printf("%ld\n", total);
}
