// Exceptions pass through counted functions. Truth: calls by "caller>callee".
#include <cstdio>
#include <stdexcept>

static volatile long cleaned;

struct Guard {
    __attribute__((noinline)) ~Guard()
    {
        cleaned = cleaned + 1;
    }
};

extern "C" __attribute__((noinline)) void thrower(long n)
{
    if (n % 2)
        throw std::runtime_error("odd");
}

extern "C" __attribute__((noinline)) void guarded(long n)
{
    Guard guard;
    thrower(n);
}

static inline __attribute__((always_inline)) void folded_in(long n)
{
    cleaned = cleaned + n / 1000;
}

int main()
{
    long caught = 0;
    for (volatile long i = 0; i < 200; i = i + 1) {
        try {
            folded_in(i);
            guarded(i);
        } catch (const std::exception &) {
            caught++;
        }
    }
    std::printf("truth guarded>thrower 200\ntruth main>guarded 200\ncaught %ld\n", caught);
}
