#include "collect/probe/kernel_use.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "process/procfs.h"

#define INTERVAL (80 * MILLISECOND)
#define CALMEST 5u
/* A thread gets a row only if it makes a fault or a transfer this often. */
#define LONGEST_GAP (500 * MICROSECOND)

static bool read_counts(uint32_t pid, uint32_t tid, struct kernel_use *counts)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(pid, tid, &stat))
        return false;
    AUTO_FREE char *io = file_read_text("/proc/%u/task/%u/io", pid, tid);
    counts->faults = stat.own.minor_faults;
    counts->transfers = procfs_field_number(io, "syscr", 10) + procfs_field_number(io, "syscw", 10);
    counts->transferred_bytes =
        procfs_field_number(io, "rchar", 10) + procfs_field_number(io, "wchar", 10);
    return true;
}

static uint64_t rise(uint64_t from, uint64_t to)
{
    return to - LESSER(from, to);
}

void kernel_meter_read(struct kernel_meter *meter, struct store *store, thread_id thread,
                       uint64_t sample_ns, uint64_t now_ns)
{
    const struct thread *row = thread_at(store, thread);
    struct kernel_use counts = {.start_ns = now_ns, .thread = thread};
    meter->next_time = sample_ns + INTERVAL * (1 + LESSER(meter->calm, CALMEST));
    if (!read_counts(process_at(store, row->process)->pid, row->tid, &counts))
        return;
    struct map_entry *entry = map_insert(&meter->readings, thread);
    if (!entry->pointer) {
        struct kernel_use birth = {.start_ns = row->start_ns};
        entry->pointer = xmemdup(meter->sees_births ? &birth : &counts, sizeof counts);
    }
    struct kernel_use *before = entry->pointer;
    struct kernel_use use = {before->start_ns,
                             rise(before->start_ns, now_ns),
                             rise(before->faults, counts.faults),
                             rise(before->transfers, counts.transfers),
                             rise(before->transferred_bytes, counts.transferred_bytes),
                             thread};
    bool is_busy =
        use.length_ns && GREATER(use.faults, use.transfers) > use.length_ns / LONGEST_GAP;
    meter->calm = is_busy ? 0 : meter->calm + 1;
    if (is_busy)
        kernel_use_add(store, &use);
    *before = counts;
}

void kernel_meter_forget(struct kernel_meter *meter, thread_id thread)
{
    free(map_pointer(&meter->readings, thread));
    map_remove(&meter->readings, thread);
}

void kernel_meter_forget_rows(struct kernel_meter *meter, const struct live_rows *live)
{
    map_for_each (entry, &meter->readings)
        if (!live_rows_has(live, &thread_schema, (thread_id)entry->key))
            free(entry->pointer);
    live_rows_filter(live, &thread_schema, &meter->readings);
}

void kernel_meter_free(struct kernel_meter *meter)
{
    map_free_with_pointers(&meter->readings);
}
