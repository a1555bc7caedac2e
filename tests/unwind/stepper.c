#include "unwind/stepper.h"

#include "arch/calling.h"
#include "process/live_files.h"
#include "source/stop/stopped_registers.h"
#include "support/unit.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_INSTRUCTION = 15
};

static int resume(struct stepper *stepper, int request, int signal)
{
    int status;
    if (request)
        assert_int_equal(ptrace(request, stepper->pid, 0, signal), 0);
    assert_int_equal(waitpid(stepper->pid, &status, 0), stepper->pid);
    assert_true(WIFSTOPPED(status));
    struct stopped_registers stopped;
    assert_true(stopped_registers_read((uint32_t)stepper->pid, &stopped));
    stepper->registers = stopped_registers_numbered(&stopped);
    return WSTOPSIG(status);
}

void stepper_start(struct stepper *stepper, const char *program, bool from_exec)
{
    *stepper = (struct stepper){.pid = fork(), .stops_left = from_exec ? 2 : 1};
    assert_true(stepper->pid >= 0);
    if (!stepper->pid) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execle(program, program, NULL, (char *[]){NULL});
        _exit(127);
    }
    assert_int_equal(resume(stepper, 0, 0), SIGTRAP);
    ptrace(PTRACE_SETOPTIONS, stepper->pid, 0, PTRACE_O_EXITKILL);
    if (!from_exec)
        assert_int_equal(resume(stepper, PTRACE_CONT, 0), SIGSTOP);
}

static uint64_t peek(const struct stepper *stepper, uint64_t address, size_t size)
{
    uint64_t value = 0;
    process_read((uint32_t)stepper->pid, address, &value, size);
    return value;
}

/* What a call would have left behind just now. */
static struct shadow_frame return_place(const struct stepper *stepper)
{
    const struct convention *convention = convention_of(stepper->registers.machine);
    uint64_t sp = registers_sp(&stepper->registers);
    if (convention->link != convention->pc)
        return (struct shadow_frame){stepper->registers.value[convention->link], sp, true};
    return (struct shadow_frame){peek(stepper, sp, convention->word), sp + convention->word, true};
}

static bool is_system_call(const struct stepper *stepper, uint64_t pc)
{
    if (stepper->registers.machine == MACHINE_AARCH64)
        return peek(stepper, pc, 4) == 0xd4000001;
    uint64_t code = peek(stepper, pc, 2);
    return code == 0x050f || code == 0x340f || code == 0x80cd;
}

bool stepper_step(struct stepper *stepper)
{
    uint64_t pc = registers_pc(&stepper->registers), sp = registers_sp(&stepper->registers);
    stepper->made_system_call = is_system_call(stepper, pc);
    int delivered = stepper->pending_signal, signal = resume(stepper, PTRACE_SINGLESTEP, delivered);
    stepper->pending_signal = signal == SIGTRAP || signal == SIGSTOP ? 0 : signal;
    if (signal == SIGSTOP)
        return --stepper->stops_left > 0;

    struct shadow_frame left = return_place(stepper);
    uint64_t new_pc = registers_pc(&stepper->registers);
    uint64_t new_sp = registers_sp(&stepper->registers);
    bool is_new =
        stepper->registers.machine == MACHINE_AARCH64 ? left.address == pc + 4 : new_sp < sp;
    if (delivered) {
        left.is_call = stepper->made_system_call = false;
        vector_push(&stepper->shadow, (struct shadow_frame){pc, sp, false});
        vector_push(&stepper->shadow, left);
    } else if (is_new && left.sp == sp && left.address - pc - 1 < LONGEST_INSTRUCTION &&
               new_pc - pc > left.address - pc) {
        vector_push(&stepper->shadow, left);
    } else if (stepper->shadow.count && vector_last(&stepper->shadow)->address == new_pc &&
               vector_last(&stepper->shadow)->sp <= new_sp) {
        stepper->shadow.count--;
    }
    return true;
}

void stepper_end(struct stepper *stepper)
{
    kill(stepper->pid, SIGKILL);
    waitpid(stepper->pid, NULL, 0);
    vector_free(&stepper->shadow);
}
