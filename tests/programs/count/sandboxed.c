/* Has itself killed for calls that it never makes, and then starts a thread, forks and loads a
 * library. Truth: calls by "caller>callee". */
#include "count/many_pairs.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORBID(call)                                                                               \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void *work(void *unused)
{
    many_pairs();
    return unused;
}

/* With arguments, it runs those as a command instead. */
int main(int argc, char **argv)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        FORBID(memfd_create),
        FORBID(shmat),
        FORBID(mremap),
        FORBID(getpid),
        FORBID(gettid),
        FORBID(tgkill),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) != 0)
        return 1;
    if (argc > 1)
        return execvp(argv[1], argv + 1);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    pid_t child = fork();
    void *library = dlopen("libm.so.6", RTLD_NOW);
    many_pairs();
    if (!library || dlclose(library) != 0)
        return 1;
    int status = 0;
    if (child && waitpid(child, &status, 0) == child)
        truth("many_pairs>leaf", 3 * PAIRS);
    return status != 0;
}
