#include "collect/calls/inject/fault.h"

#include "collect/calls/inject/remote.h"
#include "source/stop/ignored_signals.h"

#include <signal.h>
#include <sys/ptrace.h>

static const struct patch_window *window_around(const struct patch_plan *plan, uint64_t address)
{
    vector_for_each (window, &plan->windows.list)
        if (address - window->address < window->size)
            return window;
    return NULL;
}

/* Another process may have had other trampolines at the same address. Another thread may have put
 * the window back already. */
static bool is_present(const struct remote *remote, const struct installation *installation,
                       const struct patch_window *window)
{
    struct code_patch patch = trampoline_patch(window, &installation->placement);
    uint8_t found[LONGEST_INSTRUCTION];
    return remote_read(remote, installation->placement.bias + patch.address, found, patch.size) &&
           (memcmp(found, patch.bytes, patch.size) == 0 ||
            memcmp(found, elf_bytes_at(installation->file->plan.elf, patch.address).at,
                   patch.size) == 0);
}

static bool write_original(const struct remote *remote, const struct installation *installation,
                           const struct patch_window *window)
{
    return remote_write(remote, installation->placement.bias + window->address,
                        elf_bytes_at(installation->file->plan.elf, window->address).at,
                        window->size);
}

/* Windows whose islands lie in this one go first. */
static bool unpatch(const struct remote *remote, const struct installation *installation,
                    const struct patch_window *window)
{
    vector_for_each (other, &installation->file->plan.windows.list)
        if (other->island - window->address < window->size &&
            !write_original(remote, installation, other))
            return false;
    return write_original(remote, installation, window);
}

bool fault_move_home(const struct installations *installed, const struct count_channel *channel,
                     uint32_t tid, int signal)
{
    siginfo_t info;
    struct stopped_registers stopped;
    if ((signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGILL) ||
        ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 || info.si_code <= 0 ||
        (signal == SIGBUS && info.si_code == BUS_MCEERR_AO) ||
        !stopped_registers_read(tid, &stopped))
        return false;
    /* The kernel sends SI_KERNEL for some faults, but also when a signal frame does not fit. */
    bool will_recur = info.si_code != SI_KERNEL;
    struct registers registers = stopped_registers_numbered(&stopped);
    for (size_t i = installed->count; i-- > 0;) {
        const struct installation *installation = &installed->items[i];
        uint64_t offset = registers_pc(&registers) - installation->placement.address;
        if (offset >= installation->file->size)
            continue;
        /* Counting can fault only before it has changed a register. */
        const struct trampoline_mark *mark = trampoline_mark_at(&installation->file->marks, offset);
        const struct patch_window *window =
            window_around(&installation->file->plan, mark->original);
        AUTO(remote_close) struct remote remote;
        if (!remote_open(&remote, tid) || !window || (mark->is_counting && !will_recur) ||
            !is_present(&remote, installation, window) || !unpatch(&remote, installation, window))
            continue;
        stopped_jump(&stopped, installation->placement.bias + mark->original,
                     registers_sp(&registers) + mark->pushed);
        if (signal_is_caught(tid, signal) || (mark->is_counting && offset < window->body))
            count_channel_send_inexact(channel, "a function was counted only until a fault in its "
                                                "first instructions");
        return stopped_registers_write(tid, &stopped) && will_recur;
    }
    return false;
}
