// Unanswered questions, which are common, are found by catching what std::stod throws.
#include "../common.h"
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

APART double answer(const std::string &cell)
{
#ifdef FIXED
    char *end;
    double value = strtod(cell.c_str(), &end);
    return end == cell.c_str() ? NAN : value;
#else
    try {
        return std::stod(cell);               // cure: avoid-exceptions
    } catch (const std::invalid_argument &) { // cure: avoid-exceptions
        return NAN;
    } // cure: avoid-exceptions
#endif
}

int main()
{
    std::vector<std::string> cells;
    for (int i = 0; i < 40000; i++) {
        uint64_t reply = scramble(i);
        cells.push_back(reply % 16 ? std::to_string(reply % 9973 / 100.0) : "no reply");
    }
    double sum = 0;
    size_t answered = 0;
    for (int wave = 0; wave < 50; wave++)
        for (const std::string &cell : cells) {
            double value = answer(cell); // cure: avoid-exceptions
            if (!std::isnan(value))
                sum += value, answered++;
        }
    printf("%f\n", sum / answered);
}
