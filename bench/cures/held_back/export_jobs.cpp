// Runs export jobs in turn. Slow: it sleeps 10 ms between looks at a job that takes much less.
// flags: -pthread
#include "../common.h"
#include <atomic>
#include <chrono>
#include <thread>

using namespace std::chrono_literals;

constexpr int JOBS = 70, ROWS = 300000;

struct Job {
    std::atomic<bool> done{false};
    uint64_t checksum = 0;
};

void run(Job *job, uint64_t seed)
{
    for (int row = 0; row < ROWS; row++)
        seed = scramble(seed + row);
    job->checksum = seed;
    job->done = true;
}

int main()
{
    uint64_t checksum = 1;
    for (int i = 0; i < JOBS; i++) {
        Job job;
        std::thread worker(run, &job, checksum);
#ifndef FIXED
        while (!job.done)                      // cure: overlap-wait
            std::this_thread::sleep_for(10ms); // cure: overlap-wait
#endif
        worker.join();
        checksum = job.checksum;
    }
    printf("%016llx\n", (unsigned long long)checksum);
}
