/* Runs a loop that it has copied to anonymous memory, and lists it in /tmp/perf-PID.map, whose path
 * it prints. Usage: generated listed|twice|link|foreign [WHERE_THE_LINK_LEADS] */
#include "workloads/truth.h"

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

enum {
    SOMEONE_ELSE = 54321
};

REAL void run_generated(void (*code)(long))
{
    for (uint64_t end = cpu_ns() + 80 * MS; cpu_ns() < end;)
        code(1000000);
}

int main(int argc, char **argv)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    puts(path);
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    run_generated((void (*)(long))code);

    FILE *map = fopen(argc > 2 ? argv[2] : path, "w");
    fprintf(map, "%lx %zx hot loop (script:3)\n", (unsigned long)code, sizeof loop);
    if (!strcmp(argv[1], "twice"))
        fprintf(map, "%lx %zx another function\n", (unsigned long)code, sizeof loop);
    fclose(map);
    if (!strcmp(argv[1], "link"))
        return symlink(argv[2], path);
    return strcmp(argv[1], "foreign") == 0 ? chown(path, SOMEONE_ELSE, SOMEONE_ELSE) : 0;
}
