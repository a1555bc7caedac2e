/* Allows itself only the system calls that it needs, and is killed for any other. It then marks,
 * forks, and contends for a lock on a thread's stack and on a coroutine's.
 * With arguments it forbids only what no loader calls, and executes them. */
#include "workloads/truth.h"

#include <dwell.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define WHEN(call, action)                                                                         \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_##action)
#define CONFINE(otherwise, ...)                                                                    \
    do {                                                                                           \
        struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), __VA_ARGS__,          \
                                      BPF_STMT(BPF_RET, SECCOMP_RET_##otherwise)};                 \
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||                                              \
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,               \
                    &(struct sock_fprog){sizeof rules / sizeof *rules, rules}))                    \
            return 2;                                                                              \
    } while (0)

enum {
    COROUTINE_STACK = 65536
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_confined;

REAL void take_turns(void)
{
    for (int i = 0; i < 100; i++) {
        dwell_task_begin("turn");
        pthread_mutex_lock(&turn);
        usleep(200);
        pthread_mutex_unlock(&turn);
        dwell_task_end();
        usleep(50);
    }
}

REAL void *on_thread(void *unused)
{
    is_confined = -1;
    while (is_confined != 1)
        usleep(1000);
    take_turns();
    for (is_confined = 2;;)
        usleep(1000);
    return unused;
}

REAL void on_coroutine(void)
{
    take_turns();
    while (is_confined != 2)
        usleep(1000);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        CONFINE(ALLOW, WHEN(madvise, KILL_PROCESS), WHEN(getpid, KILL_PROCESS),
                WHEN(gettid, KILL_PROCESS));
        return execv(argv[1], argv + 1);
    }
    /* Nothing is mapped above this stack. */
    char *stack =
        mmap(NULL, 2 * COROUTINE_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + COROUTINE_STACK, COROUTINE_STACK, PROT_NONE);
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = COROUTINE_STACK};
    inner.uc_link = &outer;
    makecontext(&inner, on_coroutine, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, on_thread, NULL);
    while (!is_confined)
        usleep(1000);

    CONFINE(KILL_PROCESS, WHEN(futex, ALLOW), WHEN(clock_nanosleep, ALLOW),
            WHEN(restart_syscall, ALLOW), WHEN(rt_sigprocmask, ALLOW), WHEN(clone, ALLOW),
            WHEN(set_robust_list, ALLOW), WHEN(wait4, ALLOW), WHEN(exit_group, ALLOW));
    dwell_start();
    is_confined = 1;
    swapcontext(&outer, &inner);
    int status = 0;
    if (fork() == 0)
        dwell_counter("child", 1);
    else
        wait(&status);
    _exit(status != 0);
}
