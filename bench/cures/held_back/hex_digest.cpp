// Bytes become hexadecimal through a stream.
#include <cstdio>
#include <iomanip>
#include <sstream>
#include <string>

static std::string hex(unsigned long value)
{
#ifdef FIXED
    std::string text(12, '0');
    for (int i = 0; i < 12; i++)
        text[i] = "0123456789abcdef"[value >> (44 - 4 * i) & 15];
    return text;
#else
    std::ostringstream text; // cure: cheaper-call, hoist
    for (int i = 5; i >= 0; i--)
        text << std::hex << std::setw(2) << std::setfill('0')
             << (value >> 8 * i & 255); // cure: cheaper-call
    return text.str();
#endif
}

int main()
{
    long letters = 0;
    for (unsigned long id = 0; id < 1000000; id++)
        letters += hex(id * 0x9e3779b97f4aUL)[3] > '9';
    std::printf("%ld\n", letters);
}
