// A thread is started for each small job.
#include <cstdio>
#include <thread>

int main()
{
    volatile long total = 0;
    auto job = [&] {
        for (int i = 0; i < 2000; i++)
            total = total + i;
    };
    for (int i = 0; i < 8000; i++)
#ifdef FIXED
        job();
#else
        std::thread(job).join(); // cure: hoist, batch-calls
#endif
    printf("%ld\n", total);
}
