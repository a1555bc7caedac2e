// A string stream is made to turn each number into a key.
#include "../common.h"
#include <sstream>
#include <string>
#include <unordered_map>

APART static std::string key_of(unsigned tile)
{
#ifdef FIXED
    return "tile/" + std::to_string(tile);
#else
    std::ostringstream key; // cure: cheaper-call, hoist
    key << "tile/" << tile; // cure: cheaper-call
    return key.str();       // cure: cheaper-call
#endif
}

int main()
{
    std::unordered_map<std::string, int> hits;
    long repeats = 0;
    for (int request = 0; request < 2200000; request++)
        repeats += hits[key_of(scramble(request) % 3000)]++;
    printf("%ld\n", repeats);
}
