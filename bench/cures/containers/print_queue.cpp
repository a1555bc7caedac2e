// Jobs are taken from the front of a vector, which moves all those behind.
#include "../common.h"
#include <deque>
#include <string>
#include <vector>

struct Job {
    std::string owner;
    int pages;
};

#ifdef FIXED
using Queue = std::deque<Job>;
#else
using Queue = std::vector<Job>; // cure: change-container
#endif

APART static uint64_t render(const Job &job)
{
    uint64_t ink = job.owner.size();
    for (int band = 0; band < job.pages * 30; band++)
        ink = scramble(ink + band);
    return ink % 1000;
}

int main()
{
    Queue waiting;
    uint64_t ink = 0;
    for (int turn = 0; turn < 230000; turn++) {
        waiting.push_back({"desk " + std::to_string(turn % 50), turn % 20 + 1});
        if (waiting.size() > 400) {
            ink += render(waiting.front());
            waiting.erase(waiting.begin()); // cure: change-container
        }
    }
    printf("%lu\n", ink);
}
