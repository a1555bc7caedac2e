#include "process/events/perf_records.h"

#include "arch/perf_registers.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

enum {
    BRANCH_ENTRY_SIZE = 24
};

struct sample_id {
    uint32_t pid, tid, cpu;
    uint64_t time;
};

/* The parts of a sample that vary in size, still in the record. */
struct sample_parts {
    struct sample_id origin;
    uint64_t ip;
    struct cursor chain, readings, stack;
    struct sample_event sample;
};

static uint64_t word_if(struct cursor *record, uint64_t present)
{
    return present ? cursor_u64(record) : 0;
}

static struct cursor array_slice(struct cursor *record, uint64_t count, size_t item_size)
{
    return cursor_slice(record, count > UINT16_MAX ? UINT64_MAX : count * item_size);
}

static void read_ids(struct cursor *record, uint64_t type, struct sample_id *origin)
{
    uint64_t ids = word_if(record, type & PERF_SAMPLE_TID);
    origin->pid = (uint32_t)ids;
    origin->tid = (uint32_t)(ids >> 32);
    origin->time = word_if(record, type & PERF_SAMPLE_TIME);
}

static size_t reading_size(uint64_t format)
{
    return 8 * (size_t)(1 + !!(format & PERF_FORMAT_ID) + !!(format & READ_FORMAT_LOST));
}

