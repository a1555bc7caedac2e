// A flood fill marks its cells in a set.
#include <cstdio>
#include <queue>
#include <set>
#include <utility>
#include <vector>

int main()
{
    const int side = 300;
    long total = 0;
    for (int round = 0; round < 12; round++) {
#ifdef FIXED
        std::vector<char> seen(side * side);
        auto is_new = [&](int x, int y) { return !std::exchange(seen[y * side + x], 1); };
#else
        std::set<std::pair<int, int>> seen;
        auto is_new = [&](int x, int y) {
            return seen.insert({x, y}).second;
        }; // cure: change-container
#endif
        std::queue<std::pair<int, int>> open;
        for (open.push({round, 0}); !open.empty(); open.pop()) {
            auto [x, y] = open.front();
            if (x < 0 || y < 0 || x >= side || y >= side || !is_new(x, y))
                continue;
            total += x;
            for (int step : {-1, 1}) {
                open.push({x + step, y});
                open.push({x, y + step});
            }
        }
    }
    printf("%ld\n", total);
}
