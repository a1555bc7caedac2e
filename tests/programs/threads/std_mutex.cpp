/* Two functions take turns to hold a std::mutex that a third wants, one three times as long as the
 * other. Truth: the microseconds of waiting that each caused. */
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

using namespace std::chrono;

namespace shop
{

std::mutex ledger;
std::atomic<int> stage;

static void await_stage(int wanted)
{
    while (stage != wanted)
        std::this_thread::sleep_for(microseconds(200));
}

static void linger(int length_ms)
{
    stage = 1;
    await_stage(2);
    std::this_thread::sleep_for(milliseconds(length_ms));
}

__attribute__((noinline)) void audit()
{
    {
        std::lock_guard<std::mutex> held(ledger);
        linger(30);
    }
    await_stage(0);
}

__attribute__((noinline)) void restock()
{
    {
        std::unique_lock<std::mutex> held(ledger);
        linger(10);
    }
    await_stage(0);
}

__attribute__((noinline)) double sell(void (*holder)())
{
    std::thread other(holder);
    await_stage(1);
    auto start = steady_clock::now();
    stage = 2;
    ledger.lock();
    duration<double, std::micro> waited = steady_clock::now() - start;
    ledger.unlock();
    stage = 0;
    other.join();
    return waited.count();
}

} // namespace shop

int main()
{
    double audit = 0, restock = 0;
    for (int round = 0; round < 5; round++) {
        audit += shop::sell(shop::audit);
        restock += shop::sell(shop::restock);
    }
    std::printf("truth audit %f\ntruth restock %f\n", audit, restock);
}
