/* Prints how many megabytes it can map. Usage: room [LIMIT_MB], which it sets for itself. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    rlim_t limit = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 0;
    if (limit && setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}))
        return 2;
    int count = 0;
    while (mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        count++;
    fprintf(stderr, "room %d\n", count);
    return 0;
}
