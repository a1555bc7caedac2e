/* Allocates where an agent could do harm. The argument picks the case, and each prints "right". */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static volatile sig_atomic_t signals;
static volatile int is_over;

__attribute__((noipa)) static void churn(int times)
{
    for (int i = 0; i < times; i++) {
        errno = EDOM;
        void *volatile block = malloc(100 + i % 900);
        free(block);
        if (errno != EDOM)
            abort();
    }
}

__attribute__((noipa)) static void in_handler(int signal)
{
    munmap(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
    signals += signal == SIGALRM;
}

static void with_signals(void)
{
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals < 100)
        churn(10);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void *churn_until_over(void *unused)
{
    while (!is_over) {
        churn(100);
        usleep(100);
    }
    return unused;
}

static void await_child(void)
{
    int status;
    if (wait(&status) < 0 || status)
        abort();
}

static void with_forks(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, churn_until_over, NULL);
    for (int i = 0; i < 10; i++) {
        if (!fork()) {
            churn(100);
            _exit(0);
        }
        await_child();
    }
    is_over = 1;
    pthread_join(thread, NULL);
}

/* This child runs no fork handlers. */
static void with_clone(void)
{
    churn(10);
    if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
        churn(1000);
        _exit(0);
    }
    await_child();
    churn(10);
}

static void in_coroutine(void)
{
    churn(1000);
}

static void on_a_small_stack(void)
{
    static ucontext_t outer, inner;
    const size_t page = (size_t)getpagesize(), size = 2 * page;
    char *guarded = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guarded + page, size, PROT_READ | PROT_WRITE);
    churn(1);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = guarded + page, .ss_size = size};
    inner.uc_link = &outer;
    makecontext(&inner, in_coroutine, 0);
    swapcontext(&outer, &inner);
}

#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void in_a_sandbox(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_write),
        ALLOW(SYS_brk),
        ALLOW(SYS_exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    churn(1);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
          &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
    churn(30000);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"signals", with_signals},
                 {"forks", with_forks},
                 {"clone", with_clone},
                 {"coroutine", on_a_small_stack},
                 {"sandbox", in_a_sandbox}};
    feclearexcept(FE_ALL_EXCEPT);
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(words[1], cases[i].name) == 0) {
            cases[i].run();
            return fetestexcept(FE_ALL_EXCEPT) || write(1, "right\n", 6) != 6;
        }
    return 2;
}
