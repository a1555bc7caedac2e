// The pattern of a number plate is compiled again for every plate.
#include "../common.h"
#include <regex>
#include <string>

APART bool is_valid(const std::string &plate)
{
#ifdef FIXED
    static const std::regex pattern("[A-Z]{2}[0-9]{2} ?[A-Z]{3}");
#else
    const std::regex pattern("[A-Z]{2}[0-9]{2} ?[A-Z]{3}"); // cure: hoist
#endif
    return std::regex_match(plate, pattern);
} // cure: hoist

static std::string read_plate(uint64_t car)
{
    std::string plate = "AA00 AAA";
    for (char &symbol : plate) {
        car = scramble(car + 1);
        if (symbol != ' ')
            symbol += car % (symbol == 'A' ? 27 : 10);
    }
    return plate;
}

int main()
{
    int valid = 0;
    for (int car = 0; car < 60000; car++)
        valid += is_valid(read_plate(car)); // cure: hoist
    printf("%d\n", valid);
}
