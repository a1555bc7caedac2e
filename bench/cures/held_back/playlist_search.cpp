// A search copies every track of the library in order to look at it.
#include "../common.h"
#include <string>
#include <vector>

struct Track { // cure: avoid-copy
    std::string title, artist;
    int seconds;
};

static std::string text(uint64_t seed, size_t length)
{
    std::string result;
    while (result.size() < length)
        result += "etaoinshrdlu "[(seed = scramble(seed + 1)) % 13];
    return result;
}

APART int playing_time(const std::vector<Track> &library, const std::string &word)
{
    int seconds = 0;
#ifdef FIXED
    for (const auto &track : library) {
#else
    for (auto track : library) { // cure: avoid-copy
#endif
        if (track.title.find(word) != std::string::npos || track.artist == word)
            seconds += track.seconds;
    } // cure: avoid-copy
    return seconds;
}

int main()
{
    std::vector<Track> library;
    for (int i = 0; i < 5000; i++)
        library.push_back({text(i, 24 + i % 16), text(i / 10 + 9000, 26), 120 + i % 200});
    long total = 0;
    for (int query = 0; query < 1200; query++)
        total += playing_time(library, text(query + 20000, 4));
    printf("%ld\n", total);
}
