// What is hard to show: recursion, operators, long names, deep tasks, a counter, a stall and a long
// wait.
#include "dwell.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <map>
#include <mutex>
#include <poll.h>
#include <string>
#include <thread>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile double sink;

#define SPIN(milliseconds)                                                                         \
    for (std::clock_t end = std::clock() + (milliseconds)*CLOCKS_PER_SEC / 1000;                   \
         std::clock() < end;)                                                                      \
        for (int i = 0; i < 50000; i++)                                                            \
    sink = sink + i

KEEP void leaf(int milliseconds)
{
    SPIN(milliseconds);
}

KEEP void descend(int depth)
{
    dwell_task_begin(("level " + std::to_string(depth)).c_str());
    if (depth)
        descend(depth - 1);
    else
        leaf(120);
    dwell_task_end();
}

struct Grid {
    KEEP int operator[](int milliseconds)
    {
        SPIN(milliseconds);
        return 0;
    }
};

namespace a_namespace_with_a_very_long_name::and_one_more_inside_of_it::and_a_third_for_good_measure
{
KEEP void north()
{
    leaf(40);
    sink = 1;
}

KEEP void south()
{
    leaf(40);
    sink = 2;
}
} // namespace
  // a_namespace_with_a_very_long_name::and_one_more_inside_of_it::and_a_third_for_good_measure

KEEP void tidy()
{
    std::map<int, std::string> names;
    for (int i = 0; i < 50; i++)
        names[i] = std::to_string(i);
    SPIN(40);
    sink = static_cast<double>(names.size());
}

KEEP void slow_turn()
{
    SPIN(80);
}

KEEP void event_loop()
{
    int ends[2];
    if (pipe(ends))
        return;
    pollfd input = {ends[0], POLLIN, 0};
    for (int turn = 0; turn < 20; turn++) {
        poll(&input, 1, 10);
        if (turn == 10)
            slow_turn();
    }
}

std::mutex gate;

KEEP void hold_gate()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    gate.unlock();
    sink = 3;
}

KEEP void pass_gate()
{
    std::lock_guard<std::mutex> guard(gate);
    sink = 4;
}

int main()
{
    using namespace a_namespace_with_a_very_long_name::and_one_more_inside_of_it;
    descend(5);
    Grid()[60];
    and_a_third_for_good_measure::north();
    and_a_third_for_good_measure::south();
    tidy();
    event_loop();
    for (int job = 0; job < 30; job++) {
        dwell_counter("queue length", job);
        dwell_task_begin(("job " + std::to_string(job)).c_str());
        dwell_task_end();
    }
    gate.lock();
    std::thread first(pass_gate), second(pass_gate);
    hold_gate();
    first.join();
    second.join();
}
