/* Threads, forks and a frequent signal's handler all fill their tables, until the first mapping of
 * them is full too. Truth: calls by "caller>callee". */
#include "count/many_pairs.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 48,
    FORKS = 4,
};

static pthread_barrier_t all;
static _Atomic int rounds;

static void on_alarm(int signal)
{
    (void)signal;
    many_pairs(); // NOLINT(bugprone-signal-handler): it only makes calls
    rounds++;
}

static void *work(void *unused)
{
    on_alarm(0);
    pthread_barrier_wait(&all);
    pthread_barrier_wait(&all);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&all, NULL, THREADS + 1);
    signal(SIGVTALRM, on_alarm);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    pthread_barrier_wait(&all);
    int status = 0;
    for (int i = 0; i < FORKS && !status; i++) {
        pid_t child = i % 2 ? fork() : vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        if (!child) {
            many_pairs(); // NOLINT(clang-analyzer-unix.Vfork)
            _exit(0);
        }
        waitpid(child, &status, 0);
    }
    pthread_barrier_wait(&all);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    signal(SIGVTALRM, SIG_IGN);
    truth("many_pairs>leaf", (rounds + FORKS) * PAIRS);
    return status != 0;
}
