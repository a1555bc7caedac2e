/* A jump table over events of eight types, in no order. */
#include "common.h"

struct event {
    uint32_t type, value;
};

APART uint64_t handle(const struct event *events, size_t count)
{
    uint64_t a = 0, b = 0, c = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = events[i].value;
        switch (events[i].type) { /* cure: group-by-kind */
        case 0:
            a += value;
            break;
        case 1:
            b += value >> 3;
            break;
        case 2:
            c += value * 7;
            break;
        case 3:
            a += value & 255, b++;
            break;
        case 4:
            b += value ^ 99;
            break;
        case 5:
            c += value / 3;
            break;
        case 6:
            a += 5, c += value;
            break;
        default:
            b += value * value;
        }
    }
    return a + b + c;
}

int main(void)
{
    static struct event events[1 << 17];
    size_t count = 0;
#ifdef FIXED
    for (uint32_t type = 0; type < 8; type++)
        for (uint32_t i = 0; i < 1 << 17; i++)
            if (scramble(i) % 8 == type)
#else
    for (uint32_t i = 0; i < 1 << 17; i++)
#endif
                events[count++] = (struct event){(uint32_t)(scramble(i) % 8), i};
    uint64_t total = 0;
    for (int round = 0; round < 450; round++)
        total += handle(events, hidden(count));
    printf("%lu\n", total);
}
