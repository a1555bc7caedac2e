/* A switch of few cases, which compilers make a row of comparisons, on items in no order. */
#include "common.h"

struct unit {
    int kind;
    float x, y, speed;
};

APART void move(struct unit *units, size_t count)
{
    for (struct unit *unit = units; unit < units + count; unit++) {
        switch (unit->kind) { /* cure: group-by-kind */
        case 0:
            unit->x += unit->speed;
            break;
        case 1:
            unit->y -= 2 * unit->speed;
            break;
        case 2:
            unit->speed = unit->speed * 0.5f + 1;
            break;
        default:
            unit->x = unit->y + 3;
        }
    }
}

int main(void)
{
    static struct unit units[60000];
    size_t count = 0;
#ifdef FIXED
    for (int kind = 0; kind < 4; kind++)
        for (uint64_t i = 0; i < 60000; i++)
            if ((int)(scramble(i) % 4) == kind)
                units[count++] = (struct unit){kind, 0, 0, 1};
#else
    for (uint64_t i = 0; i < 60000; i++)
        units[count++] = (struct unit){(int)(scramble(i) % 4), 0, 0, 1};
#endif
    for (int round = 0; round < 1400; round++)
        move(units, hidden(count));
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += units[i].x + units[i].y;
    printf("%.0f\n", total);
}
