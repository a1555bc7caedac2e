#include "source/stop/privileged.h"

#include "base/system/file.h"
#include "base/system/search_path.h"
#include "process/live_files.h"
#include "process/procfs.h"
#include "source/stop/detour.h"
#include "source/stop/tracee.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool may_trace_anything(void)
{
    AUTO_FREE char *set = procfs_status_text((uint32_t)getpid(), "CapEff");
    return set && strtoull(set, NULL, 16) >> CAP_SYS_PTRACE & 1;
}

/* A path in the thread's memory, in a form that leads to the same file from here. */
static char *read_path(struct tracee tracee, uint64_t address)
{
    char path[PATH_MAX + 1] = "";
    size_t first = PATH_MAX - address % PATH_MAX; /* no page ends sooner */
    if (tracee_read(tracee, address, path, first) && strlen(path) == first)
        tracee_read(tracee, address + first, path + first, PATH_MAX - first);
    return xformat("/proc/%u/%s/%s", tracee.tid, path[0] == '/' ? "root" : "cwd", path);
}

bool privileged_execute_again(uint32_t tid)
{
    static const char own_file[] = "/proc/self/exe";
    struct stopped_registers start;
    if (!stopped_registers_read(tid, &start))
        return false;
    struct tracee tracee = {tid, start.machine};
    struct registers registers = stopped_registers_numbered(&start);
    uint64_t sp = registers_sp(&registers), count;
    if (!process_auxiliary(tid, start.machine, AT_SECURE) || may_trace_anything() ||
        procfs_status_number(tid, "NoNewPrivs") == 1 || !tracee_read_words(tracee, sp, &count, 1))
        return false;

    /* The stack holds the count of arguments, and then them and the environment, each ended by 0.
     */
    struct detour detour;
    detour_open(&detour, &start);
    size_t word = tracee_word_size(tracee);
    uint64_t name = process_auxiliary(tid, start.machine, AT_EXECFN);
    AUTO_FREE char *named = read_path(tracee, name);
    AUTO_FREE char *running = xformat("/proc/%u/exe", tid);
    if (!file_is_same(named, running))
        name = detour_put(&detour, own_file, sizeof own_file);
    struct call execute = {call_number(start.machine, "execve"),
                           {name, sp + word, sp + (count + 2) * word}};
    detour_add(&detour, &execute, 0, 0);
    return detour_begin(&detour, tid);
}

static bool is_hidden(int folder, const char *path)
{
    struct stat status;
    return fstatat(folder, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           status.st_mode & (S_ISUID | S_ISGID) && faccessat(folder, path, R_OK, 0) != 0 &&
           faccessat(folder, path, X_OK, 0) == 0;
}

static bool has_hidden_file(const char *path)
{
    DIR *folder = opendir(path);
    bool found = false;
    if (!folder)
        return false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = entry->d_type != DT_LNK && is_hidden(dirfd(folder), entry->d_name);
    closedir(folder);
    return found;
}

bool privileged_files_are_hidden(void)
{
    AUTO(strings_free) struct strings folders = {0};
    if (geteuid() != 0)
        search_path_folders(&folders);
    vector_for_each (folder, &folders)
        if (has_hidden_file(*folder))
            return true;
    return false;
}

bool privileged_is_executing(uint32_t tid, enum machine machine, const struct call *call)
{
    if (call->number != call_number(machine, "execve"))
        return false;
    AUTO_FREE char *path = read_path((struct tracee){tid, machine}, call->arguments[0]);
    return is_hidden(AT_FDCWD, path);
}
