/* Programs whose critical path is known: `shapes NAME`. What is on it is in needed() or nap(), and
 * what is not is in spare(). */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

__attribute__((noinline)) void nap(long us)
{
    usleep(us);
    sink++;
}

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void calibrate(void)
{
    double start = cpu_us();
    work(500000, 7);
    rounds_per_us = 500000 / (cpu_us() - start);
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

static void children(void)
{
    for (int i = 0; i < 2; i++)
        if (!fork()) {
            (i ? short_worker : long_worker)(NULL);
            _exit(0);
        }
    while (wait(NULL) > 0)
        ;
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

/* Small buffers make thousands of short waits. */
static void stream(int slow_stage)
{
    int ends[2];
    if (pipe(ends))
        exit(1);
    int stage = fork() != 0;
    close(ends[stage]);
    for (int i = 0; i < 1500; i++) {
        if (stage)
            receive(ends[0]);
        stage == slow_stage ? needed(200) : spare(40);
        if (!stage && write(ends[1], block, sizeof block) < 0)
            exit(1);
    }
}

static void slow_writer(void)
{
    stream(0);
}

static void slow_reader(void)
{
    stream(1);
}

static atomic_bool is_done;

/* It runs all the time, and nothing waits for it. */
static void *bystander(void *unused)
{
    while (!is_done)
        spare(1000);
    return unused;
}

static void ask(int client, int server)
{
    if (!fork()) {
        close(client);
        for (;;) {
            receive(server);
            nap(10000);
            if (write(server, block, sizeof block) < 0)
                _exit(1);
        }
    }
    close(server);
    start(bystander);
    int set = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    epoll_ctl(set, EPOLL_CTL_ADD, client, &event);
    for (int i = 0; i < 30; i++) {
        if (write(client, block, sizeof block) < 0)
            exit(1);
        epoll_wait(set, &event, 1, 5000);
        receive(client);
    }
    close(client);
    wait(NULL);
}

static void local_socket(void)
{
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    ask(ends[0], ends[1]);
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
    ask(client, accept(listener, NULL, NULL));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void *contender(void *unused)
{
    for (int i = 0; i < 400; i++) {
        spare(80);
        pthread_mutex_lock(&mutex);
        needed(200);
        pthread_mutex_unlock(&mutex);
        sink++;
    }
    return unused;
}

static void hot_mutex(void)
{
    pthread_t threads[] = {start(contender), start(contender), start(contender), start(contender)};
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static sem_t items, room;

static void *producer(void *unused)
{
    for (int i = 0; i < 40; i++) {
        spare(4000);
        sem_wait(&room);
        sem_post(&items);
    }
    return unused;
}

/* The stage that has all the CPU time waits for the one that sleeps. */
static void sleepy_stage(void)
{
    sem_init(&items, 0, 0);
    sem_init(&room, 0, 2);
    pthread_t thread = start(producer);
    for (int i = 0; i < 40; i++) {
        sem_wait(&items);
        nap(10000);
        sem_post(&room);
    }
    pthread_join(thread, NULL);
}

static void *sleepy_producer(void *unused)
{
    for (int i = 0; i < 30; i++) {
        nap(10000);
        sem_post(&items);
    }
    return unused;
}

static void sleepy_source(void)
{
    sem_init(&items, 0, 0);
    start(bystander);
    start(sleepy_producer);
    for (int i = 0; i < 30; i++) {
        sem_wait(&items);
        spare(2000);
    }
}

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

static void *flag_setter(void *unused)
{
    long_worker(NULL);
    is_done = 1;
    return unused;
}

static void polling(void)
{
    start(flag_setter);
    while (!is_done)
        usleep(10000);
}

static void *answerer(void *unused)
{
    for (;;) {
        sem_wait(&items);
        needed(100);
        sem_post(&room);
        spare(50);
    }
    return unused;
}

/* Each side waits for the other thousands of times. */
static void ping_pong(void)
{
    sem_init(&items, 0, 0);
    sem_init(&room, 0, 0);
    start(answerer);
    for (int i = 0; i < 1000; i++) {
        needed(200);
        sem_post(&items);
        sem_wait(&room);
    }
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

static void short_regions(void)
{
    for (int round = 0; round < 1000; round++) {
        needed(100);
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 2; i++)
            i ? needed(200) : spare(80);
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
    } shapes[] = {SHAPE(join),          SHAPE(children),     SHAPE(slow_writer),
                  SHAPE(slow_reader),   SHAPE(local_socket), SHAPE(loopback),
                  SHAPE(hot_mutex),     SHAPE(sleepy_stage), SHAPE(timeouts),
                  SHAPE(sleepy_source), SHAPE(turns),        SHAPE(openmp),
                  SHAPE(polling),       SHAPE(ping_pong),    SHAPE(short_regions)};
    calibrate();
    for (size_t i = 0; argc == 2 && i < sizeof shapes / sizeof *shapes; i++)
        if (!strcmp(argv[1], shapes[i].name)) {
            shapes[i].run();
            return 0;
        }
    return 2;
}
