/* Code that takes more than a sample's registers to explain. Usage: followed CASE. */
#include <stdint.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noipa))

static volatile long sink;
static uint64_t state = 1;

static uint32_t draw(void)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(state >> 33);
}

/* Every value that its branches test lives in a vector register, from the arguments on. */
APART static long escape_times(double left, double top, double step)
{
    long total = 0;
    for (double b = top; b < -top; b += step)
        for (double a = left; a < 1; a += step) {
            double x = 0, y = 0;
            for (int n = 0; n < 200 && x * x + y * y < 4; n++, total++) {
                double next = x * x - y * y + a;
                y = 2 * x * y + b;
                x = next;
            }
        }
    return total;
}

APART static long add_one(long sum)
{
    return sum + 1;
}
APART static long add_two(long sum)
{
    return sum + 2;
}
APART static long add_nine(long sum)
{
    return sum + 9;
}

static long (*adders[1 << 17])(long);

APART static long dispatch(void)
{
    long sum = 0;
    for (size_t i = 0; i < sizeof adders / sizeof *adders; i++)
        sum = adders[i](sum); /* the call */
    return sum;
}

static uint8_t pixels[1 << 18];
static uint32_t counts[256];
static float weights[4096];

APART static long count_shades(void)
{
    for (size_t i = 0; i < sizeof pixels; i++)
        counts[pixels[i]]++;
    return counts[0];
}

APART static long sum_squares(size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += sum * weights[i] + weights[i] * weights[i];
    return (long)sum;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof adders / sizeof *adders; i++)
        adders[i] = (long (*[])(long)){add_one, add_two, add_nine}[draw() % 3];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i >> 12);
    weights[0] = (float)argc;
    while (argc > 1 && clock() < CLOCKS_PER_SEC)
        for (int round = 0; round < 10; round++)
            sink = !strcmp(argv[1], "dispatch")       ? dispatch()
                   : !strcmp(argv[1], "count_shades") ? count_shades()
                   : !strcmp(argv[1], "sum_squares")  ? sum_squares(4090 + (size_t)argc)
                                                      : escape_times(-2, -1.2, 0.01);
}
