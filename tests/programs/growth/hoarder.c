/* hoarder WHAT COUNT: makes COUNT of one thing, to show how a profiler's cost grows with it. */
#include <dwell.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    PLACES = 1 << 20,
    STRIDE = 648391, /* odd, so that it visits every place */
};

static void spin(int turns)
{
    for (volatile int turn = 0; turn < turns; turn++)
        continue;
}

static void *map(long place, int access)
{
    spin(2000);
    return mmap((char *)0x2000000000 + place % PLACES * 2 * PAGE, PAGE, access,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void load(long number)
{
    char path[40];
    snprintf(path, sizeof path, "./plugin-%ld.so", number);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(1);
    ((void (*)(long))dlsym(library, "work"))(1);
}

static void mark(long number)
{
    dwell_frame_begin("frame");
    dwell_task_begin("task");
    spin(20);
    dwell_task_end();
    dwell_counter("number", (double)number);
    dwell_frame_end("frame");
}

int main(int count, char **words)
{
    for (long i = 0, end = count > 2 ? strtol(words[2], NULL, 10) : 0; i < end; i++) {
        if (!strcmp(words[1], "marks"))
            mark(i);
        else if (!strcmp(words[1], "libraries"))
            load(i);
        else if (!strcmp(words[1], "kept"))
            map(i * STRIDE, PROT_READ | PROT_WRITE);
        else
            munmap(map(strcmp(words[1], "falling") ? i * STRIDE : end - i, PROT_READ | PROT_EXEC),
                   PAGE);
    }
}
