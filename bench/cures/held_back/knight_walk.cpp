// The legal moves of each position are gathered in a new vector, which grows from nothing.
#include "../common.h"
#include <vector>

struct Square {
    int file, rank;
};

static void legal_moves(Square from, std::vector<Square> &moves)
{
    static const Square jumps[] = {{1, 2},   {2, 1},   {2, -1}, {1, -2},
                                   {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}};
    for (Square jump : jumps) {
        Square to{from.file + jump.file, from.rank + jump.rank};
        if (to.file >= 0 && to.file < 40 && to.rank >= 0 && to.rank < 40)
            moves.push_back(to); // cure: reuse-allocation
    }
}

int main()
{
    Square knight{0, 0};
    long corners = 0;
#ifdef FIXED
    std::vector<Square> moves;
#endif
    for (long turn = 0; turn < 6000000; turn++) {
#ifdef FIXED
        moves.clear();
#else
        std::vector<Square> moves; // cure: reuse-allocation
#endif
        legal_moves(knight, moves); // cure: reuse-allocation, hoist
        knight = moves[(scramble(turn) >> 32) * moves.size() >> 32];
        corners += moves.size() == 2;
    } // cure: reuse-allocation
    printf("%ld visits to a corner\n", corners);
}
