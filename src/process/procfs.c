#include "process/procfs.h"

#include "base/system/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static void list_numbers(const char *path, struct ids *ids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (isdigit((unsigned char)entry->d_name[0]))
            vector_push(ids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
}

void procfs_processes(struct ids *pids)
{
    list_numbers("/proc", pids);
}

bool procfs_parse_stat(const char *text, struct procfs_stat *stat)
{
    /* The name may itself hold brackets and spaces. */
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || strlen(close) < sizeof ") S")
        return false;
    uint64_t field[53] = {0}; /* numbered as in proc(5) */
    const char *at = close + strlen(") S");
    for (size_t i = 4; i < LENGTH(field); i++) {
        char *end;
        field[i] = strtoull(at, &end, 10);
        if (end == at && i <= 22)
            return false;
        at = end;
    }
    *stat = (struct procfs_stat){.state = close[2],
                                 .session = (uint32_t)field[6],
                                 .flags = field[9],
                                 .start_ticks = field[22],
                                 .start_stack = field[28],
                                 .exit_code = (uint32_t)field[52],
                                 .own = {field[10], field[12], field[14], field[15]},
                                 .children = {field[11], field[13], field[16], field[17]}};
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

bool procfs_read_stat(uint32_t pid, uint32_t tid, struct procfs_stat *stat)
{
    AUTO_FREE char *text = tid ? file_read_text("/proc/%u/task/%u/stat", pid, tid)
                               : file_read_text("/proc/%u/stat", pid);
    return text && procfs_parse_stat(text, stat);
}

const char *procfs_field(const char *text, const char *label)
{
    size_t length = strlen(label);
    for (const char *at = text; at && (at = strstr(at, label)); at++)
        if ((at == text || at[-1] == '\n') && at[length] == ':')
            return at + length + 1 + strspn(at + length + 1, " \t");
    return NULL;
}

uint64_t procfs_field_number(const char *text, const char *label, int base)
{
    const char *value = procfs_field(text, label);
    return value ? strtoull(value, NULL, base) : 0;
}

bool procfs_leader_has_exited(uint32_t pid)
{
    struct procfs_stat stat;
    return !procfs_read_stat(pid, pid, &stat) || stat.state == 'Z' || stat.state == 'X';
}

bool procfs_is_kernel_worker(uint32_t pid, uint32_t tid)
{
    const unsigned long flags = 0x10 | 0x4000; /* the kernel's PF_IO_WORKER and PF_USER_WORKER */
    struct procfs_stat stat;
    return procfs_read_stat(pid, tid, &stat) && stat.flags & flags;
}

void procfs_threads(uint32_t pid, struct ids *tids)
{
    AUTO_FREE char *path = xformat("/proc/%u/task", pid);
    AUTO(vector_free) struct ids listed = {0};
    list_numbers(path, &listed);
    vector_for_each (tid, &listed)
        if (*tid != pid || !procfs_leader_has_exited(pid))
            vector_push(tids, *tid);
}

char *procfs_status_text(uint32_t tid, const char *field)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
    const char *value = procfs_field(status, field);
    return value ? xstrndup(value, strcspn(value, "\n")) : NULL;
}

long procfs_status_number(uint32_t tid, const char *field)
{
    AUTO_FREE char *text = procfs_status_text(tid, field);
    return text ? strtol(text, NULL, 10) : -1;
}

uint32_t procfs_innermost_id(uint32_t tid)
{
    AUTO_FREE char *ids = procfs_status_text(tid, "NSpid");
    const char *last = ids ? strrchr(ids, '\t') : NULL;
    return last ? (uint32_t)strtoul(last, NULL, 10) : tid;
}

static void search_children(uint32_t pid, struct ids *pids)
{
    AUTO(vector_free) struct ids all = {0};
    procfs_processes(&all);
    vector_for_each (other, &all)
        if (procfs_status_number(*other, "PPid") == pid)
            vector_push(pids, *other);
}

void procfs_children(uint32_t pid, struct ids *pids)
{
    /* Not every kernel is built with these lists. */
    if (access("/proc/thread-self/children", R_OK) != 0) {
        search_children(pid, pids);
        return;
    }
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads(pid, &tids);
    vector_for_each (tid, &tids) {
        AUTO_FREE char *list = file_read_text("/proc/%u/task/%u/children", pid, *tid);
        char *at = list;
        for (uint32_t child; at && (child = (uint32_t)strtoul(at, &at, 10));)
            vector_push(pids, child);
    }
}

