// Two threads compute under the lock that only their result needs.
#include <cstdio>
#include <mutex>
#include <thread>

static std::mutex results;
static unsigned long combined;

__attribute__((noinline)) static unsigned long digest(unsigned long seed)
{
    for (int i = 0; i < 400000; i++)
        seed = seed * 6364136223846793005UL + (seed >> 29);
    return seed;
}

static void work(unsigned long first)
{
    for (unsigned long job = first; job < first + 500; job++) {
#ifdef FIXED
        unsigned long value = digest(job);
        std::lock_guard<std::mutex> guard(results);
#else
        std::lock_guard<std::mutex> guard(results); // cure: shorten-lock
        unsigned long value = digest(job);          // cure: shorten-lock
#endif
        combined ^= value;
    }
}

int main()
{
    std::thread other(work, 1);
    work(1001);
    other.join();
    std::printf("%lu\n", combined);
}
