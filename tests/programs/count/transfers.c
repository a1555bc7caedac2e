/* Every way for control to reach a function. Truth: calls by "caller>callee". */
#include "workloads/truth.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

enum {
    ROUNDS = 1000,
    THREADS = 40,
    BUSY_CALLS = 3000000,
};

static volatile long cell, ticks;
static jmp_buf escape;

WHOLE long leaf(long n)
{
    return cell + n;
}

static long (*volatile pointer)(long) = leaf;

WHOLE long jumps_straight(long n)
{
    return leaf(n + 1);
}

WHOLE long jumps_by_pointer(long n)
{
    return pointer(n);
}

WHOLE long jumps_sometimes(long n)
{
    return n % 4 ? n : jumps_straight(n);
}

/* One call site reaches leaf both at once and through a tail call. */
WHOLE void calls_each(void)
{
    static long (*volatile const targets[])(long) = {leaf, jumps_straight, leaf, jumps_by_pointer};
    for (long i = 0; i < (long)4 * ROUNDS; i++)
        cell = targets[i % 4](i) & 1;
}

WHOLE long ping(long n);

WHOLE long pong(long n)
{
    return n ? ping(n - 1) : 0;
}

WHOLE long ping(long n)
{
    return n ? pong(n - 1) : 1;
}

/* With optimisation, its loop starts at its first instruction. */
WHOLE void spins(volatile long *left)
{
    while (--*left)
        continue;
}

WHOLE long switches(long n)
{
    switch (n % 7) {
    case 0:
        return cell * 3;
    case 1:
        return cell + 5;
    case 2:
        return cell << 2;
    case 3:
        return cell ^ 9;
    case 4:
        return cell - n;
    case 5:
        return n;
    default:
        return 0;
    }
}

WHOLE void dives(long depth)
{
    if (!depth)
        longjmp(escape, 1);
    if (depth > 0)
        dives(depth - 1);
    cell = 0;
}

WHOLE void *works(void *calls)
{
    for (volatile long i = 0; i < (long)calls; i++)
        leaf(i);
    return NULL;
}

WHOLE void on_tick(int signal)
{
    (void)signal;
    jumps_by_pointer(0);
    __atomic_fetch_add(&ticks, 1, __ATOMIC_RELAXED);
}

WHOLE void forks(char *program)
{
    for (volatile int i = 0; i < 3; i++) {
        pid_t child = fork();
        works((void *)ROUNDS);
        if (!child && i == 1)
            execl(program, program, "again", NULL);
        if (!child && i == 2)
            raise(SIGKILL);
        if (!child)
            _exit(0);
        waitpid(child, NULL, 0);
    }
}

WHOLE void runs_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < THREADS; i += 4) {
        for (int j = 0; j < 4; j++)
            pthread_create(&threads[j], NULL, works, i ? (void *)ROUNDS : (void *)BUSY_CALLS);
        for (int j = 0; j < 4; j++)
            pthread_join(threads[j], NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return works((void *)ROUNDS) != NULL;
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (volatile long i = 0; i < ROUNDS; i++) {
        jumps_sometimes(i);
        switches(i);
        spins(&(long){10});
        if (!setjmp(escape))
            dives(4);
    }
    calls_each();
    ping(ROUNDS);
    runs_threads();
    signal(SIGALRM, SIG_IGN);
    forks(argv[0]);

    truth("works>leaf", 4.0 * BUSY_CALLS + (THREADS - 4 + 7) * ROUNDS);
    truth("calls_each>leaf", 2 * ROUNDS);
    truth("calls_each>jumps_straight", ROUNDS);
    truth("calls_each>jumps_by_pointer", ROUNDS);
    truth("jumps_sometimes>jumps_straight", ROUNDS / 4.0);
    truth("jumps_straight>leaf", ROUNDS * 1.25);
    truth("on_tick>jumps_by_pointer", (double)ticks);
    truth("jumps_by_pointer>leaf", (double)ticks + ROUNDS);
    truth("ping>pong", ROUNDS / 2.0);
    truth("pong>ping", ROUNDS / 2.0);
    truth("main>ping", 1);
    truth("main>spins", ROUNDS);
    truth("main>switches", ROUNDS);
    truth("main>dives", ROUNDS);
    truth("dives>dives", 4 * ROUNDS);
    return 7;
}
