/* The memory that a program shares with the recorder, through the real collector. An input is the
 * totals of one lock, the header of one block, and that block's records. */
#include "base/clock.h"
#include "base/cursor.h"
#include "base/text/lines.h"
#include "collect/agent/collector.h"
#include "collect/locks/client.h"
#include "collect/marks/client.h"
#include "collect/memory/client.h"
#include "fuzz.h"
#include "record/recorder.h"
#include "store/profile/profile.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
    PID = 5000000 /* above any real one */
};

static void must(struct error *error)
{
    if (error) {
        error_report(error, 0);
        abort();
    }
}

/* As the agent finds it. */
static struct agent_area *map_area(const struct recorder *recorder)
{
    vector_for_each (setting, &recorder->host.requests.environment) {
        if (!text_starts_with(*setting, AGENT_AREA_VARIABLE "="))
            continue;
        AUTO_CLOSE int descriptor = open(strchr(*setting, ':') + 1, O_RDWR | O_CLOEXEC);
        return mmap(NULL, sizeof(struct agent_area), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                    0);
    }
    abort();
}

static void fill(struct agent_area *area, struct cursor input)
{
    struct agent_lock *lock = area->locks;
    area->lock_count = cursor_u16(&input);
    area->block_count = cursor_u16(&input);
    lock->kind = cursor_u32(&input);
    lock->pid = cursor_u32(&input);
    lock->address = cursor_u64(&input);
    lock->waits = lock->wait_ns = lock->longest_ns = cursor_u64(&input);

    struct agent_block *block = area->blocks;
    block->state = cursor_u32(&input);
    block->pid = cursor_u32(&input);
    block->tid = cursor_u32(&input);
    block->used = cursor_u32(&input);
    size_t size = LESSER(cursor_left(&input), AGENT_BLOCK_SIZE);
    if (size)
        memcpy(area->data[0], input.at, size);
}

static void record_from(struct cursor input, struct store *store)
{
    struct live_heaps heaps = {0};
    const struct heap_options sampling = {.heaps = &heaps};
    const struct agent_client heap = agent_client_heap(&sampling);
    const struct agent_client *clients[] = {&agent_client_marks, &agent_client_locks, &heap, NULL};
    const struct collector_use collectors[] = {{&collector_agent, &(struct agent_options){clients}},
                                               {0}};
    const struct record_options options = {.command = (char *[]){"program", NULL},
                                           .collectors = collectors};
    struct replay_script script = {.start = clock_now()};
    vector_push(&script.events, event_new_named(EVENT_EXEC, PID, PID, script.start, "program"));
    AUTO(recorder_free) struct recorder recorder;
    must(recorder_open(&recorder, &options, store));
    struct agent_area *area = map_area(&recorder);
    fill(area, input);
    munmap(area, sizeof *area);
    must(recorder_start(&recorder, replay_source_open(&script, recorder.queue)));
    recorder.start = script.start;
    recorder_finish(&recorder, clock_now(), NULL);
    vector_free(&script.events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct store *store = store_new();
    record_from(cursor_over(data, size), store);
    /* Whatever the program wrote, the recording must be readable. */
    AUTO(profile_free) struct profile profile = {0};
    must(profile_adopt(&profile, store));
    return 0;
}
