#include "job/terminal.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "process/procfs.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct terminal terminal_new(void)
{
    struct stat output;
    bool is_piped = !fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode);
    return (struct terminal){.descriptor = -1, .is_contested = is_piped};
}

static bool is_stopped_or_about_to(uint32_t pid)
{
    const uint64_t refusals = 1 << (SIGTTIN - 1) | 1 << (SIGTTOU - 1);
    AUTO_FREE char *status = file_read_text("/proc/%u/status", pid);
    struct procfs_stat stat;
    return (procfs_read_stat(pid, pid, &stat) && strchr("Tt", stat.state)) ||
           procfs_field_number(status, "ShdPnd", 16) & ~procfs_field_number(status, "SigBlk", 16) &
               refusals;
}

static bool has_stopped_member(pid_t group)
{
    AUTO(vector_free) struct ids family = {0};
    vector_push(&family, (uint32_t)group);
    for (size_t i = 0; i < family.count; i++) {
        if (getpgid((pid_t)family.items[i]) == group && is_stopped_or_about_to(family.items[i]))
            return true;
        procfs_children(family.items[i], &family);
    }
    return false;
}

bool terminal_is_lent(const struct terminal *terminal)
{
    return terminal->borrower && tcgetpgrp(terminal->descriptor) == terminal->borrower;
}

static bool take_back(const struct terminal *terminal)
{
    return terminal_is_lent(terminal) && !tcsetpgrp(terminal->descriptor, getpgrp());
}

bool terminal_lend(struct terminal *terminal, pid_t group)
{
    if (!group) {
        take_back(terminal);
        return false;
    }
    if (!terminal->borrower)
        terminal->descriptor = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    terminal->borrower = group;
    if (tcgetpgrp(terminal->descriptor) != getpgrp())
        return false;
    /* Whoever has touched the terminal from that group so far was stopped for it. */
    bool was_stopped = has_stopped_member(group);
    uint64_t now = clock_now();
    if (!was_stopped || !terminal->stopped_since)
        terminal->stopped_since = was_stopped ? now : 0;
    bool demands = was_stopped && now >= terminal->stopped_since + terminal->patience_ns;
    if ((terminal->is_contested && !demands) || tcsetpgrp(terminal->descriptor, group))
        return false;
    return (was_stopped || has_stopped_member(group)) && !killpg(group, SIGCONT);
}

bool terminal_reclaim(struct terminal *terminal)
{
    if (!take_back(terminal))
        return false;
    terminal->is_contested = true;
    kill(0, SIGCONT);
    return true;
}

void terminal_close(struct terminal *terminal)
{
    take_back(terminal);
    auto_close(&terminal->descriptor);
}
