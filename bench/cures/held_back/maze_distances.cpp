// Floods a maze from its centre. Slow: a new vector of neighbours is grown for every cell.
#include "../common.h"
#include <vector>

constexpr int SIDE = 200, MAZES = 210;

APART void neighbours(const std::vector<char> &wall, int cell, std::vector<int> &found)
{
    for (int step : {-SIDE, -1, 1, SIDE})
        if (!wall[cell + step])
            found.push_back(cell + step); // cure: reuse-allocation, change-container
}

APART long flood(const std::vector<char> &wall, int start)
{
    std::vector<int> distance(wall.size(), -1), queue{start};
    distance[start] = 0;
    long total = 0;
#ifdef FIXED
    std::vector<int> around;
#endif
    for (size_t head = 0; head < queue.size(); head++) {
        int cell = queue[head];
#ifdef FIXED
        around.clear();
#else
        std::vector<int> around; // cure: reuse-allocation, change-container
#endif
        neighbours(wall, cell, around); // cure: reuse-allocation, change-container
        for (int next : around)
            if (distance[next] < 0) {
                distance[next] = distance[cell] + 1;
                total += distance[next];
                queue.push_back(next);
            }
    } // cure: reuse-allocation, change-container
    return total;
}

int main()
{
    std::vector<char> wall(SIDE * SIDE, 1);
    long total = 0;
    for (int maze = 0; maze < MAZES; maze++) {
        for (int y = 1; y < SIDE - 1; y++)
            for (int x = 1; x < SIDE - 1; x++)
                wall[y * SIDE + x] = scramble((maze * SIDE + y) * SIDE + x) % 32 == 0;
        total += flood(wall, SIDE * SIDE / 2 + SIDE / 2);
    }
    printf("%ld\n", total);
}
