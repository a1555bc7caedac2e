/* restless SECONDS LIBRARY: a mostly idle server in which nothing happens twice. Threads,
 * processes, copies of LIBRARY, mappings, marks, locks, sockets, heap blocks and generated code
 * come and go. */
#include <dwell.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    HELD_BLOCKS = 64,
    SPINS = 300000,
};

extern char **environ;

struct request {
    pthread_mutex_t lock;
    int sockets[2];
    char name[16];
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void *serve(void *argument)
{
    struct request *request = argument;
    char byte;
    pthread_setname_np(pthread_self(), request->name);
    dwell_task_begin(request->name);
    pthread_mutex_lock(&request->lock);
    pthread_mutex_unlock(&request->lock);
    ssize_t size = read(request->sockets[0], &byte, 1);
    dwell_counter(request->name, (double)size);
    dwell_task_end();
    return NULL;
}

static void make_request(long number)
{
    static void *held[HELD_BLOCKS];
    struct request request = {.lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t thread;
    snprintf(request.name, sizeof request.name, "job-%d", (int)number);
    dwell_frame_begin(request.name);
    free(held[number % HELD_BLOCKS]);
    held[number % HELD_BLOCKS] = malloc(20000 + (size_t)number % 50000);
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, request.sockets);
    pthread_mutex_lock(&request.lock);
    pthread_create(&thread, NULL, serve, &request);
    usleep(20000);
    pthread_mutex_unlock(&request.lock);
    usleep(70000);
    close(request.sockets[1]);
    pthread_join(thread, NULL);
    close(request.sockets[0]);
    dwell_frame_end(request.name);
}

static void use_library(const char *original, long number)
{
    char path[64];
    snprintf(path, sizeof path, "./plugin-%d-%ld.so", getpid(), number);
    int from = open(original, O_RDONLY | O_CLOEXEC);
    int to = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    sendfile(to, from, NULL, 1 << 24);
    close(from);
    close(to);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(1);
    ((void (*)(long))dlsym(library, "work"))(SPINS);
    make_request(number);
    dlclose(library);
    unlink(path);
}

static int open_jitdump(void)
{
    char path[32];
    const uint32_t header[10] = {0x4a695444, 1, sizeof header};
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    int dump = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (write(dump, header, sizeof header) < 0 ||
        mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
        exit(1);
    return dump;
}

/* A loop that counts its argument down, at an address that was never used. */
static void run_generated_code(int dump, long number)
{
#ifdef __x86_64__
    static const uint8_t loop[8] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
    static const uint32_t loop[4] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif
    char *code = mmap((char *)0x2000000000 + number * 2 * PAGE, PAGE,
                      PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct {
        uint32_t id, size;
        uint64_t time, thread, mapped_at, address, code_size, index;
        char name[24], code[sizeof loop];
    } load = {0,
              sizeof load,
              now_ns(),
              0,
              (uintptr_t)code,
              (uintptr_t)code,
              sizeof loop,
              .index = (uint64_t)number};
    snprintf(load.name, sizeof load.name, "compiled_%014d", (int)number);
    memcpy(load.code, memcpy(code, loop, sizeof loop), sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    if (write(dump, &load, sizeof load) < 0)
        exit(1);
    ((void (*)(long))(uintptr_t)code)(SPINS);
    munmap(code, PAGE);
}

int main(int count, char **words)
{
    if (count < 3) {
        make_request(getpid());
        return 0;
    }
    uint64_t end = now_ns() + strtoull(words[1], NULL, 10) * 1000000000;
    int dump = open_jitdump();
    for (long number = 0; now_ns() < end; number++) {
        char argument[32];
        pid_t child;
        snprintf(argument, sizeof argument, "child-%ld", number);
        run_generated_code(dump, number);
        if (number % 8 == 0)
            use_library(words[2], number);
        else if (number % 8 != 4)
            make_request(number);
        else if (!posix_spawn(&child, words[0], NULL, NULL, (char *[]){words[0], argument, NULL},
                              environ))
            waitpid(child, NULL, 0);
    }
}
