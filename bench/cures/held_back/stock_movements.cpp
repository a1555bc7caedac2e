// Adds up lines of stock movements. Slow: each line's three numbers go through a string stream.
#include "../common.h"
#include <charconv>
#include <sstream>
#include <string>
#include <vector>

constexpr int LINES = 1800000;

struct Movement {
    int item, quantity, cents;
};

APART Movement parse(const std::string &line)
{
    Movement m{};
#ifdef FIXED
    const char *end = line.data() + line.size();
    const char *at = std::from_chars(line.data(), end, m.item).ptr;
    at = std::from_chars(at + 1, end, m.quantity).ptr;
    std::from_chars(at + 1, end, m.cents);
#else
    std::istringstream fields(line);           // cure: cheaper-call, hoist
    fields >> m.item >> m.quantity >> m.cents; // cure: cheaper-call
#endif
    return m;
} // cure: cheaper-call, hoist

int main()
{
    std::vector<long> value(5000);
    for (int i = 0; i < LINES; i++) {
        uint64_t r = scramble(i);
        std::string line = std::to_string(r % 5000);
        line.append(" ").append(std::to_string((r >> 16) % 200));
        line.append(" ").append(std::to_string((r >> 32) % 90000));
        Movement m = parse(line);
        value[m.item] += long(m.quantity) * m.cents;
    }
    printf("%ld %ld\n", value.front(), value.back());
}
