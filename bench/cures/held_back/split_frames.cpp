// After each message, the rest of the receive buffer is copied into a new string.
#include "../common.h"
#include <string>
#include <string_view>

struct Totals {
    size_t messages = 0, errors = 0;
};

#ifdef FIXED
using Text = std::string_view;
#else
using Text = std::string;
#endif

static void consume(Text pending, Totals &totals)
{
    for (size_t end; (end = pending.find('\n')) != Text::npos;) {
        totals.messages++;
        totals.errors += pending[0] == '-';
        pending = pending.substr(end + 1); // cure: avoid-copy
    }
}

int main()
{
    Totals totals;
    for (int connection = 0; connection < 60; connection++) {
        std::string received;
        for (int i = 0; received.size() < 100000; i++) {
            uint64_t r = scramble(connection * 100000 + i);
            received += r % 20 ? ":" + std::to_string(r % 1000003) : "-ERR no such key";
            received += "\r\n";
        }
        consume(received, totals); // cure: avoid-copy
    }
    printf("%zu messages, %zu errors\n", totals.messages, totals.errors);
}
