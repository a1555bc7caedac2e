// One of two steps runs in a single thread.
#include <cstdio>
#include <thread>
#include <vector>

static void mix(std::vector<unsigned long> &v, std::size_t from, std::size_t to, int rounds)
{
    for (std::size_t i = from; i < to; i++)
        for (int k = 0; k < rounds; k++)
            v[i] = (v[i] ^ v[i] >> 9) * 0x9e3779b97f4a7c15 + k; // cure: parallelise
}
static void in_halves(std::vector<unsigned long> &v, int rounds)
{
    std::thread a([&] { mix(v, 0, v.size() / 2, rounds); }),
        b([&] { mix(v, v.size() / 2, v.size(), rounds); });
    a.join();
    b.join();
}
int main()
{
    std::vector<unsigned long> v(100000, 1);
#ifdef FIXED
    in_halves(v, 2000);
#else
    mix(v, 0, v.size(), 2000); // cure: parallelise
#endif
    in_halves(v, 600);
    std::printf("%lu\n", v[3]);
}
