// All shops are sorted by distance, though only the nearest five are wanted.
#include "../common.h"
#include <algorithm>
#include <vector>

struct Place {
    int east, north;
};

int main()
{
    std::vector<Place> shops;
    for (int i = 0; i < 8000; i++)
        shops.push_back({int(scramble(i) % 20000), int(scramble(~i) % 20000)});

    std::vector<std::pair<int, int>> ranked(shops.size());
    long checksum = 0;
    for (int customer = 0; customer < 1000; customer++) {
        Place home{int(scramble(customer + 9000) % 20000), customer * 20};
        for (size_t i = 0; i < shops.size(); i++) {
            int dx = shops[i].east - home.east, dy = shops[i].north - home.north;
            ranked[i] = {dx * dx + dy * dy, int(i)};
        }
#ifdef FIXED
        std::partial_sort(ranked.begin(), ranked.begin() + 5, ranked.end());
#else
        std::sort(ranked.begin(), ranked.end()); // cure: cheaper-call, change-container
#endif
        for (int i = 0; i < 5; i++)
            checksum += ranked[i].second;
    }
    printf("%ld\n", checksum);
}
