/* The marks of all members are cleared before each search, though a search touches only a few. */
#include "../common.h"

enum {
    MEMBERS = 100000,
    FRIENDS = 6
};

static int friends[MEMBERS][FRIENDS];
static int seen[MEMBERS];

static int circle_size(int member)
{
#ifdef FIXED
    int mark = member + 1;
#else
    int mark = 1;
    memset(seen, 0, sizeof seen); // cure: hoist, shrink-data, change-container
#endif
    int size = 0;
    seen[member] = mark;
    for (int i = 0; i < FRIENDS; i++) {
        const int *theirs = friends[friends[member][i]];
        for (int j = 0; j < FRIENDS; j++) {
            size += seen[theirs[j]] != mark;
            seen[theirs[j]] = mark;
        }
    }
    return size;
}

int main(void)
{
    for (int m = 0; m < MEMBERS; m++)
        for (int i = 0; i < FRIENDS; i++)
            friends[m][i] = (int)((m + 1 + scramble(m * FRIENDS + i) % 200) % MEMBERS);
    long total = 0;
    for (int m = 0; m < MEMBERS; m++)
        total += circle_size(m); // cure: hoist
    printf("%.3f on average\n", (double)total / MEMBERS);
    return 0;
}
