// Ordinary use of the standard algorithms, built without optimisation.
// slow flags: -O0
#include "../common.h"
#include <algorithm>
#include <numeric>
#include <vector>

struct Player {
    int id, score;
};

static bool is_ahead(const Player &a, const Player &b)
{
    return a.score != b.score ? a.score > b.score : a.id < b.id; // cure: optimise-build
}

int main()
{
    std::vector<Player> players(5000);
    long total = 0;
    for (int season = 0; season < 450; season++) {
        int id = 0;
        for (Player &player : players) {
            player = {id, int(scramble(season * 5000 + id) % 10000)};
            id++;
        }
        std::sort(players.begin(), players.end(), is_ahead); // cure: optimise-build
        total += std::accumulate(players.begin(), players.begin() + 100, 0L,
                                 [](long sum, const Player &player) { return sum + player.id; });
    }
    printf("%ld\n", total);
}
