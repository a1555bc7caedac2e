// A string stream is made to read each number.
#include <charconv>
#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

static long parse(const std::string &text)
{
    long number = 0;
#ifdef FIXED
    std::from_chars(text.data(), text.data() + text.size(), number);
#else
    std::istringstream stream(text); // cure: cheaper-call, hoist
    stream >> number;                // cure: cheaper-call
#endif
    return number;
}

int main()
{
    std::vector<std::string> texts;
    for (long i = 0; i < 1000; i++)
        texts.push_back(std::to_string(i * i));
    long total = 0;
    for (int round = 0; round < 1500; round++)
        for (const auto &text : texts)
            total += parse(text);
    printf("%ld\n", total);
}
