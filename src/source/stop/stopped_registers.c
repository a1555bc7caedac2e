#include "source/stop/stopped_registers.h"

#include "arch/perf_registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    X86_64_RCX = 11,
    AARCH64_X7 = 7,
};

/* Places in the kernel's struct user_regs_struct. */
struct regset_layout {
    size_t size;
    unsigned count;
    uint8_t by_dwarf_number[REGISTER_COUNT];
    uint8_t flags, result, number, entered_with, arguments[CALL_ARGUMENTS];
    uint8_t instruction_size;
};

static const struct regset_layout layouts[] = {
    [MACHINE_X86_64] = {.size = 27 * 8,
                        .count = 17,
                        .by_dwarf_number = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0,
                                            16},
                        .flags = 18,
                        .result = 10,
                        .number = 10,
                        .entered_with = 15,
                        .arguments = {14, 13, 12, 7, 9, 8},
                        .instruction_size = 2},
    [MACHINE_I386] = {.size = 17 * 4,
                      .count = 9,
                      .by_dwarf_number = {6, 1, 2, 0, 15, 5, 3, 4, 12},
                      .flags = 14,
                      .result = 6,
                      .number = 6,
                      .entered_with = 11,
                      .arguments = {0, 1, 2, 3, 4, 5},
                      .instruction_size = 2},
    [MACHINE_AARCH64] = {.size = 34 * 8,
                         .count = REGISTER_COUNT,
                         .flags = 33,
                         .result = 0,
                         .number = 8,
                         .entered_with = 8,
                         .arguments = {0, 1, 2, 3, 4, 5},
                         .instruction_size = 4},
};

static uint64_t get(const struct stopped_registers *stopped, unsigned place)
{
    return stopped->machine == MACHINE_I386 ? stopped->narrow[place] : stopped->wide[place];
}

static int64_t get_signed(const struct stopped_registers *stopped, unsigned place)
{
    uint64_t value = get(stopped, place);
    return stopped->machine == MACHINE_I386 ? (int32_t)value : (int64_t)value;
}

static void set(struct stopped_registers *stopped, unsigned place, uint64_t value)
{
    if (stopped->machine == MACHINE_I386)
        stopped->narrow[place] = (uint32_t)value;
    else
        stopped->wide[place] = value;
}

static unsigned place_of(enum machine machine, unsigned number)
{
    return machine == MACHINE_AARCH64 ? number : layouts[machine].by_dwarf_number[number];
}

static unsigned pc_place(enum machine machine)
{
    return place_of(machine, machine_pc_register(machine));
}

bool stopped_registers_read(uint32_t tid, struct stopped_registers *stopped)
{
    struct iovec room = {stopped->wide, sizeof stopped->wide};
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) != 0)
        return false;
    stopped->machine = room.iov_len == layouts[MACHINE_I386].size ? MACHINE_I386 : machine_native();
    return room.iov_len == layouts[stopped->machine].size;
}

bool stopped_registers_write(uint32_t tid, const struct stopped_registers *stopped)
{
    struct stopped_registers written = *stopped, present;
    /* At a system call stop AArch64 shows a flag in place of X7, so a saved X7 may be false. */
    if (stopped->machine == MACHINE_AARCH64 && stopped_registers_read(tid, &present))
        written.wide[AARCH64_X7] = present.wide[AARCH64_X7];
    struct iovec values = {written.wide, layouts[stopped->machine].size};
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &values) == 0;
}

struct registers stopped_registers_numbered(const struct stopped_registers *stopped)
{
    const struct regset_layout *layout = &layouts[stopped->machine];
    struct registers registers = {
        .machine = stopped->machine, .flags = get(stopped, layout->flags), .flags_known = true};
    for (unsigned number = 0; number < layout->count; number++)
        registers_set(&registers, number, get(stopped, place_of(stopped->machine, number)));
    return registers;
}

struct call stopped_next_call(const struct stopped_registers *stopped)
{
    const struct regset_layout *layout = &layouts[stopped->machine];
    struct call call = {.number = get_signed(stopped, layout->number)};
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        call.arguments[i] = get(stopped, layout->arguments[i]);
    return call;
}

bool stopped_call(const struct stopped_registers *stopped, struct call *call)
{
    *call = stopped_next_call(stopped);
    call->number = get_signed(stopped, layouts[stopped->machine].entered_with);
    /* `syscall` leaves its return address in RCX. `int $0x80` has other numbers, and does not. */
    return call->number >= 0 &&
           (stopped->machine != MACHINE_X86_64 ||
            get(stopped, X86_64_RCX) == get(stopped, pc_place(MACHINE_X86_64)));
}

int64_t stopped_result(const struct stopped_registers *stopped)
{
    return get_signed(stopped, layouts[stopped->machine].result);
}

void stopped_set_result(struct stopped_registers *stopped, int64_t result)
{
    set(stopped, layouts[stopped->machine].result, (uint64_t)result);
}

void stopped_set_number(struct stopped_registers *stopped, int64_t number)
{
    set(stopped, layouts[stopped->machine].number, (uint64_t)number);
}

void stopped_set_argument(struct stopped_registers *stopped, unsigned index, uint64_t value)
{
    set(stopped, layouts[stopped->machine].arguments[index], value);
}

bool stopped_is_entering(const struct stopped_registers *stopped)
{
    return stopped->machine == MACHINE_AARCH64 ? get(stopped, AARCH64_X7) == 0
                                               : stopped_result(stopped) == -ENOSYS;
}

void stopped_jump(struct stopped_registers *stopped, uint64_t pc, uint64_t sp)
{
    enum machine machine = stopped->machine;
    set(stopped, pc_place(machine), pc);
    set(stopped, place_of(machine, machine_sp_register(machine)), sp);
    /* Or the kernel would take what is in the result's register for a reason to restart. */
    if (machine != MACHINE_AARCH64)
        set(stopped, layouts[machine].entered_with, UINT64_MAX);
}

void stopped_call_again(struct stopped_registers *stopped, const struct call *call)
{
    const struct regset_layout *layout = &layouts[stopped->machine];
    struct registers now = stopped_registers_numbered(stopped);
    stopped_jump(stopped, registers_pc(&now) - layout->instruction_size, registers_sp(&now));
    set(stopped, layout->number, (uint64_t)call->number);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        set(stopped, layout->arguments[i], call->arguments[i]);
}

void stopped_apply_restart(struct stopped_registers *stopped)
{
    struct call call;
    int64_t result = stopped_result(stopped);
    /* AArch64 has stepped back before it stops. */
    if (stopped->machine == MACHINE_AARCH64 || !stopped_call(stopped, &call) ||
        !call_will_restart(result))
        return;
    if (result == RESTART_WHERE_LEFT)
        call.number = call_number(stopped->machine, "restart_syscall");
    stopped_call_again(stopped, &call);
}
