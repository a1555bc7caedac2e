#include "source/threads/off_cpu.h"

#include "arch/perf_registers.h"
#include "base/clock.h"
#include "base/system/file.h"
#include "process/procfs.h"
#include "source/stop/detour.h"
#include "source/threads/stack_copy.h"
#include "source/threads/wait_reason.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct off_cpu_sampler {
    struct script_reader *scripts;
    struct socket_names sockets;
    struct stack_copy copy;
};

struct off_cpu_sampler *off_cpu_sampler_new(struct script_reader *scripts)
{
    return xmemdup(&(struct off_cpu_sampler){.scripts = scripts}, sizeof(struct off_cpu_sampler));
}

void off_cpu_sampler_free(struct off_cpu_sampler *sampler)
{
    if (!sampler)
        return;
    socket_names_free(&sampler->sockets);
    stack_copy_free(&sampler->copy);
    free(sampler);
}

static enum machine program_machine(const struct watch *watch)
{
    AUTO_FREE char *path = xformat("/proc/%u/exe", watch->tid);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf32_Ehdr header;
    if (file < 0 || read(file, &header, sizeof header) != sizeof header)
        return MACHINE_UNKNOWN;
    return header.e_ident[EI_CLASS] == ELFCLASS64 ? machine_native()
           : header.e_machine == EM_386           ? MACHINE_I386
                                                  : MACHINE_UNKNOWN;
}

/* The call's number, its arguments unless the number is negative, and then SP and PC. */
static bool parse_call(char *text, struct watch *watch, struct call *call,
                       struct registers *registers)
{
    call->number = strtol(text, &text, 10);
    for (size_t i = 0; i < CALL_ARGUMENTS && call->number >= 0; i++)
        call->arguments[i] = strtoull(text, &text, 16);
    uint64_t sp = strtoull(text, &text, 16), pc = strtoull(text, &text, 16);
    if (!pc) /* it has exited, or is one of the kernel's own */
        return false;

    if ((sp | pc) > UINT32_MAX)
        watch->machine = machine_native();
    else if (watch->machine == MACHINE_UNKNOWN)
        watch->machine = program_machine(watch);
    registers->machine = watch->machine;
    call_fill_registers(call, registers);
    registers_set(registers, machine_sp_register(watch->machine), sp);
    registers_set(registers, machine_pc_register(watch->machine), pc);
    return watch->machine != MACHINE_UNKNOWN;
}

static struct event *make_event(const struct watch *watch, uint64_t time,
                                const struct stack_copy *copy, const struct wait_reason *reason)
{
    size_t name_size = strlen(reason->object) + 1;
    struct event *event =
        event_new(EVENT_BLOCKED, watch->pid, watch->tid, time, copy->bytes.size + name_size);
    uint8_t *room = event_extra(event);
    stack_copy_place(copy, room, &event->blocked.state);
    event->blocked.kind = reason->kind;
    event->blocked.futex = reason->futex;
    event->blocked.ending = reason->ending;
    if (reason->object[0])
        event->blocked.object = memcpy(room + copy->bytes.size, reason->object, name_size);
    return event;
}

/* An interpreter's timeout only makes it ask again. */
static void name_lock(struct blocked_event *blocked, const struct named_lock *lock)
{
    blocked->is_named_lock = true;
    blocked->object = lock->name;
    blocked->futex = lock->address;
    blocked->ending = (struct wait_ending){.awaited = lock->holder};
}

/* It has no user stack. Idle, it sleeps in the function that it starts in. */
static struct event *look_at_worker(struct watch *watch, uint64_t time)
{
    AUTO_FREE char *function = file_read_text("/proc/%u/task/%u/wchan", watch->pid, watch->tid);
    uint64_t turns = watch->schedule.turns;
    if (!function || !procfs_is_kernel_worker(watch->pid, watch->tid) ||
        !watch_read_schedule(watch) || watch->schedule.turns != turns)
        return NULL;
    bool is_idle = !strcmp(function, "io_wq_worker") || !strcmp(function, "io_sq_thread");
    struct event *event = event_new(EVENT_BLOCKED, watch->pid, watch->tid, time, 0);
    event->blocked.kind = is_idle ? WAIT_CONDITION : WAIT_OTHER;
    event->blocked.object = is_idle ? "io_uring queue" : "io_uring request";
    return event;
}

struct event *off_cpu_sampler_take(struct off_cpu_sampler *sampler, struct watch *watch,
                                   const struct call *call, const struct registers *registers)
{
    uint64_t time = clock_now();
    struct script_reader *scripts = sampler->scripts;
    struct wait_reason reason;
    struct named_lock lock;
    stack_copy_take(&sampler->copy, watch, registers);
    stack_copy_add_script(&sampler->copy, watch, scripts, false);
    wait_reason_find(&reason, watch, call, &sampler->sockets);
    struct event *event = make_event(watch, time, &sampler->copy, &reason);
    if (scripts && reason.futex && scripts->find_lock(scripts, watch, reason.futex, &lock))
        name_lock(&event->blocked, &lock);
    return event;
}

struct event *off_cpu_look_from_outside(struct watch *watch)
{
    uint64_t time = clock_now(), turns = watch->schedule.turns;
    struct wait_reason reason;
    if (!wait_reason_from_outside(&reason, watch) || !watch_read_schedule(watch) ||
        watch->schedule.turns != turns)
        return NULL;
    struct event *event = make_event(watch, time, &(struct stack_copy){0}, &reason);
    event->blocked.is_hidden = true;
    return event;
}

enum off_cpu_outcome off_cpu_sampler_look(struct off_cpu_sampler *sampler, struct watch *watch,
                                          struct event **event)
{
    char text[256];
    if (!watch_read(watch, WATCH_CALL, text, sizeof text))
        /* The files of a thread that has exited belong to root. */
        return (errno == EPERM || errno == EACCES) && procfs_status_number(watch->tid, "VmSize") > 0
                   ? OFF_CPU_REFUSED
                   : OFF_CPU_MISSED;
    if (text[0] == 'r')
        return OFF_CPU_RUNNING;

    uint64_t time = clock_now(), turns = watch->schedule.turns;
    struct call call = {0};
    struct registers registers = {0};
    if (!parse_call(text, watch, &call, &registers))
        return event && (*event = look_at_worker(watch, time)) ? OFF_CPU_TAKEN : OFF_CPU_MISSED;
    detour_hide(watch->tid, &registers);
    watch->last_call = call;
    if (!event)
        return OFF_CPU_TAKEN;
    AUTO_FREE struct event *taken = off_cpu_sampler_take(sampler, watch, &call, &registers);
    if (!watch_read_schedule(watch) || watch->schedule.turns != turns)
        return OFF_CPU_MISSED;
    *event = TAKE(taken);
    return OFF_CPU_TAKEN;
}
