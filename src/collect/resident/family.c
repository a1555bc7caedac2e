#include "collect/resident/family.h"

#include "base/clock.h"
#include "process/procfs.h"

#include <unistd.h>

#define CGROUP_PERIOD SECOND

enum {
    MOST_GENERATIONS = 16,
    MOST_SEARCHED = 16,
    LEAST_VICTIM = 2 << 20, /* so that a flood of small processes costs little */
};

void family_free(struct process_family *family)
{
    vector_free(&family->members);
    map_free(&family->pids);
    memory_cgroups_free(&family->cgroups);
}

static int by_age(const void *first, const void *second)
{
    const struct watched_process *a = first, *b = second;
    return a->now.start_ticks != b->now.start_ticks
               ? COMPARE(a->now.start_ticks, b->now.start_ticks)
               : COMPARE(a->now.pid, b->now.pid);
}

void family_add(struct process_family *family, uint32_t pid)
{
    if (map_find(&family->pids, pid))
        return;
    map_insert(&family->pids, pid);
    vector_push(&family->members, (struct watched_process){.now.pid = pid});
}

void family_add_descendant(struct process_family *family, uint32_t pid)
{
    long ancestor = pid;
    for (int i = 0; i < MOST_GENERATIONS && ancestor > 1; i++) {
        if (map_find(&family->pids, (uint64_t)ancestor)) {
            family_add(family, pid);
            return;
        }
        ancestor = procfs_status_number((uint32_t)ancestor, "PPid");
    }
}

void family_add_children(struct process_family *family)
{
    for (size_t i = 0; i < LESSER(family->members.count, MOST_SEARCHED); i++) {
        AUTO(vector_free) struct ids children = {0};
        if (family->members.items[i].now.threads <= MOST_SEARCHED)
            procfs_children(family->members.items[i].now.pid, &children);
        vector_for_each (child, &children)
            family_add(family, *child);
    }
}

/* A program may move itself to another cgroup, so that is looked up again as it grows. */
static void follow_cgroup(struct process_family *family, struct watched_process *member,
                          uint64_t now)
{
    uint64_t bytes = resident_reading_bytes(&member->now);
    if (bytes >= LEAST_VICTIM && bytes / 2 > member->cgroup_found_at_bytes) {
        struct memory_cgroup *cgroup = memory_cgroup_of(&family->cgroups, member->now.pid);
        if (cgroup) {
            memory_cgroup_release(&family->cgroups, member->cgroup);
            member->cgroup = cgroup;
        }
        member->cgroup_found_at_bytes = bytes;
    }
    if (member->cgroup && now > member->cgroup->read_at + CGROUP_PERIOD)
        memory_cgroup_refresh(member->cgroup, now);
}

/* Returns whether it still lives. */
static bool read_member(struct process_family *family, struct watched_process *member,
                        struct resident_news_list *news)
{
    struct resident_reading before = member->now;
    member->now = resident_reading_take(before.pid, family->wants_faults);
    if (before.start_ticks && member->now.start_ticks != before.start_ticks)
        member->now = (struct resident_reading){before.pid, .is_gone = true};
    if (member->now.is_gone) {
        bool follows_kill =
            member->cgroup && memory_cgroup_has_just_killed(member->cgroup, clock_now());
        vector_push(news, (struct resident_news){member->now, .follows_oom_kill = follows_kill});
        memory_cgroup_release(&family->cgroups, member->cgroup);
        return false;
    }
    if (!before.start_ticks)
        member->inherited = member->now.anonymous;
    member->is_scanned &= member->now.family == before.family;
    follow_cgroup(family, member, clock_now());
    return true;
}

/* Between scans: processes share their files and shared memory as far as their sizes allow, and a
 * fork keeps sharing what it inherited. */
