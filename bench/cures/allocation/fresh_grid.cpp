// Each step of a simulation gets a new grid.
#include <cstdio>
#include <vector>

using Grid = std::vector<std::vector<float>>;

int main()
{
    Grid now(64, std::vector<float>(16, 1)), next = now;
    for (int step = 0; step < 120000; step++) {
#ifndef FIXED
        Grid next(64, std::vector<float>(16)); // cure: reuse-allocation
#endif
        for (size_t y = 1; y < 63; y++)
            for (size_t x = 0; x < 16; x++)
                next[y][x] = (now[y - 1][x] + now[y + 1][x] + 1) / 2;
        now.swap(next);
    }
    printf("%g\n", now[9][9]);
}
