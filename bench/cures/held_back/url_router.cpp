// A router compiles the pattern of each route again for every request.
#include "../common.h"
#include <regex>
#include <string>
#include <vector>

class Router
{
  public:
    void add(const std::string &pattern)
    {
        routes_.emplace_back(pattern);
    }

    size_t match(const std::string &path) const
    {
        for (size_t i = 0; i < routes_.size(); i++) {
#ifdef FIXED
            const std::regex &route = routes_[i];
#else
            const std::regex route(routes_[i]); // cure: hoist, cheaper-call
#endif
            if (std::regex_match(path, route)) // cure: cheaper-call
                return i;
        } // cure: hoist
        return routes_.size();
    }

  private:
#ifdef FIXED
    std::vector<std::regex> routes_;
#else
    std::vector<std::string> routes_;
#endif
};

int main()
{
    Router router;
    router.add("/users/(..?)(/profile|/settings|/avatar)?");
    router.add("/orders/(..?)(/items|/invoice|/status)?");
    router.add("/static/(.+)\\.(css|js|png|svg)");
    const char *prefixes[] = {"/users/", "/orders/", "/static/", "/admin/"};
    size_t hits[4] = {};
    for (int i = 0; i < 100000; i++) {
        std::string path = prefixes[scramble(i) % 4] + std::to_string(i % 100);
        hits[router.match(path)]++; // cure: hoist, cheaper-call
    }
    printf("%zu %zu %zu %zu\n", hits[0], hits[1], hits[2], hits[3]);
}
