/* Clipping a point cloud branches on heights that fall on either side of the limit at random. */
#include "../common.h"

enum {
    POINTS = 60000
};
struct point {
    float x, y, z;
};
static struct point cloud[POINTS], kept[POINTS + 1];

APART static void scan(uint64_t sweep)
{
    for (size_t i = 0; i < POINTS; i++) {
        uint64_t echo = scramble(sweep * POINTS + i);
        cloud[i] = (struct point){echo & 1023, echo >> 10 & 1023, echo >> 20 & 1023};
    }
}

APART static size_t clip(float ground)
{
    size_t count = 0;
    for (size_t i = 0; i < POINTS; i++) { // cure: remove-branch
#ifdef FIXED
        kept[count] = cloud[i];
        count += cloud[i].z > ground;
#else
        if (cloud[i].z > ground)      // cure: remove-branch
            kept[count++] = cloud[i]; // cure: remove-branch
#endif
    }
    return count;
}

int main(void)
{
    double total = 0;
    for (int sweep = 0; sweep < 1100; sweep++) {
        scan(sweep);
        struct point middle = kept[clip(480 + sweep % 64) / 2];
        total += middle.x + middle.y + middle.z;
    }
    printf("%f\n", total);
}
