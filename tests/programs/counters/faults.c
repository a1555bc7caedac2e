/* Takes a known number of page faults in each of two functions, with a calm stretch between. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void touch(long pages)
{
    long size = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; page++)
        memory[page * size] = 1;
    munmap((void *)memory, pages * size);
}

__attribute__((noinline)) void many_faults(long pages)
{
    touch(3 * pages);
}

__attribute__((noinline)) void few_faults(long pages)
{
    touch(pages);
}

__attribute__((noinline)) void no_faults(void)
{
    for (volatile long i = 0; i < 5000000; i++) {
    }
}

int main(int count, char **arguments)
{
    long pages = count > 1 ? atol(arguments[1]) : 1000, rounds = count > 2 ? atol(arguments[2]) : 1;
    for (long round = 0; round < rounds; round++) {
        many_faults(pages);
        no_faults();
        few_faults(pages);
        no_faults();
    }
    printf("truth many_faults %ld\ntruth few_faults %ld\n", 3 * pages * rounds, pages * rounds);
    return 0;
}
