/* Programs whose critical path is known: `shapes NAME`. What is on it is in needed() or a nap, and
 * what is not is in spare(). */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    MESSAGES = 15
};

static double rounds_per_us = 1;
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void work(long us, unsigned long value)
{
    for (long i = (long)((double)us * rounds_per_us); i > 0; i--)
        value = value * value + 12345;
    sink = value;
}

__attribute__((noinline)) void needed(long us)
{
    work(us, 3);
}

__attribute__((noinline)) void spare(long us)
{
    work(us, 5);
}

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* By the quickest of several tries, since an interruption may be counted as CPU time. */
static void calibrate(void)
{
    double least = 1e9;
    for (int i = 0; i < 8; i++) {
        double start = cpu_us();
        work(200000, 7);
        double spent = cpu_us() - start;
        least = spent < least ? spent : least;
    }
    rounds_per_us = 200000 / least;
}

static pthread_t start(void *(*body)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    return thread;
}

static void *long_worker(void *unused)
{
    needed(240000);
    return unused;
}

static void *short_worker(void *unused)
{
    spare(60000);
    return unused;
}

static void join(void)
{
    pthread_t slow = start(long_worker), quick = start(short_worker);
    pthread_join(quick, NULL);
    pthread_join(slow, NULL);
}

static char block[16384];

static void receive(int from)
{
    for (size_t got = 0; got < sizeof block;) {
        ssize_t more = read(from, block + got, sizeof block - got);
        if (more <= 0)
            _exit(0);
        got += (size_t)more;
    }
}

/* Small buffers make thousands of short waits. The last is long, so that its kind is seen. */
static void slow_writer(void)
{
    int ends[2];
    if (pipe(ends))
        exit(1);
    int stage = fork() != 0;
    close(ends[stage]);
    for (int i = 0; i < 1500; i++) {
        if (stage)
            receive(ends[0]);
        stage ? spare(40) : needed(i < 1499 ? 200 : 120000);
        if (!stage && write(ends[1], block, sizeof block) < 0)
            exit(1);
    }
}

/* It runs all the time, and nothing waits for it. */
static void *bystander(void *unused)
{
    for (;;)
        spare(1000);
    return unused;
}

/* The sender never waits, so only the socket tells that the receiver waits for it. The receiver's
 * last wait is long, so that its kind is seen. */
static void listen_to(int receiver, int sender)
{
    pid_t child = fork();
    if (!child) {
        close(receiver);
        int sent = 0;
        do
            needed(++sent == MESSAGES ? 150000 : 10000);
        while (write(sender, "", 1) == 1);
        _exit(0);
    }
    close(sender);
    int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(set, EPOLL_CTL_ADD, receiver, &event);
    for (int i = 0; i < MESSAGES; i++)
        if (epoll_wait(set, &event, 1, -1) != 1 || read(receiver, block, 1) < 1)
            exit(1);
    usleep(30000);
    kill(child, SIGKILL);
}

static void local_socket(void)
{
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    listen_to(ends[0], ends[1]);
}

static void loopback(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (struct sockaddr *)&address, &size) ||
        connect(client, (struct sockaddr *)&address, size))
        exit(1);
    listen_to(client, accept(listener, NULL, NULL));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

__attribute__((noinline)) void nap_on_condition(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += until.tv_nsec >= 970000000;
    until.tv_nsec = (until.tv_nsec + 30000000) % 1000000000;
    pthread_cond_timedwait(&condition, &mutex, &until);
    sink++;
}

static void timeouts(void)
{
    start(bystander);
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < 10; i++)
        nap_on_condition();
}

static pthread_barrier_t barrier;

static void take_turns(int me)
{
    for (int i = 0; i < 16; i++) {
        i % 2 == me ? needed(20000) : spare(4000);
        pthread_barrier_wait(&barrier);
    }
}

static void *other_turns(void *unused)
{
    take_turns(1);
    return unused;
}

static void turns(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    start(other_turns);
    take_turns(0);
}

static void openmp(void)
{
    for (int round = 0; round < 10; round++) {
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 2; i++)
            i == round % 2 ? needed(30000) : spare(6000);
    }
}

int main(int argc, char **argv)
{
#define SHAPE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {SHAPE(join),     SHAPE(slow_writer), SHAPE(local_socket), SHAPE(loopback),
                  SHAPE(timeouts), SHAPE(turns),       SHAPE(openmp)};
    calibrate();
    for (size_t i = 0; argc == 2 && i < sizeof shapes / sizeof *shapes; i++)
        if (!strcmp(argv[1], shapes[i].name)) {
            shapes[i].run();
            return 0;
        }
    return 2;
}
