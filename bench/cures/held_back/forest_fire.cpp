// A cellular automaton grows a new vector of neighbours for every cell.
#include "../common.h"
#include <vector>

constexpr int side = 256;

APART void list_neighbours(int x, int y, std::vector<int> &cells)
{
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int nx = x + dx, ny = y + dy;
            if ((dx || dy) && nx >= 0 && nx < side && ny >= 0 && ny < side)
                cells.push_back(ny * side + nx); // cure: reuse-allocation
        }
}

int main()
{
    std::vector<float> heat(side * side), next(side * side);
    for (int i = 0; i < side * side; i++)
        heat[i] = scramble(i) % 100;
#ifdef FIXED
    std::vector<int> cells;
#endif
    for (int step = 0; step < 60; step++) {
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
#ifdef FIXED
                cells.clear();
#else
                std::vector<int> cells; // cure: reuse-allocation
#endif
                list_neighbours(x, y, cells); // cure: reuse-allocation
                float around = 0;
                for (int cell : cells)
                    around += heat[cell];
                next[y * side + x] = 0.6f * heat[y * side + x] + 0.39f * around / cells.size();
            } // cure: reuse-allocation
        heat.swap(next);
    }
    printf("%f\n", heat[hidden(1000)]);
}
