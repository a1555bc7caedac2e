// A flood fill remembers the cells that it has seen in a std::set of coordinates.
#include "../common.h"
#include <set>
#include <utility>
#include <vector>

constexpr int kSide = 700;
using Cell = std::pair<int, int>;

static int countLakes(const std::vector<unsigned char> &height, int level)
{
#ifdef FIXED
    std::vector<char> seen(kSide * kSide);
    auto visit = [&](int x, int y) { return !std::exchange(seen[y * kSide + x], 1); };
#else
    std::set<Cell> seen;
    auto visit = [&](int x, int y) {
        return seen.insert({y, x}).second; // cure: change-container
    };
#endif
    int lakes = 0;
    std::vector<Cell> stack;
    auto reach = [&](int x, int y) {
        bool wet = x >= 0 && y >= 0 && x < kSide && y < kSide && height[y * kSide + x] < level;
        if (wet && visit(x, y)) // cure: change-container
            stack.emplace_back(x, y);
    };
    for (int start = 0; start < kSide * kSide; start++) {
        reach(start % kSide, start / kSide); // cure: change-container
        lakes += !stack.empty();
        while (!stack.empty()) {
            auto [x, y] = stack.back();
            stack.pop_back();
            for (Cell step : {Cell{1, 0}, Cell{-1, 0}, Cell{0, 1}, Cell{0, -1}})
                reach(x + step.first, y + step.second); // cure: change-container
        }
    }
    return lakes;
} // cure: change-container

int main()
{
    std::vector<unsigned char> height(kSide * kSide);
    for (size_t i = 0; i < height.size(); i++)
        height[i] = scramble(i) % 100;
    for (int level = 40; level <= 85; level += 15)
        printf("%d lakes at %d m\n", countLakes(height, level), level);
}
