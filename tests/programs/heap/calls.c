/* Each function allocates in one way. The test knows the counts and the bytes. */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) void
#define MB (1L << 20)

static void *volatile kept;

static void *use(void *block)
{
    kept = block;
    return kept;
}

static char *map(size_t size, int access)
{
    return use(mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

__attribute__((constructor)) SITE before_main(void)
{
    use(malloc(77));
}

SITE by_malloc(void)
{
    for (int i = 0; i < 1000; i++)
        free(use(malloc(100)));
    use(malloc(100));
}

SITE by_calloc(void)
{
    free(use(calloc(30, 7)));
}

SITE by_alignment(void)
{
    void *block;
    if (posix_memalign(&block, 64, 1000) == 0)
        free(use(block));
    free(use(aligned_alloc(64, 128)));
    free(use(memalign(256, 300)));
    use(valloc(5000));
}

SITE by_realloc(void)
{
    void *block = use(realloc(use(NULL), 10));
    block = use(realloc(block, 200000));
    block = use(reallocarray(block, 10, 50));
    volatile size_t too_much = PTRDIFF_MAX - MB;
    if (use(realloc(block, too_much)))
        abort();
}

SITE by_strdup(void)
{
    use(strdup(use("eleven char")));
}

SITE by_mmap(void)
{
    munmap(map(2 * MB, PROT_READ | PROT_WRITE), 2 * MB);
    munmap(map(4 * MB, PROT_READ | PROT_WRITE) + MB, MB);
    use(NULL);
}

SITE by_mremap(void)
{
    char *grown = use(mremap(map(MB, PROT_READ | PROT_WRITE), MB, 3 * MB, MREMAP_MAYMOVE));
    use(mremap(grown, 3 * MB, 1L << 55, MREMAP_MAYMOVE));
}

SITE by_reserving(void)
{
    mprotect(map(1024 * MB, PROT_NONE) + MB, 2 * MB, PROT_READ | PROT_WRITE);
    use(NULL);
}

SITE for_a_moment(void)
{
    free(use(malloc(64 * MB)));
    use(NULL);
}

static void *release(void *block)
{
    free(block);
    return NULL;
}

SITE for_a_thread(void **block)
{
    *block = use(malloc(4444));
}

SITE far_down(int depth)
{
    volatile char frame[500];
    frame[0] = 0;
    if (depth)
        far_down(depth - 1);
    else
        use(malloc(555));
    frame[1] = frame[0];
}

SITE for_the_child(void **block)
{
    *block = use(malloc(6666));
}

SITE in_the_child(void)
{
    use(malloc(333));
}

SITE before_exec(void)
{
    use(malloc(888));
}

int main(void)
{
    by_malloc();
    by_calloc();
    by_alignment();
    by_realloc();
    by_strdup();
    by_mmap();
    by_mremap();
    by_reserving();
    for_a_moment();
    far_down(2000);

    void *block;
    pthread_t thread;
    for_a_thread(&block);
    pthread_create(&thread, NULL, release, block);
    pthread_join(thread, NULL);

    for_the_child(&block);
    if (!fork()) {
        free(block);
        in_the_child();
        _exit(0);
    }
    wait(NULL);
    if (!fork()) {
        before_exec();
        execlp("true", "true", NULL);
    }
    wait(NULL);
    puts("done");
}
