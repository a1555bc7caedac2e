// A crawler searches a vector from its start to learn whether it has seen an address.
#include "../common.h"
#include <algorithm>
#include <deque>
#include <string>
#include <unordered_set>
#include <vector>

#ifdef FIXED
static std::unordered_set<std::string> seen;
#else
static std::vector<std::string> seen;                            // cure: change-container
#endif

APART bool is_new(const std::string &path)
{
#ifdef FIXED
    return seen.insert(path).second;
#else
    if (std::find(seen.begin(), seen.end(), path) != seen.end()) // cure: change-container
        return false;
    seen.push_back(path);
    return true;
#endif
}

int main()
{
    size_t fetched = 0;
    for (uint64_t site = 0; site < 12; site++) {
        seen.clear();
        std::deque<uint64_t> frontier{site};
        for (; !frontier.empty(); frontier.pop_front(), fetched++)
            for (uint64_t link = 0; link < 16; link++) {
                uint64_t page = scramble(frontier.front() * 16 + link) % 1500;
                if (is_new("/articles/" + std::to_string(page))) // cure: change-container
                    frontier.push_back(page);
            }
    }
    printf("%zu\n", fetched);
}
