/* Takes up all blocks of the shared memory for a moment, as a flood of marks would, so that the end
 * of one task and frame is lost, and the begin of the next. */
#include "collect/agent/area.h"

#include <dwell.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int has_lost_any(const struct agent_area *area)
{
    for (int type = 0; type < RECORD_TYPE_COUNT; type++)
        if (area->lost_records[type])
            return 1;
    return 0;
}

static void claim_from(struct agent_area *area, int first)
{
    for (int i = first; i < AGENT_BLOCKS; i++)
        while (area->blocks[i].state != BLOCK_CLAIMED)
            if (!atomic_compare_exchange_strong(&area->blocks[i].state, &(uint32_t){BLOCK_FREE},
                                                BLOCK_CLAIMED))
                usleep(1000);
}

int main(void)
{
    int descriptor = open(strchr(getenv(AGENT_AREA_VARIABLE), ':') + 1, O_RDWR);
    struct agent_area *area =
        mmap(NULL, sizeof *area, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    dwell_frame_begin("torn");
    dwell_task_begin("torn");
    claim_from(area, 1);
    while (!has_lost_any(area))
        dwell_counter("filler", 0);
    claim_from(area, 0);

    dwell_task_end();
    dwell_frame_end("torn");
    dwell_frame_begin("torn");
    dwell_task_begin("torn");

    for (int i = 0; i < AGENT_BLOCKS; i++)
        area->blocks[i].state = BLOCK_FREE;
    area->frees++;
    dwell_task_end();
    dwell_frame_end("torn");
    dwell_task_begin("after");
    dwell_task_end();
    return 0;
}
