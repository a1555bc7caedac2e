// Counts close pairs of stars in two threads. Slow: the first thread gets 3/4 of the pairs.
// flags: -pthread
#include "../common.h"
#include <thread>
#include <vector>

constexpr int STARS = 40000;

std::vector<double> xs(STARS), ys(STARS);

APART long close_to(int i)
{
    long count = 0;
    for (int j = i + 1; j < STARS; j++) { // cure: balance, vectorise, change-container
        double dx = xs[i] - xs[j];        // cure: balance, vectorise, change-container
        double dy = ys[i] - ys[j];        // cure: balance, vectorise, change-container
        count += dx * dx + dy * dy < 25;  // cure: balance, vectorise, change-container
    }
    return count;
}

void search(int part, long *result)
{
    long count = 0;
#ifdef FIXED
    for (int i = part; i < STARS; i += 2)
#else
    for (int i = part * STARS / 2; i < (part + 1) * STARS / 2; i++) // cure: balance
#endif
        count += close_to(i); // cure: balance, change-container
    *result = count;
}

int main()
{
    for (int i = 0; i < STARS; i++) {
        xs[i] = scramble(i) % 360000 / 1000.0;
        ys[i] = scramble(~i) % 180000 / 1000.0;
    }
    long counts[2];
    std::thread first(search, 0, &counts[0]), second(search, 1, &counts[1]);
    first.join();  // cure: balance
    second.join(); // cure: balance
    printf("%ld pairs\n", counts[0] + counts[1]);
}
