// Two threads keep their statistics in neighbouring elements of one array.
#include "../common.h"
#include <atomic>
#include <thread>

#ifdef FIXED
struct alignas(128) Statistics {
#else
struct Statistics { // cure: pad-shared
#endif
    std::atomic<uint64_t> packets{0}, bytes{0};
};

alignas(128) static Statistics statistics[2];

static void forward(int port)
{
    Statistics &mine = statistics[port];
    for (uint64_t packet = 0; packet < 16000000; packet++) {
        uint64_t length = 64 + scramble(packet * 2 + port) % 1400;
        mine.packets++;       // cure: pad-shared
        mine.bytes += length; // cure: pad-shared
    }
}

int main()
{
    std::thread first(forward, 0), second(forward, 1);
    first.join();
    second.join();
    printf("%lu\n", statistics[0].bytes + statistics[1].bytes + statistics[0].packets);
}
