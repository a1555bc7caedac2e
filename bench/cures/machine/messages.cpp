/* Visits variants of three types, in no order. */
#include "common.h"

#include <algorithm>
#include <variant>
#include <vector>

struct Move {
    int x, y;
};
struct Scale {
    float factor;
};
struct Pause {
    long ticks;
};
using Message = std::variant<Move, Scale, Pause>;

struct Totals {
    long distance = 0, ticks = 0, scale = 0;
    void operator()(const Move &move)
    {
        distance += move.x * move.x + move.y * move.y;
    }
    void operator()(const Scale &by)
    {
        scale += static_cast<long>(by.factor * 10);
    }
    void operator()(const Pause &pause)
    {
        ticks += pause.ticks / 3;
    }
};

APART long add_up(const std::vector<Message> &messages)
{
    Totals totals;
    for (const Message &message : messages)
        std::visit(totals, message); // cure: group-by-kind
    return totals.distance + totals.ticks + totals.scale;
}

int main()
{
    std::vector<Message> messages;
    for (int i = 0; i < 80000; i++)
        messages.push_back(scramble(i) % 3 == 0   ? Message(Move{i % 99, 2})
                           : scramble(i) % 3 == 1 ? Message(Scale{1.5f})
                                                  : Message(Pause{i}));
#ifdef FIXED
    std::sort(messages.begin(), messages.end(),
              [](auto &a, auto &b) { return a.index() < b.index(); });
#endif
    long total = 0;
    for (size_t round = 0; hidden(round) < 1000; round++)
        total += add_up(messages);
    printf("%ld\n", total);
}
