// Each statement is added to a script by making a new copy of the whole script.
#include "../common.h"
#include <string>

APART static std::string statement(uint64_t id)
{
    return "INSERT INTO stock VALUES (" + std::to_string(id % 100000) + ");\n";
}

APART static std::string script(uint64_t batch)
{
    std::string text = "BEGIN;\n";
    for (int row = 0; row < 900; row++) {
        std::string line = statement(scramble(batch * 900 + row));
#ifdef FIXED
        text += line;
#else
        text = text + line; // cure: avoid-copy, reuse-allocation
#endif
    }
    return text;
}

APART static uint32_t checksum(const std::string &text)
{
    uint32_t sum = 2166136261u;
    for (unsigned char byte : text)
        sum = (sum ^ byte) * 16777619u;
    return sum;
}

int main()
{
    uint32_t total = 0;
    for (int batch = 0; batch < 1000; batch++)
        total += checksum(script(batch));
    printf("%u\n", total);
}
