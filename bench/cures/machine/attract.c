/* Divides three times by one distance. */
#include "common.h"

#include <math.h>

struct body {
    double x, y, z, mass;
};

APART double pull(const struct body *bodies, size_t count, const struct body *on)
{
    double fx = 0, fy = 0, fz = 0;
    for (size_t i = 0; i < count; i++) {
        double dx = bodies[i].x - on->x, dy = bodies[i].y - on->y, dz = bodies[i].z - on->z;
        double square = dx * dx + dy * dy + dz * dz + 0.01, cube = square * sqrt(square);
#ifdef FIXED
        double force = bodies[i].mass / cube;
        fx += dx * force, fy += dy * force, fz += dz * force;
#else
        fx += bodies[i].mass * dx / cube; /* cure: avoid-division */
        fy += bodies[i].mass * dy / cube; /* cure: avoid-division */
        fz += bodies[i].mass * dz / cube; /* cure: avoid-division */
#endif
    }
    return fx + fy + fz;
}

int main(void)
{
    static struct body bodies[1000];
    for (size_t i = 0; i < 1000; i++)
        bodies[i] = (struct body){scramble(i) % 99, scramble(i) % 77, scramble(i) % 55, 1};
    double total = 0;
    for (size_t i = 0; i < 70000; i++)
        total += fabs(pull(bodies, hidden(1000), &bodies[i % 1000]));
    printf("%.0f\n", total);
}