void procfs_push_thread(struct event_queue *queue, uint32_t pid, uint32_t tid, uint64_t time)
{
    AUTO_FREE char *name = file_read_text("/proc/%u/task/%u/comm", pid, tid);
    event_queue_push(queue, event_new_named(EVENT_FOUND, pid, tid, time, name ? name : ""));
}

/* gVisor leaves the vDSO, which follows its data, without a name. Returns a new text, or NULL. */
static char *with_vdso_named(const char *text)
{
    const char *data = strstr(text, " [vvar]\n");
    if (!data || strstr(text, " [vdso]"))
        return NULL;
    const char *line = strchr(data, '\n') + 1, *end = strchrnul(line, '\n');
    AUTO_FREE char *copy = xstrndup(line, (size_t)(end - line));
    struct maps_line next;
    return procfs_parse_maps_line(copy, &next) && next.executable && !*next.map.path
               ? xformat("%.*s [vdso]%s", (int)(end - text), text, end)
               : NULL;
}

static char *read_maps_of(uint32_t pid, uint32_t tid)
{
    AUTO_FREE char *text = file_read_text("/proc/%u/task/%u/maps", pid, tid);
    char *named = text ? with_vdso_named(text) : NULL;
    if (named)
        return named;
    return text && *text ? TAKE(text) : NULL;
}

char *procfs_read_maps(uint32_t pid, uint32_t tid)
{
    char *text = read_maps_of(pid, tid);
    AUTO(vector_free) struct ids tids = {0};
    if (!text)
        procfs_threads(pid, &tids);
    for (size_t i = 0; !text && i < tids.count; i++)
        text = read_maps_of(pid, tids.items[i]);
    return text;
}

/* A number and the character that must follow it. */
static bool take_number(const char **at, int base, char after, uint64_t *value)
{
    char *end;
    *value = strtoull(*at, &end, base);
    if (end == *at || *end != after)
        return false;
    *at = end + 1;
    return true;
}

bool procfs_parse_maps_line(const char *line, struct maps_line *parsed)
{
    enum {
        PERMISSIONS = sizeof "rwxp"
    };
    *parsed = (struct maps_line){0};
    struct map_event *map = &parsed->map;
    if (!take_number(&line, 16, '-', &map->start) || !take_number(&line, 16, ' ', &map->end) ||
        strnlen(line, PERMISSIONS) < PERMISSIONS)
        return false;
    parsed->readable = line[0] == 'r';
    parsed->executable = line[2] == 'x';
    parsed->shared = line[3] == 's';
    line += PERMISSIONS;

    uint64_t major, minor;
    if (!take_number(&line, 16, ' ', &map->offset) || !take_number(&line, 16, ':', &major) ||
        !take_number(&line, 16, ' ', &minor))
        return false;
    char *rest;
    map->device = makedev(major, minor);
    map->inode = strtoull(line, &rest, 10);
    map->path = rest + strspn(rest, " ");
    return map->start < map->end;
}

bool procfs_push_maps(struct event_queue *queue, uint32_t pid, uint64_t time)
{
    AUTO_FREE char *text = procfs_read_maps(pid, pid);
    struct maps_line parsed;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (procfs_parse_maps_line(line, &parsed) && parsed.executable)
            event_queue_push(queue, event_new_map(pid, time, &parsed.map));
    return text != NULL;
}

bool procfs_push_process(struct event_queue *queue, uint32_t pid, uint64_t time)
{
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads(pid, &tids);
    vector_for_each (tid, &tids)
        procfs_push_thread(queue, pid, *tid, time);
    return procfs_push_maps(queue, pid, time);
}

static bool is_alive(void *frees, struct map_entry *entry)
{
    if (!kill((pid_t)entry->key, 0) || errno != ESRCH)
        return true;
    if (*(bool *)frees)
        free(entry->pointer);
    return false;
}

void procfs_forget_ended(struct map *by_id, size_t *left, bool frees)
{
    const size_t few = 256;
    if (by_id->count <= 2 * *left + few)
        return;
    map_retain(by_id, is_alive, &frees);
    *left = by_id->count;
}
