// The keys of map tiles are put together with a string stream.
#include "../common.h"
#include <cmath>
#include <sstream>
#include <string>

APART std::string key_of(int zoom, int x, int y)
{
#ifdef FIXED
    return std::to_string(zoom) + '/' + std::to_string(x) + '/' + std::to_string(y);
#else
    std::ostringstream key;              // cure: cheaper-call, hoist
    key << zoom << '/' << x << '/' << y; // cure: cheaper-call
    return key.str();                    // cure: cheaper-call
#endif
} // cure: cheaper-call

int main()
{
    size_t shards[16] = {};
    for (int request = 0; request < 1100000; request++) {
        uint64_t place = scramble(request);
        double longitude = (place & 0xffff) / 65536.0;
        double latitude = (place >> 16 & 0xffff) / 32768.0 - 1;
        int zoom = 10 + request % 5;
        int x = longitude * (1 << zoom);
        int y = (1 - std::asinh(std::tan(latitude)) / M_PI) / 2 * (1 << zoom);
        std::string key = key_of(zoom, x, y); // cure: cheaper-call
        shards[std::hash<std::string>{}(key) % 16]++;
    }
    printf("%zu\n", shards[hidden(3)]);
}
