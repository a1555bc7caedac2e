// Requests that take a while are made one after another.
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

static int fetch(int id)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(10)); // cure: overlap-wait
    return id;
}
int main()
{
    std::vector<int> results(32);
#ifdef FIXED
    std::vector<std::thread> threads;
    for (int id = 0; id < 32; id++)
        threads.emplace_back([&, id] { results[id] = fetch(id); });
    for (auto &thread : threads)
        thread.join();
#else
    for (int id = 0; id < 32; id++)
        results[id] = fetch(id);
#endif
    std::printf("%d\n", results[5]);
}
