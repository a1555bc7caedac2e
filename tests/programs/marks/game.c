/* A hundred frames, of which every twenty-fifth also collects garbage and waits for the disk's
 * stand-in, a sleep. Truth: microseconds in all frames, and in those two functions. */
#include "workloads/truth.h"

#include <dwell.h>
#include <unistd.h>

REAL void simulate(void)
{
    BURN_CPU(1 * MS);
}

REAL void draw(void)
{
    BURN_CPU(2 * MS);
}

REAL void collect_garbage(void)
{
    BURN_CPU(40 * MS);
}

REAL void load_level(void)
{
    if (usleep(160000) != 0)
        abort();
}

static uint64_t task(const char *name, void (*work)(void))
{
    uint64_t start = wall_ns();
    dwell_task_begin(name);
    work();
    dwell_task_end();
    return wall_ns() - start;
}

int main(void)
{
    uint64_t frames = 0, collecting = 0, loading = 0;
    for (int number = 1; number <= 100; number++) {
        uint64_t start = wall_ns();
        dwell_frame_begin("tick");
        dwell_task_begin("update");
        task("simulate", simulate);
        if (number % 25 == 0) {
            collecting += task("collect", collect_garbage);
            loading += task("load", load_level);
        }
        dwell_task_end();
        task("draw", draw);
        dwell_counter("monsters", number);
        dwell_frame_end("tick");
        frames += wall_ns() - start;
    }
    truth("frames", frames / 1e3);
    truth("collect_garbage", collecting / 1e3);
    truth("load_level", loading / 1e3);
    return 0;
}
