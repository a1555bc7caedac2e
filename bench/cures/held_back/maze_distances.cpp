// A breadth-first search gets each cell's neighbours in a new vector.
#include "../common.h"
#include <vector>

constexpr int SIDE = 200;

static void neighbours(const std::vector<char> &wall, int cell, std::vector<int> &open)
{
    for (int step : {-SIDE, -1, 1, SIDE})
        if (!wall[cell + step])
            open.push_back(cell + step); // cure: reuse-allocation
}

APART static long explore(const std::vector<char> &wall, int start)
{
    std::vector<int> distance(wall.size(), -1), queue{start};
    distance[start] = 0;
    long total = 0;
#ifdef FIXED
    std::vector<int> open;
#endif
    for (size_t head = 0; head < queue.size(); head++) {
        int cell = queue[head];
#ifdef FIXED
        open.clear();
#else
        std::vector<int> open; // cure: reuse-allocation
#endif
        neighbours(wall, cell, open); // cure: reuse-allocation
        for (int next : open)
            if (distance[next] < 0) {
                distance[next] = distance[cell] + 1;
                total += distance[next];
                queue.push_back(next);
            }
    }
    return total;
}

int main()
{
    std::vector<char> wall(SIDE * SIDE, 1);
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++)
            wall[y * SIDE + x] = scramble(y * SIDE + x) % 10 == 0;
    long total = 0;
    for (int start = 0; start < 180; start++)
        total += explore(wall, (start + 5) * SIDE + 50);
    printf("%ld\n", total);
}
