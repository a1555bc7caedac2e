// Each point is turned by the same angle.
#include <cmath>
#include <cstdio>
#include <vector>

struct Point {
    double x, y;
};
__attribute__((noinline)) static Point rotate(Point p, double angle)
{
    return {p.x * std::cos(angle) - p.y * std::sin(angle),
            p.x * std::sin(angle) + p.y * std::cos(angle)}; // cure: hoist
}
int main()
{
    std::vector<Point> points(1000, {1, 2});
    for (int frame = 0; frame < 15000; frame++) {
        double angle = 1 + frame * 1e-3;
#ifdef FIXED
        double c = std::cos(angle), s = std::sin(angle);
        for (auto &p : points)
            p = {p.x * c - p.y * s, p.x * s + p.y * c};
#else
        for (auto &p : points)
            p = rotate(p, angle); // cure: hoist
#endif
    }
    std::printf("%f\n", points[3].x);
}
