// Averages the ages given in a survey. Slow: each answer that is no number throws an exception.
#include "../common.h"
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int ANSWERS = 900000;

APART std::optional<int> age_of(const std::string &answer)
{
#ifdef FIXED
    char *end;
    long age = strtol(answer.c_str(), &end, 10);
    if (end == answer.c_str())
        return std::nullopt;
    return age;
#else
    try {
        return std::stoi(answer);             // cure: avoid-exceptions, cheaper-call
    } catch (const std::invalid_argument &) { // cure: avoid-exceptions
        return std::nullopt;
    }
#endif
}

int main()
{
    const char *refusals[] = {"", "n/a", "rather not say"};
    long sum = 0, count = 0;
    for (int i = 0; i < ANSWERS; i++) {
        uint64_t r = scramble(i);
        std::string answer =
            r % 10 < 4 ? refusals[(r >> 8) % 3] : std::to_string(18 + (r >> 8) % 70);
        if (auto age = age_of(answer)) {
            sum += *age;
            count++;
        }
    }
    printf("mean %.3f of %ld\n", double(sum) / count, count);
}
