/* Fills some gigabytes, and then times mmap, one touch and munmap, again and again. They all need
 * the lock that a reader of its page tables takes. Each line of input starts a second of that. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum {
    PAGE = 4096
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static char *map(size_t size, int flags)
{
    char *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (start == MAP_FAILED)
        exit(1);
    return start;
}

int main(int count, char **words)
{
    map(strtoul(count > 1 ? words[1] : "1", NULL, 10) << 30, MAP_POPULATE);
    puts("ready");
    for (char line[16]; !fflush(stdout) && fgets(line, sizeof line, stdin);) {
        double start = now(), last = start, longest = 0;
        long turns = 0;
        for (; last - start < 1; turns++) {
            char *page = map(PAGE, 0);
            *page = 1;
            munmap(page, PAGE);
            double end = now();
            longest = end - last > longest ? end - last : longest;
            last = end;
        }
        printf("%ld %f\n", turns, longest);
    }
    return 0;
}
