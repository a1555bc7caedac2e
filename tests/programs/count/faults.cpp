// Functions fault in their first instructions, which counting has moved.
// Usage: faults throw|skip|forked|crash
#include <csignal>
#include <cstdio>
#include <string>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __x86_64__
__asm__(".text\n"
        ".globl load, divide\n"
        ".type load, @function\n"
        "load: .cfi_startproc\n"
        "    push %rbx\n"
        "    .cfi_def_cfa_offset 16\n"
        "    mov (%rdi), %eax\n"
        "    pop %rbx\n"
        "    .cfi_def_cfa_offset 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size load, . - load\n"
        ".type divide, @function\n"
        "divide: .cfi_startproc\n"
        "    xor %edx, %edx\n"
        "    div %edi\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size divide, . - divide\n");
extern "C" int load(const int *from);
extern "C" int divide(int by);

static bool throws;

static void handle(int signal, siginfo_t *info, void *context)
{
    greg_t &pc = static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_RIP];
    auto function =
        signal == SIGFPE ? reinterpret_cast<greg_t>(divide) : reinterpret_cast<greg_t>(load);
    std::printf("signal %d at +%lld, si_addr %s\n", signal, pc - function,
                reinterpret_cast<greg_t>(info->si_addr) == pc ? "there" : "elsewhere");
    if (throws)
        throw signal;
    pc += 2;
}

int main(int, char **argv)
{
    std::string mode = argv[1];
    if (mode == "forked" && fork())
        return wait(nullptr) < 0;
    throws = mode != "skip";
    struct sigaction action = {};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    if (mode != "crash")
        for (int signal : {SIGSEGV, SIGFPE})
            sigaction(signal, &action, nullptr);
    for (int turn = 0; turn < 4; turn++)
        try {
            turn % 2 ? divide(0) : load(nullptr);
        } catch (int signal) {
            std::printf("caught %d\n", signal);
        }
    return 0;
}
#endif
