// Simulates a queue of callers. Slow: each is taken from the front of a vector, shifting the rest.
#include "../common.h"
#include <deque>
#include <vector>

constexpr int MINUTES = 250000, BACKLOG = 8000;

struct Caller {
    long arrived;
    int topic, language;
};

#ifdef FIXED
using Queue = std::deque<Caller>;
#else
using Queue = std::vector<Caller>;
#endif

APART Caller answer(Queue &queue)
{
    Caller first = queue.front();
    queue.erase(queue.begin()); // cure: change-container
    return first;
}

int main()
{
    Queue queue(BACKLOG, Caller{0, 0, 0});
    long waited = 0;
    for (long now = 0; now < MINUTES; now++) {
        for (int n = scramble(now) % 3; n > 0; n--)
            queue.push_back({now, int(now % 7), n});
        if (!queue.empty())
            waited += now - answer(queue).arrived;
    }
    printf("mean wait %ld\n", waited / MINUTES);
}
