/* Divide and conquer: each level forks one part, does the other itself, and combines them.
 * edits: solve_leaf 50, combine 100 */
#include "work.h"

#include <thread>

COMPUTES(split)
COMPUTES(solve_leaf)
COMPUTES(combine)

static void solve(double size, int depth)
{
    if (!depth)
        return solve_leaf(380 * size);
    split(15 * size);
    std::thread part(solve, 0.35 * size, depth - 1);
    solve(0.65 * size, depth - 1);
    part.join();
    combine(55 * size);
}

int main()
{
    solve(1000, 3);
}
