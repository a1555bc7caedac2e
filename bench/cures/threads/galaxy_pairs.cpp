// Two threads each take half of the rows of a triangle of pairs, so one has three times the work.
#include "../common.h"
#include <array>
#include <thread>
#include <vector>

constexpr int count = 26000;
static std::vector<std::array<int, 3>> galaxies(count);
static long near_pairs[2];

APART long near_to(int i)
{
    long found = 0;
    for (int j = 0; j < i; j++) {                     // cure: balance
        long dx = galaxies[i][0] - galaxies[j][0];    // cure: balance
        long dy = galaxies[i][1] - galaxies[j][1];    // cure: balance
        long dz = galaxies[i][2] - galaxies[j][2];    // cure: balance
        found += dx * dx + dy * dy + dz * dz < 10000; // cure: balance
    }
    return found;
}

static void work(int part)
{
    long found = 0;
#ifdef FIXED
    for (int i = part; i < count; i += 2)
#else
    for (int i = part * count / 2; i < (part + 1) * count / 2; i++) // cure: balance
#endif
        found += near_to(i); // cure: balance
    near_pairs[part] = found;
}

int main()
{
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            galaxies[i][axis] = scramble(i * 3 + axis) % 2000;
    std::thread first(work, 0), second(work, 1); // cure: balance
    first.join();                                // cure: balance
    second.join();                               // cure: balance
    printf("%ld\n", near_pairs[0] + near_pairs[1]);
}
