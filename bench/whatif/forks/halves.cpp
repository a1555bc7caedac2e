/* Each of three rounds runs one half with std::async, and the other in the caller.
 * edits: filter_left 70, filter_right 50, stitch 100 */
#include "work.h"

#include <future>

COMPUTES(filter_left)
COMPUTES(filter_right)
COMPUTES(stitch)

int main()
{
    for (int round = 0; round < 3; round++) {
        auto left = std::async(std::launch::async, [=] { filter_left(60e3 + 40e3 * round); });
        filter_right(85e3);
        left.get();
        stitch(30e3);
    }
}
