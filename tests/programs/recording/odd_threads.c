/* usage: odd_threads leaderless|worker|poller MILLISECONDS
 * Prints its pid, waits for a line or the end of its input, and then gives that much CPU time to a
 * thread whose main thread has exited, or to one of io_uring's. Exits with 77 without io_uring. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double budget;

static double microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void await_start(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
}

__attribute__((noipa)) static void compute(double until)
{
    while (microseconds(CLOCK_THREAD_CPUTIME_ID) < until)
        for (volatile int step = 0; step < 100000; step++)
            continue;
}

__attribute__((noipa)) static void copy_zeros(double until)
{
    static char bytes[1 << 18];
    int zero = open("/dev/zero", O_RDONLY);
    while (microseconds(CLOCK_THREAD_CPUTIME_ID) < until && read(zero, bytes, sizeof bytes) > 0)
        continue;
}

static void *survivor(void *nothing)
{
    await_start();
    compute(budget / 2);
    copy_zeros(budget);
    usleep(50000);
    printf("truth others %.0f\n", microseconds(CLOCK_THREAD_CPUTIME_ID));
    return nothing;
}

static int use_ring(unsigned flags)
{
    static char bytes[8 << 20];
    struct io_uring_params layout = {.flags = flags, .sq_thread_idle = 1};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout), zero = open("/dev/urandom", O_RDONLY);
    if (ring < 0)
        return 77;
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request =
        mmap(NULL, sizeof *request, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    await_start();
    double others = 0, before = microseconds(CLOCK_PROCESS_CPUTIME_ID);
    while (others < budget) {
        *request = (struct io_uring_sqe){.opcode = IORING_OP_READ,
                                         .flags = flags ? 0 : IOSQE_ASYNC,
                                         .fd = zero,
                                         .addr = (unsigned long)bytes,
                                         .len = sizeof bytes};
        __atomic_fetch_add((unsigned *)(queues + layout.sq_off.tail), 1, __ATOMIC_SEQ_CST);
        if (syscall(SYS_io_uring_enter, ring, 1, 1,
                    IORING_ENTER_GETEVENTS | (flags ? IORING_ENTER_SQ_WAKEUP : 0), NULL, 0) < 0)
            return 1;
        unsigned *head = (unsigned *)(queues + layout.cq_off.head);
        struct io_uring_cqe *results = (struct io_uring_cqe *)(queues + layout.cq_off.cqes);
        if (results[*head % layout.cq_entries].res != sizeof bytes)
            return 3;
        __atomic_fetch_add(head, 1, __ATOMIC_SEQ_CST);
        others = microseconds(CLOCK_PROCESS_CPUTIME_ID) - before;
    }
    usleep(250000); /* so that the last reading from /proc comes after the work */
    printf("truth others %.0f\n",
           microseconds(CLOCK_PROCESS_CPUTIME_ID) - microseconds(CLOCK_THREAD_CPUTIME_ID));
    return 0;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    budget = 1000 * strtod(arguments[2], NULL);
    if (arguments[1][0] != 'l')
        return use_ring(arguments[1][0] == 'p' ? IORING_SETUP_SQPOLL : 0);
    pthread_t thread;
    if (pthread_create(&thread, NULL, survivor, NULL))
        return 1;
    pthread_exit(NULL);
}
