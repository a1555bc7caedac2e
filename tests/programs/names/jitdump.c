/* Compiles `first`, and later `second` over it, which it then moves. It runs the three for the same
 * time, and logs them in a jitdump file. Usage: jitdump prompt|late|cut */
#include "workloads/truth.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
/* subs x0, x0, #1; b.ne; ret */
static const char loop[] = "\x00\x04\x00\xf1\xe1\xff\xff\x54\xc0\x03\x5f\xd6";
#else
/* dec %rdi; jnz; ret */
static const char loop[] = "\x48\xff\xcf\x75\xfb\xc3";
#endif

static FILE *dump;

#define PUT(type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, dump)

static void begin_record(uint32_t id, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    PUT(uint32_t, id, 16 + size);
    PUT(uint64_t, now.tv_sec * 1000000000ull + now.tv_nsec);
}

static void log_load(const char *name, uint64_t address, uint32_t line)
{
    static const char file[] = "/app/script.toy";
    begin_record(2, 32 + sizeof file);
    PUT(uint64_t, address, 1, address, line);
    fwrite(file, sizeof file, 1, dump);
    begin_record(0, 40 + strlen(name) + 1 + sizeof loop);
    PUT(uint64_t, 0, address, address, sizeof loop, line);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(loop, sizeof loop, 1, dump);
}

REAL void run_generated(char *code)
{
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    for (uint64_t end = cpu_ns() + 150 * MS; cpu_ns() < end;)
        ((void (*)(long))code)(1000000);
}

int main(int argc, char **argv)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    if (argc != 2 || !dump ||
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;
    if (!strcmp(argv[1], "prompt"))
        setbuf(dump, NULL);
    PUT(uint32_t, 0x4a695444, 1, 40, 0, 0, getpid());
    PUT(uint64_t, 0, 0);
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t address = (uintptr_t)code;
    log_load("first", address, 3);
    run_generated(code);
    log_load("second", address, 7);
    run_generated(code);
    begin_record(1, 48);
    PUT(uint64_t, 0, address + 64, address, address + 64, sizeof loop);
    if (strcmp(argv[1], "cut") != 0)
        PUT(uint64_t, 7);
    run_generated(code + 64);
    return 0;
}
