/* Does each thing at which counting steps in, and prints what a program could notice of that. As a
 * library, it is only the function that lies across two pages. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int straddles(void);
__asm__(".pushsection .text.straddles, \"ax\"\n"
        ".balign 4096\n.fill 4095, 1, 0xcc\n"
        ".globl straddles\n.type straddles, @function\n"
        "straddles: .cfi_startproc\n mov $42, %eax\n ret\n .cfi_endproc\n"
        ".size straddles, . - straddles\n.popsection");

#ifndef LIBRARY
#include "count/many_pairs.h"

static void on_signal(int signal)
{
    (void)signal;
    _exit(9);
}

static void *tell(void *who)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    int descriptor = dup(STDOUT_FILENO);
    dprintf(descriptor, "%s: descriptor %d, blocked %d %d, result %d\n", (const char *)who,
            descriptor, sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2), straddles());
    close(descriptor);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return tell("exec") != NULL;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, NULL);
    signal(SIGURG, on_signal);
    tell("start");
    many_pairs();

    pthread_t thread;
    pthread_create(&thread, NULL, tell, "thread");
    pthread_join(thread, NULL);
    int (*loaded)(void), status;
    *(void **)&loaded = dlsym(dlopen(argv[1], RTLD_NOW), "straddles");
    dprintf(STDOUT_FILENO, "library: %d\n", loaded());

    pid_t parent = getpid(), child = fork();
    if (getpid() != parent) {
        tell(child ? "fork with a wrong result" : "fork");
        return execl(argv[0], argv[0], NULL);
    }
    waitpid(child, &status, 0);
    tell(status ? "failed child" : "end");
    return 0;
}
#endif
