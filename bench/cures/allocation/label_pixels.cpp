// Each pixel returns its neighbours in a new vector.
#include <array>
#include <cstdio>
#include <vector>

constexpr int side = 700;

#ifdef FIXED
static std::array<int, 4> around(int at)
{
    return {at - 1, at + 1, at - side, at + side};
}
#else
static std::vector<int> around(int at)
{
    std::vector<int> cells;
    for (int step : {-1, 1, -side, side})
        cells.push_back(at + step); // cure: reuse-allocation
    return cells;
}
#endif

int main()
{
    std::vector<int> label(side * side);
    for (int at = 0; at < side * side; at++)
        label[at] = at * 31 % 1009;
    for (int pass = 0; pass < 16; pass++)
        for (int at = side; at < side * (side - 1); at++)
            for (int other : around(at)) // cure: reuse-allocation
                label[at] = label[other] < label[at] ? label[other] : label[at];
    std::printf("%d\n", label[side * side / 2]);
}
