/* Truth: the mean nanoseconds of CPU time that one marker takes, page faults included. It rests
 * between batches, so that the recorder keeps up and no marker takes the cheaper way of being lost.
 */
#include "workloads/truth.h"

#include <dwell.h>
#include <unistd.h>

enum {
    BATCHES = 100,
    TASKS = 10000,
};

int main(void)
{
    uint64_t spent = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start = cpu_ns();
        for (int task = 0; task < TASKS; task++) {
            dwell_task_begin("request");
            __asm__ volatile("" ::: "memory");
            dwell_task_end();
            __asm__ volatile("" ::: "memory");
        }
        spent += cpu_ns() - start;
        usleep(10000);
    }
    truth("marker_ns", (double)spent / (2.0 * BATCHES * TASKS));
    truth("tasks", BATCHES * TASKS);
    return 0;
}
