#include "trial.h"

#include <linux/net.h>

/* Leaves in `registers` what the registers of the arguments hold after the call. */
#if defined __x86_64__
static long enter_kernel(long number, long registers[6])
{
    register long r10 __asm__("r10") = registers[3], r8 __asm__("r8") = registers[4],
                      r9 __asm__("r9") = registers[5];
    __asm__ volatile("syscall"
                     : "+a"(number), "+D"(registers[0]), "+S"(registers[1]), "+d"(registers[2]),
                       "+r"(r10), "+r"(r8), "+r"(r9)
                     :
                     : "rcx", "r11", "memory");
    registers[3] = r10, registers[4] = r8, registers[5] = r9;
    return number;
}
#elif defined __aarch64__
/* The result takes the place of the first argument. */
static long enter_kernel(long number, long registers[6])
{
    register long x0 __asm__("x0") = registers[0], x1 __asm__("x1") = registers[1],
                     x2 __asm__("x2") = registers[2], x3 __asm__("x3") = registers[3],
                     x4 __asm__("x4") = registers[4], x5 __asm__("x5") = registers[5],
                     x8 __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3), "+r"(x4), "+r"(x5), "+r"(x8)
                     :
                     : "memory");
    long result = x0, number_after = x8;
    registers[1] = x1, registers[2] = x2, registers[3] = x3, registers[4] = x4, registers[5] = x5;
    EXPECT(number_after, number);
    return result;
}
#elif defined __i386__
#define SAVE(name) "push %" name "; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %" name ", 0;"
#define RESTORE(name) "pop %" name "; .cfi_adjust_cfa_offset -4; .cfi_restore %" name ";"
// clang-format off
#define ENTRY(name, instruction)                                                                   \
    long name(long number, long registers[6]);                                                     \
    __asm__(".pushsection .text; .type " #name ", @function;" #name ": .cfi_startproc;"            \
            SAVE("ebx") SAVE("esi") SAVE("edi") SAVE("ebp")                                        \
            "mov 20(%esp), %eax; mov 24(%esp), %ebp; mov (%ebp), %ebx; mov 4(%ebp), %ecx;"         \
            "mov 8(%ebp), %edx; mov 12(%ebp), %esi; mov 16(%ebp), %edi; mov 20(%ebp), %ebp;"       \
            instruction "; xchg %eax, 24(%esp);"                                                   \
            "mov %ebx, (%eax); mov %ecx, 4(%eax); mov %edx, 8(%eax); mov %esi, 12(%eax);"          \
            "mov %edi, 16(%eax); mov %ebp, 20(%eax); mov 24(%esp), %eax;"                          \
            RESTORE("ebp") RESTORE("edi") RESTORE("esi") RESTORE("ebx")                            \
            "ret; .cfi_endproc; .size " #name ", . - " #name "; .popsection")
// clang-format on
ENTRY(enter_by_vdso, "call *%gs:0x10");
ENTRY(enter_by_interrupt, "int $0x80");

/* The operation of socketcall(2) that does the same, or 0. */
static long socket_operation(long number)
{
    static const long numbers[] = {
        [SYS_CONNECT] = __NR_connect,   [SYS_ACCEPT4] = __NR_accept4,  [SYS_SENDTO] = __NR_sendto,
        [SYS_RECVFROM] = __NR_recvfrom, [SYS_SENDMSG] = __NR_sendmsg,  [SYS_RECVMSG] = __NR_recvmsg,
        [SYS_SENDMMSG] = __NR_sendmmsg, [SYS_RECVMMSG] = __NR_recvmmsg};
    for (size_t operation = 1; operation < COUNT(numbers); operation++)
        if (numbers[operation] == number)
            return operation;
    return 0;
}

/* Rounds take turns among the ways into the kernel, and between a socket call's two numbers. */
static long enter_kernel(long number, long registers[6])
{
    enum {
        IPC_SEMTIMEDOP = 4
    };
    long (*enter)(long, long[6]) = trial->round & 2 ? enter_by_interrupt : enter_by_vdso;
    if (number == -1)
        return enter(SYS_ipc, (long[]){IPC_SEMTIMEDOP, registers[0], registers[2], 0, registers[1],
                                       registers[3]});
    if (trial->round % 2 == 0 && socket_operation(number))
        return enter(SYS_socketcall, (long[6]){socket_operation(number), (long)registers});
    return enter(number, registers);
}
#endif

long call(long number, const long arguments[6])
{
    long registers[6];
    memcpy(registers, arguments, sizeof registers);
    /* A sampler stops threads that it saw running, so the call should follow some work. */
    SPIN(trial->round * 7919 % 40000);
    uint64_t start = wall_ns();
    trial->calling = true;
    long result = enter_kernel(number, registers);
    trial->calling = false;
    trial->elapsed = wall_ns() - start;
    EXPECT(memcmp(registers, arguments, sizeof registers), 0);
    return result;
}