static void estimate_sharing(struct process_family *family)
{
    AUTO(map_free) struct map oldest_of_family = {0};
    uint64_t file = 0, shared = 0;
    vector_for_each (member, &family->members) {
        struct resident_reading *now = &member->now;
        const struct watched_process *parent = map_pointer(&family->pids, now->parent);
        member->is_skipped = (now->is_forked && now->pid == family->launched) ||
                             (parent && resident_reading_borrows(now, &parent->now));
        if (member->is_skipped)
            continue;
        struct map_entry *kin = map_insert(&oldest_of_family, now->family);
        const struct resident_reading *oldest = kin->pointer;
        kin->pointer = oldest ? kin->pointer : now;
        now->repeated = member->overlap = LESSER(now->file, file) + LESSER(now->shared, shared);
        if (oldest && now->is_forked)
            now->repeated += LESSER(LESSER(member->inherited, now->anonymous), oldest->anonymous);
        uint64_t since = member->overlap - LESSER(member->overlap, member->scanned_overlap);
        if (member->is_scanned)
            now->repeated = LESSER(member->scanned.repeated + since, resident_reading_bytes(now));
        file = GREATER(file, now->file);
        shared = GREATER(shared, now->shared);
    }
}

void family_read(struct process_family *family, struct resident_news_list *news)
{
    size_t kept = 0;
    bool has_new = false, has_lost_older = false;
    vector_for_each (member, &family->members) {
        has_new |= !member->now.start_ticks;
        member->is_scanned &= !has_lost_older;
        if (read_member(family, member, news)) {
            family->members.items[kept++] = *member;
        } else {
            has_lost_older |= member->is_scanned;
            map_remove(&family->pids, member->now.pid);
        }
    }
    family->members.count = kept;
    if (has_new)
        vector_sort(&family->members, by_age);
    vector_for_each (member, &family->members)
        map_find(&family->pids, member->now.pid)->pointer = member;
    estimate_sharing(family);
    vector_for_each (member, &family->members)
        if (!member->is_skipped)
            vector_push(news, (struct resident_news){
                                  member->now, member->cgroup ? member->cgroup->limit_bytes : 0,
                                  .follows_oom_kill = false});
}

static bool has_agent_pages(const struct resident_scan *scan, const struct scanned_process *process)
{
    for (size_t i = 0; i < process->run_count; i++)
        if (scan->runs[process->first_run + i].kind == PAGES_AGENT)
            return true;
    return false;
}

void family_note_scan(struct process_family *family, const struct resident_scan *scan)
{
    for (size_t i = 0; i < scan->count; i++) {
        const struct resident_reading *reading = &scan->processes[i].reading;
        struct watched_process *member = map_pointer(&family->pids, reading->pid);
        member->scanned = *reading;
        member->scanned_overlap = member->overlap;
        member->is_scanned = true;
        member->has_agent = has_agent_pages(scan, &scan->processes[i]);
        member->greatest_scanned =
            GREATER(member->greatest_scanned, resident_reading_bytes(reading));
    }
}

bool family_will_ask(const struct process_family *family)
{
    uint64_t bytes = family_most_bytes(family);
    vector_for_each (member, &family->members) {
        uint64_t limit = member->cgroup ? member->cgroup->limit_bytes : 0;
        if (!member->is_scanned || !member->has_agent || (limit && bytes > limit / 2))
            return false;
    }
    return true;
}

/* A write to a shared page copies it, which changes no size, but is a fault. */
uint64_t family_most_bytes(const struct process_family *family)
{
    uint64_t bytes = 0, repeated = 0, faults = 0;
    vector_for_each (member, &family->members) {
        uint64_t own = member->is_skipped ? 0 : resident_reading_bytes(&member->now);
        bytes += own;
        if (member->is_scanned) {
            repeated += LESSER(member->scanned.repeated, own);
            faults += member->now.faults - LESSER(member->now.faults, member->scanned.faults);
        }
    }
    return bytes - repeated + LESSER(repeated, faults * (uint64_t)getpagesize());
}
