/* A diamond of futures with a tail beside it.
 * edits: plan_route 75, read_map 50, read_traffic 100 */
#include "work.h"

#include <future>

COMPUTES(read_map)
BLOCKS(read_traffic)
COMPUTES(plan_route)
COMPUTES(draw_tiles)
COMPUTES(compose)

int main()
{
    auto map = std::async(std::launch::async, [] { read_map(130e3); }).share();
    auto traffic = std::async(std::launch::async, [] { read_traffic(100e3); });
    auto route = std::async(std::launch::async, [&] {
        traffic.get();
        map.get();
        plan_route(200e3);
    });
    auto tiles = std::async(std::launch::async, [&] {
        map.get();
        draw_tiles(120e3);
    });
    route.get();
    tiles.get();
    compose(60e3);
}
