// Names each week's ten best players. Slow: all the players are sorted to find those ten.
#include "../common.h"
#include <algorithm>
#include <vector>

constexpr int PLAYERS = 100000, WEEKS = 100;

struct Entry {
    int player, score;
};

struct Better {
    bool operator()(const Entry &a, const Entry &b) const
    {
        return a.score > b.score; // cure: cheaper-call, change-container, remove-branch
    }
};

APART long prize_points(std::vector<Entry> &all)
{
#ifdef FIXED
    std::partial_sort(all.begin(), all.begin() + 10, all.end(), Better());
#else
    std::sort(all.begin(), all.end(), Better()); // cure: cheaper-call, change-container
#endif
    long points = 0;
    for (int place = 0; place < 10; place++)
        points += long(all[place].score) * (10 - place);
    return points;
}

int main()
{
    std::vector<Entry> all(PLAYERS);
    long total = 0;
    for (int week = 0; week < WEEKS; week++) {
        for (int i = 0; i < PLAYERS; i++)
            all[i] = {i, int(scramble(week * PLAYERS + i) % 10000000)};
        total += prize_points(all);
    }
    printf("%ld\n", total);
}