static void skip_readings(struct cursor *record, uint64_t format, struct sample_parts *parts)
{
    const uint8_t *start = record->at;
    bool grouped = format & PERF_FORMAT_GROUP;
    uint64_t first = cursor_u64(record);
    word_if(record, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    word_if(record, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    if (grouped) {
        parts->readings = array_slice(record, first, reading_size(format));
    } else {
        cursor_bytes(record, reading_size(format) - 8);
        parts->readings = cursor_over(start, (size_t)(record->at - start));
    }
    parts->sample.reading_count = grouped ? (uint32_t)first : 1;
}

static void copy_readings(struct sample_parts *parts, uint64_t format,
                          struct counter_reading *readings)
{
    for (uint32_t i = 0; i < parts->sample.reading_count; i++) {
        readings[i].value = cursor_u64(&parts->readings);
        if (!(format & PERF_FORMAT_GROUP)) {
            word_if(&parts->readings, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
            word_if(&parts->readings, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
        }
        readings[i].id = word_if(&parts->readings, format & PERF_FORMAT_ID);
        word_if(&parts->readings, format & READ_FORMAT_LOST);
    }
}

static void read_sample(struct cursor *record, const struct perf_event_attr *attributes,
                        enum machine kernel, struct sample_parts *parts)
{
    uint64_t type = attributes->sample_type;
    struct sample_event *sample = &parts->sample;
    word_if(record, type & PERF_SAMPLE_IDENTIFIER);
    parts->ip = word_if(record, type & PERF_SAMPLE_IP);
    read_ids(record, type, &parts->origin);
    sample->data_address = word_if(record, type & PERF_SAMPLE_ADDR);
    word_if(record, type & PERF_SAMPLE_ID);
    word_if(record, type & PERF_SAMPLE_STREAM_ID);
    parts->origin.cpu = (uint32_t)word_if(record, type & PERF_SAMPLE_CPU);
    sample->weight = type & PERF_SAMPLE_PERIOD ? cursor_u64(record)
                     : attributes->freq        ? 0
                                               : attributes->sample_period;
    if (type & PERF_SAMPLE_READ)
        skip_readings(record, attributes->read_format, parts);
    parts->chain = array_slice(record, word_if(record, type & PERF_SAMPLE_CALLCHAIN), 8);
    if (type & PERF_SAMPLE_RAW)
        cursor_bytes(record, cursor_u32(record));
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_u64(record);
        word_if(record, attributes->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
        array_slice(record, count, BRANCH_ENTRY_SIZE);
    }
    if (type & PERF_SAMPLE_REGS_USER)
        perf_registers_read(record, kernel, attributes->sample_regs_user, &sample->state.registers);
    struct cursor room = cursor_slice(record, word_if(record, type & PERF_SAMPLE_STACK_USER));
    parts->stack = cursor_slice(&room, word_if(record, cursor_left(&room)));
    uint64_t latency = word_if(record, type & PERF_SAMPLE_WEIGHT_TYPE);
    sample->data_latency = type & PERF_SAMPLE_WEIGHT_STRUCT ? (uint32_t)latency : latency;
    sample->data_source = word_if(record, type & PERF_SAMPLE_DATA_SRC);
}

/* Copies the addresses that follow the context marker `wanted`. */
static uint32_t copy_chain(struct cursor chain, uint64_t context, uint64_t wanted,
                           uint64_t *addresses)
{
    uint32_t depth = 0;
    while (cursor_left(&chain)) {
        uint64_t entry = cursor_u64(&chain);
        if (entry >= (uint64_t)PERF_CONTEXT_MAX)
            context = entry;
        else if (context == wanted)
            addresses[depth++] = entry;
    }
    return depth;
}

static void split_chain(const struct sample_parts *parts, bool in_kernel,
                        struct thread_state *state, uint64_t *room)
{
    uint64_t context = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    state->kernel_chain = room;
    state->kernel_depth = copy_chain(parts->chain, context, PERF_CONTEXT_KERNEL, room);
    if (in_kernel && !state->kernel_depth)
        room[state->kernel_depth++] = parts->ip;
    room += state->kernel_depth;
    state->user_chain = room;
    state->user_depth = copy_chain(parts->chain, context, PERF_CONTEXT_USER, room);
    if (!in_kernel && !state->user_depth && !state->registers.known && parts->ip)
        room[state->user_depth++] = parts->ip;
}

static struct event *decode_sample(struct cursor *record, uint16_t misc,
                                   const struct perf_event_attr *attributes, enum machine kernel)
{
    struct sample_parts parts = {0};
    read_sample(record, attributes, kernel, &parts);
    if (record->failed)
        return NULL;
    size_t readings_size = parts.sample.reading_count * sizeof(struct counter_reading);
    size_t chain_size = cursor_left(&parts.chain) + sizeof parts.ip;
    size_t stack_size = parts.sample.state.registers.known ? cursor_left(&parts.stack) : 0;
    struct event *event = event_new(EVENT_SAMPLE, parts.origin.pid, parts.origin.tid,
                                    parts.origin.time, readings_size + chain_size + stack_size);
    event->cpu = parts.origin.cpu;
    event->sample = parts.sample;
    struct counter_reading *readings = event_extra(event);
    copy_readings(&parts, attributes->read_format, readings);
    event->sample.readings = readings;

    struct thread_state *state = &event->sample.state;
    uint64_t *chain = (uint64_t *)(readings + parts.sample.reading_count);
    if (stack_size)
        state->stacks[0] =
            (struct memory_copy){registers_sp(&state->registers), stack_size,
                                 memcpy((char *)chain + chain_size, parts.stack.at, stack_size)};
    split_chain(&parts, (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL, state,
                chain);
    return event;
}

/* Cuts the identification from the end of a record that is no sample. */
static struct sample_id read_trailer(struct cursor *record,
                                     const struct perf_event_attr *attributes)
{
    uint64_t type = !attributes->sample_id_all
                        ? 0
                        : attributes->sample_type &
                              (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                               PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    struct cursor trailer = *record;
    *record =
        cursor_slice(&trailer, cursor_left(&trailer) - 8 * (size_t)__builtin_popcountll(type));
    struct sample_id origin;
    read_ids(&trailer, type, &origin);
    word_if(&trailer, type & PERF_SAMPLE_ID);
    word_if(&trailer, type & PERF_SAMPLE_STREAM_ID);
    origin.cpu = (uint32_t)word_if(&trailer, type & PERF_SAMPLE_CPU);
    return origin;
}

static void read_file_identity(struct cursor *record, uint16_t misc, struct map_event *map)
{
    struct cursor identity = cursor_slice(record, 24);
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        size_t size = cursor_u32(&identity) & 0xff;
        const uint8_t *bytes = cursor_bytes(&identity, size);
        if (bytes && size <= sizeof map->build_id)
            memcpy(map->build_id, bytes, map->build_id_size = (uint8_t)size);
    } else {
        uint32_t major_number = cursor_u32(&identity), minor_number = cursor_u32(&identity);
        map->device = makedev(major_number, minor_number);
        map->inode = cursor_u64(&identity);
    }
}

static struct event *decode_map(struct cursor *record, uint32_t type, uint16_t misc, uint64_t time)
{
    uint32_t pid = cursor_u32(record), tid = cursor_u32(record);
    struct map_event map = {.start = cursor_u64(record)};
    map.end = map.start + cursor_u64(record);
    map.offset = cursor_u64(record);
    bool executable = !(misc & PERF_RECORD_MISC_MMAP_DATA);
    if (type == PERF_RECORD_MMAP2) {
        read_file_identity(record, misc, &map);
        cursor_u64(record);
    }
    map.path = cursor_text(record);
    if (!strcmp(map.path, "//anon"))
        map.path = "";
    if (!executable || map.end <= map.start)
        return NULL;
    struct event *event = event_new_map(pid, time, &map);
    event->tid = tid;
    return event;
}

static struct event *decode_task(struct cursor *record, enum event_type type, uint64_t time)
{
    uint32_t pid = cursor_u32(record), parent_pid = cursor_u32(record);
    uint32_t tid = cursor_u32(record), parent_tid = cursor_u32(record);
    struct event *event = event_new(type, pid, tid, time, 0);
    event->fork.parent_pid = parent_pid;
    event->fork.parent_tid = parent_tid;
    return event;
}

static struct event *decode_other(struct cursor *record, uint32_t type, uint16_t misc,
                                  const struct sample_id *origin)
{
    struct event *event = NULL;
    switch (type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return decode_map(record, type, misc, origin->time);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return decode_task(record, type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT,
                           origin->time);
    case PERF_RECORD_COMM: {
        uint32_t pid = cursor_u32(record), tid = cursor_u32(record);
        return event_new_named(misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_NAME, pid,
                               tid, origin->time, cursor_text(record));
    }
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        event = event_new(EVENT_SWITCH, origin->pid, origin->tid, origin->time, 0);
        event->switched.out = misc & PERF_RECORD_MISC_SWITCH_OUT;
        event->switched.preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        return event;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        word_if(record, type == PERF_RECORD_LOST);
        event = event_new(EVENT_LOST, origin->pid, origin->tid, origin->time, 0);
        event->lost.samples = cursor_u64(record);
        return event;
    case PERF_RECORD_THROTTLE:
        return event_new_named(
            EVENT_WARNING, origin->pid, origin->tid, origin->time,
            "The kernel throttled sampling, so some time has no samples. Lower the rate with -F.");
    default:
        return NULL;
    }
}

struct event *perf_record_decode(struct cursor *record, const struct perf_event_attr *attributes,
                                 enum machine kernel)
{
    uint32_t type = cursor_u32(record);
    uint16_t misc = cursor_u16(record);
    cursor_bytes(record, 2);
    if (type == PERF_RECORD_SAMPLE)
        return decode_sample(record, misc, attributes, kernel);
    struct sample_id origin = read_trailer(record, attributes);
    AUTO_FREE struct event *event = decode_other(record, type, misc, &origin);
    if (!event || record->failed)
        return NULL;
    event->cpu = origin.cpu;
    return TAKE(event);
}
