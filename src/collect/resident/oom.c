#include "collect/resident/oom.h"

#include "base/clock.h"
#include "base/system/file.h"

#include <string.h>
#include <unistd.h>

#define MACHINE_COUNTER "/proc/vmstat"
/* From the count until the victim is seen to have gone. */
#define LONGEST_DEATH SECOND
/* Version 1 writes a huge number for no limit. */
#define NO_LIMIT (INT64_C(1) << 60)

static const struct cgroup_version {
    const char *line; /* what precedes the path in /proc/PID/cgroup */
    const char *root, *counter, *limit;
} versions[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.oom_control", "memory.limit_in_bytes"},
    {"0::", "/sys/fs/cgroup", "memory.events", "memory.max"},
};

void memory_cgroups_free(struct memory_cgroups *cgroups)
{
    vector_for_each (cgroup, cgroups) {
        free((*cgroup)->counter);
        free(*cgroup);
    }
    vector_free(cgroups);
}

/* Walks up to the root, which in a container is the container's own cgroup. */
static void find_files(const struct cgroup_version *version, const char *path,
                       struct memory_cgroup *cgroup)
{
    AUTO_FREE char *folder = xformat("%s%.*s", version->root, (int)strcspn(path, "\n"), path);
    for (; strlen(folder) >= strlen(version->root); *strrchr(folder, '/') = '\0') {
        AUTO_FREE char *counter = xformat("%s/%s", folder, version->counter);
        AUTO_FREE char *limit_path = xformat("%s/%s", folder, version->limit);
        if (!cgroup->counter && access(counter, R_OK) == 0)
            cgroup->counter = TAKE(counter);
        int64_t limit = file_read_number(limit_path, NO_LIMIT);
        if (limit < NO_LIMIT && (!cgroup->limit_bytes || (uint64_t)limit < cgroup->limit_bytes))
            cgroup->limit_bytes = (uint64_t)limit;
    }
}

static bool read_kills(const char *path, uint64_t *kills)
{
    AUTO_FREE char *text = file_read_text("%s", path);
    const char *line = text ? strstr(text, "\noom_kill ") : NULL;
    if (line)
        *kills = strtoull(line + strlen("\noom_kill "), NULL, 10);
    return line;
}

struct memory_cgroup *memory_cgroup_of(struct memory_cgroups *cgroups, uint32_t pid)
{
    AUTO_FREE char *lines = file_read_text("/proc/%u/cgroup", pid);
    if (!lines)
        return NULL;
    struct memory_cgroup found = {.users = 1};
    for (size_t i = 0; i < LENGTH(versions) && !found.counter; i++) {
        const char *line = strstr(lines, versions[i].line);
        if (line)
            find_files(&versions[i], line + strlen(versions[i].line), &found);
    }
    if (!found.counter)
        found.counter = xstrdup(MACHINE_COUNTER);
    vector_for_each (known, cgroups)
        if (!strcmp((*known)->counter, found.counter)) {
            free(found.counter);
            (*known)->limit_bytes = found.limit_bytes;
            (*known)->users++;
            return *known;
        }
    read_kills(found.counter, &found.kills);
    read_kills(MACHINE_COUNTER, &found.machine_kills);
    found.read_at = clock_now();
    vector_push(cgroups, xmemdup(&found, sizeof found));
    return *vector_last(cgroups);
}

void memory_cgroup_release(struct memory_cgroups *cgroups, struct memory_cgroup *cgroup)
{
    if (!cgroup || --cgroup->users)
        return;
    struct memory_cgroup **place = cgroups->items;
    while (*place != cgroup)
        place++;
    *place = cgroups->items[--cgroups->count];
    free(cgroup->counter);
    free(cgroup);
}

/* A cgroup that was made for one program goes with it, and only the machine's count is left. */
bool memory_cgroup_has_just_killed(struct memory_cgroup *cgroup, uint64_t now)
{
    uint64_t before = cgroup->kills + cgroup->machine_kills;
    if (!read_kills(cgroup->counter, &cgroup->kills))
        read_kills(MACHINE_COUNTER, &cgroup->machine_kills);
    if (cgroup->kills + cgroup->machine_kills > before)
        cgroup->killed_at = now;
    return cgroup->killed_at && now - cgroup->killed_at < LONGEST_DEATH;
}

void memory_cgroup_refresh(struct memory_cgroup *cgroup, uint64_t now)
{
    memory_cgroup_has_just_killed(cgroup, now);
    read_kills(MACHINE_COUNTER, &cgroup->machine_kills);
    cgroup->read_at = now;
}
