// One thread renders the top of a picture and one the bottom, where nearly all the detail is.
#include "../common.h"
#include <thread>
#include <vector>

constexpr int WIDTH = 800, HEIGHT = 600;

APART static long shade_row(int y)
{
    int rays = y < HEIGHT / 2 ? 30 : 700;
    long light = 0;
    for (int x = 0; x < WIDTH; x++)
        for (int ray = 0; ray < rays; ray++)
            light += scramble(uint64_t(y * WIDTH + x) * 1000 + ray) % 255; // cure: balance
    return light;
}

int main()
{
    std::vector<long> rows(HEIGHT);
    auto render = [&](int part) {
#ifdef FIXED
        for (int y = part; y < HEIGHT; y += 2)
#else
        for (int y = part * HEIGHT / 2; y < (part + 1) * HEIGHT / 2; y++) // cure: balance
#endif
            rows[y] = shade_row(y); // cure: balance
    };
    std::thread top(render, 0), bottom(render, 1);
    top.join();
    bottom.join();
    long total = 0;
    for (long row : rows)
        total += row;
    printf("%ld\n", total);
}
