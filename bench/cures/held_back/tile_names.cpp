// The name of each map tile is formatted by a string stream of its own.
#include "../common.h"
#include <charconv>
#include <sstream>
#include <string>

static std::string tile_name(int zoom, int x, int y)
{
#ifdef FIXED
    char text[48], *end = text;
    for (int part : {zoom, x, y}) {
        end = std::to_chars(end, end + 12, part).ptr;
        *end++ = '/';
    }
    return std::string(text, end - 1);
#else
    std::ostringstream name;              // cure: cheaper-call, hoist
    name << zoom << '/' << x << '/' << y; // cure: cheaper-call
    return name.str();                    // cure: cheaper-call
#endif
} // cure: cheaper-call, hoist

int main()
{
    size_t per_server[4] = {};
    for (int x = 0; x < 1000; x++)
        for (int y = 0; y < 1500; y++) {
            unsigned hash = 0;
            for (char c : tile_name(11, x, y)) // cure: cheaper-call
                hash = hash * 31 + c;
            per_server[hash % 4]++;
        }
    for (size_t count : per_server)
        printf("%zu\n", count);
}
