#include "collect/agent/reader.h"

#include "base/clock.h"
#include "base/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DRAINS_BETWEEN_SWEEPS = 16,
    FEW_BLOCKS = 128, /* a program under a limit on its memory may have no more */
};

#define LONGEST_BATCH (100 * MICROSECOND)

/* The kernel keeps time by the cycle counter only where that is steady and the same on all CPUs. */
static bool cycles_keep_time(void)
{
    AUTO_FREE char *source =
        file_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    return source && strcmp(source, "tsc") == 0;
}

/* The tightest of a few tries, in case one is interrupted. */
static struct clock_pair read_clocks(bool uses_cycles)
{
    struct clock_pair best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int tries = 0; tries < 3; tries++) {
        uint64_t before = agent_marker_time(uses_cycles), ns = clock_now();
        uint64_t width = agent_marker_time(uses_cycles) - before;
        if (width <= narrowest) {
            narrowest = width;
            best = (struct clock_pair){uses_cycles ? before + width / 2 : ns, ns};
        }
    }
    return best;
}

static struct error *make_area(struct agent_reader *reader)
{
    const size_t size = sizeof *reader->area;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return error_new(
            "the limit on file size (ulimit -f) leaves no room for the agent's memory");
    int descriptor = reader->descriptor =
        memfd_create("dwell-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct stat status;
    /* Sealed, or the program could shrink it and make the recorder fault. */
    if (descriptor < 0 || ftruncate(descriptor, (off_t)size) != 0 ||
        fstat(descriptor, &status) != 0 ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return error_errno("cannot create the agent's shared memory");
    struct agent_area *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (area == MAP_FAILED)
        return error_errno("cannot map the agent's shared memory");
    reader->area = area;
    reader->description =
        xformat("%llu:/proc/%d/fd/%d", (unsigned long long)status.st_ino, getpid(), descriptor);
    return NULL;
}

struct error *agent_reader_open(struct agent_reader **result)
{
    struct agent_reader *reader = *result = xcalloc(1, sizeof *reader);
    reader->descriptor = -1;
    TRY(make_area(reader));
    reader->area->magic = AGENT_MAGIC;
    reader->area->heartbeat_ns = clock_now();
    reader->area->uses_cycles = reader->uses_cycles = cycles_keep_time();
    reader->first = reader->last = read_clocks(reader->uses_cycles);
    return NULL;
}

void agent_reader_close(struct agent_reader *reader)
{
    if (!reader)
        return;
    if (reader->area)
        munmap(reader->area, sizeof *reader->area);
    auto_close(&reader->descriptor);
    free(reader->description);
    free(reader);
}

bool agent_message_next(const struct agent_reader *reader, struct cursor *records,
                        struct agent_message *message)
{
    if (!cursor_left(records))
        return false;
    message->time = cursor_u64(records);
    size_t type = cursor_u16(records);
    size_t size = cursor_u16(records);
    message->depth = cursor_u16(records);
    message->after_gap = cursor_u16(records);
    struct cursor body = cursor_slice(records, size - sizeof(struct agent_record));

    const struct agent_record_kind *kind = message->kind =
        type < RECORD_TYPE_COUNT ? reader->kinds[type] : NULL;
    if (!kind) {
        cursor_fail(records);
        return false;
    }
    message->fields = cursor_bytes(&body, kind->fields_size);
    message->name = kind->tail == TAIL_NAME ? cursor_text(&body) : NULL;
    message->tail = body;
    if (kind->tail == TAIL_STACK)
        cursor_bytes(&body, sizeof(struct agent_stack));
    if (body.failed || size % 8)
        cursor_fail(records);
    return !records->failed;
}

/* Never before the area was made. */
static uint64_t to_monotonic(const struct agent_reader *reader, uint64_t stamp, double ns_a_cycle)
{
    double since_last = (double)(int64_t)(stamp - reader->last.cycles) * ns_a_cycle;
    double earliest = -(double)(reader->last.ns - reader->first.ns);
    since_last = since_last < earliest ? earliest : since_last > 1e15 ? 1e15 : since_last;
    return reader->last.ns + (uint64_t)(int64_t)since_last;
}

struct record_batch {
    uint32_t pid, tid;
    uint64_t time;
    const uint8_t *start;
};

static void push_batch(struct agent_reader *reader, struct event_queue *queue,
                       struct record_batch *batch, const uint8_t *end)
{
    size_t size = (size_t)(end - batch->start);
    if (!size)
        return;
    struct event *event = event_new(EVENT_CUSTOM, batch->pid, batch->tid, batch->time, size);
    event->custom.owner = reader;
    event->custom.data = memcpy(event_extra(event), batch->start, size);
    event->custom.size = size;
    event_queue_push(queue, event);
    batch->start = end;
}

/* Converts a record's times in place. Returns its own. */
static uint64_t restamp(const struct agent_reader *reader, const struct agent_message *message,
                        uint64_t earliest, uint8_t *record)
{
    double rate = (double)(reader->last.ns - reader->first.ns) /
                  (double)GREATER(reader->last.cycles - reader->first.cycles, 1);
    uint64_t time = message->kind->has_marker_time ? to_monotonic(reader, message->time, rate)
                                                   : GREATER(message->time, reader->first.ns);
    time = GREATER(time, earliest);
    memcpy(record, &time, sizeof time);
    for (size_t i = 0; i < message->kind->time_fields; i++) {
        uint8_t *field = record + sizeof(struct agent_record) + i * sizeof time;
        uint64_t stamp;
        memcpy(&stamp, field, sizeof stamp);
        stamp = LESSER(to_monotonic(reader, stamp, rate), time);
        memcpy(field, &stamp, sizeof stamp);
    }
    return time;
}

/* Records from after the drain began are left for the next, or a thread's later block could
 * overtake the rest of its earlier one. Returns whether any was left. */
static bool drain_block(struct agent_reader *reader, struct event_queue *queue, size_t index,
                        size_t *bytes)
{
    const struct agent_block *block = &reader->area->blocks[index];
    struct agent_progress *progress = &reader->progress[index];
    uint32_t used = block->used;
    if (used <= progress->offset || used > AGENT_BLOCK_SIZE) {
        reader->damaged |= used != progress->offset;
        return false;
    }
    uint8_t copy[AGENT_BLOCK_SIZE];
    memcpy(copy, reader->area->data[index] + progress->offset, used - progress->offset);

    struct cursor records = cursor_over(copy, used - progress->offset);
    struct record_batch batch = {block->pid, block->tid, 0, copy};
    struct agent_message message;
    uint8_t *record = copy;
    for (; agent_message_next(reader, &records, &message); record = copy + (records.at - copy)) {
        uint64_t time = restamp(reader, &message, progress->time, record);
        if (time > reader->last.ns) {
            records.failed = time > clock_now() + SECOND;
            break;
        }
        progress->time = time;
        if (!message.kind->is_batched || time > batch.time + LONGEST_BATCH)
            push_batch(reader, queue, &batch, record);
        if (batch.start == record)
            batch.time = time;
        if (!message.kind->is_batched)
            push_batch(reader, queue, &batch, records.at);
    }
    push_batch(reader, queue, &batch, record);
    *bytes += (size_t)(record - copy);
    reader->damaged |= records.failed;
    progress->offset = records.failed ? used : progress->offset + (uint32_t)(record - copy);
    return progress->offset < used;
}

static bool has_ended(const struct agent_block *block)
{
    const int no_signal = 0;
    return syscall(SYS_tgkill, block->pid, block->tid, no_signal) != 0 && errno != EPERM;
}

size_t agent_reader_drain(struct agent_reader *reader, struct event_queue *queue)
{
    struct agent_area *area = reader->area;
    uint32_t count = area->block_count;
    count = LESSER(count, AGENT_BLOCKS);
    if (!count)
        return 0;
    size_t bytes = 0;
    uint32_t seals = area->seals;
    reader->last = read_clocks(reader->uses_cycles);
    /* A thread that ends leaves its block open, so that the agent needs no hook there. */
    bool sweeps = ++reader->drains % DRAINS_BETWEEN_SWEEPS == 0 || count <= FEW_BLOCKS ||
                  count > AGENT_BLOCKS / 2;
    for (size_t index = 0; index < count; index++) {
        struct agent_block *block = &area->blocks[index];
        uint32_t state = block->state;
        if (state == BLOCK_FREE || state == BLOCK_CLAIMED)
            continue;
        bool complete = state != BLOCK_OPEN || (sweeps && has_ended(block));
        if (drain_block(reader, queue, index, &bytes) || !complete)
            continue;
        reader->progress[index] = (struct agent_progress){0};
        block->state = BLOCK_FREE;
        area->frees++;
    }
    area->seals_read = seals;
    return bytes;
}
