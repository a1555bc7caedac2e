// Visits to the cells of a small, dense grid are counted in a tree.
#include "../common.h"
#include <cmath>
#include <map>
#include <vector>

constexpr int SIDE = 64;

struct Fix {
    double x, y;
};

APART static void fly(std::vector<Fix> &track, uint64_t flight)
{
    for (size_t i = 0; i < track.size(); i++) {
        uint64_t bits = scramble(flight * track.size() + i);
        double range = std::sqrt((bits & 0xffff) / 65536.0) * 31, bearing = (bits >> 48) * 1e-4;
        track[i] = {32 + range * std::cos(bearing), 32 + range * std::sin(bearing)};
    }
}

int main()
{
#ifdef FIXED
    std::vector<long> visits(SIDE * SIDE);
#else
    std::map<int, long> visits; // cure: change-container
#endif
    std::vector<Fix> track(5000);
    for (int flight = 0; flight < 1100; flight++) {
        fly(track, flight);
        for (const Fix &fix : track)
            visits[int(fix.y) * SIDE + int(fix.x)]++; // cure: change-container
    }
    long moment = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        moment += cell * visits[cell];
    printf("%ld\n", moment);
}
