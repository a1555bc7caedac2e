/* What a signal handler knows about the code that it interrupted. */
#include "internal.h"

#include <string.h>
#include <ucontext.h>
#include <unwind.h>

void context_read(const void *ucontext, struct profiler_request *request)
{
    const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;
#if defined(__aarch64__)
    request->machine = MACHINE_AARCH64;
    memcpy(request->registers, saved->regs, sizeof saved->regs);
    request->registers[machine_sp_register(MACHINE_AARCH64)] = saved->sp;
    request->registers[machine_pc_register(MACHINE_AARCH64)] = saved->pc;
#else
#if defined(__x86_64__)
    static const uint8_t by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    request->machine = MACHINE_X86_64;
#else
    static const uint8_t by_dwarf_number[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP,
                                              REG_EBP, REG_ESI, REG_EDI, REG_EIP};
    request->machine = MACHINE_I386;
#endif
    for (size_t i = 0; i < sizeof by_dwarf_number; i++)
        request->registers[i] = (uintptr_t)saved->gregs[by_dwarf_number[i]];
#endif
}

struct backtrace_buffer {
    uintptr_t first; /* the frames before this address are the handler's or ours */
    void **addresses;
    int count, most, to_skip;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *argument)
{
    struct backtrace_buffer *trace = argument;
    uintptr_t address = _Unwind_GetIP(frame);
    if (!address || trace->count >= trace->most)
        return _URC_END_OF_STACK;
    if (address == trace->first)
        trace->first = 0;
    if (!trace->first && trace->to_skip-- <= 0)
        trace->addresses[trace->count++] = (void *)address;
    return _URC_NO_REASON;
}

int ProfilerGetStackTrace(void **result, int max_depth, int skip_count, const void *ucontext)
{
    struct backtrace_buffer trace = {(uintptr_t)__builtin_return_address(0), result, 0, max_depth,
                                     skip_count};
    if (ucontext) {
        struct profiler_request interrupted;
        context_read(ucontext, &interrupted);
        trace.first = (uintptr_t)interrupted.registers[machine_pc_register(interrupted.machine)];
    }
    _Unwind_Backtrace(add_frame, &trace);
    return trace.count;
}
