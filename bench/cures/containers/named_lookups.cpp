// Prices are looked up by name in a tree.
#include <cstdio>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main()
{
#ifdef FIXED
    std::unordered_map<std::string, long> prices;
#else
    std::map<std::string, long> prices;
#endif
    std::vector<std::string> names;
    for (long i = 0; i < 5000; i++) {
        names.push_back("article-" + std::to_string(i * 7919));
        prices[names.back()] = i;
    }
    long total = 0;
    for (size_t i = 0; i < 2000000; i++)
        total +=
            prices.find(names[i * 2654435761u % names.size()])->second; // cure: change-container
    printf("%ld\n", total);
}
