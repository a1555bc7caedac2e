/* Fills pages of each kind, and prints how many. The argument picks a scene. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define MB ((size_t)1 << 20)

enum {
    PAGE = 4096,
    PIECE = 2000,
    PIECES = 8192,
};

static void *volatile kept;
static pthread_barrier_t filled;

static inline __attribute__((always_inline)) void *fill(void *start, size_t size)
{
    for (size_t at = 0; at < size; at += PAGE)
        ((volatile char *)start)[at] = 1;
    return start;
}

static void *map(size_t size, int flags)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void read_pages(const volatile char *start, size_t size)
{
    for (size_t at = 0; at < size; at += PAGE)
        (void)start[at];
}

static void tell_status(const char *label)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, label, strlen(label)))
            printf("truth %s %ld\n", label, strtol(line + strlen(label) + 1, NULL, 10) << 10);
    fclose(status);
}

/* Of 16 MB in small blocks, an eighth stays. */
static APART void leave_holes(void)
{
    static char *pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        kept = pieces[i] = memset(malloc(PIECE), 1, PIECE);
    for (size_t i = 0; i < PIECES; i++)
        if (i % 8 != 7)
            free(pieces[i]);
}

static APART void *fill_block(size_t size)
{
    return kept = fill(malloc(size), size);
}

static APART void leave_untouched(void)
{
    kept = malloc(256 * MB);
    kept = map(64 * MB, MAP_PRIVATE);
    read_pages(kept, 16 * MB);
}

static APART void fill_mapping(void)
{
    kept = fill((char *)map(1024 * MB, MAP_PRIVATE) + 512 * MB, 12 * MB);
}

static APART char *fill_shared(void)
{
    return kept = fill(map(8 * MB, MAP_SHARED), 8 * MB);
}

static void map_file(void)
{
    int file = open(".", O_TMPFILE | O_RDWR, 0600);
    if (file < 0 || ftruncate(file, 10 * MB))
        exit(1);
    read_pages(mmap(NULL, 10 * MB, PROT_READ, MAP_PRIVATE, file, 0), 10 * MB);
}

static void *fill_stack(void *unused)
{
    char room[6 * MB];
    fill(room, sizeof room);
    pthread_barrier_wait(&filled);
    pause();
    return unused;
}

static void fill_all(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 7 * MB);
    pthread_barrier_init(&filled, NULL, 2);
    pthread_create(&thread, &attributes, fill_stack, NULL);
    pthread_barrier_wait(&filled);
    leave_holes();
    leave_untouched();
    fill_mapping();
    fill_shared();
    map_file();
    fill_block(24 * MB);
}

/* One write to each 2 MB, which the kernel may answer with a huge page. */
static APART void fill_huge(void)
{
    char *start = aligned_alloc(2 * MB, 64 * MB);
    madvise(start, 64 * MB, MADV_HUGEPAGE);
    for (size_t at = 0; at < 64 * MB; at += 2 * MB)
        ((volatile char *)start)[at] = 1;
}

/* Each of three children copies 4 MB of its parent's 24, and reads what they all share. */
static void fork_readers(void)
{
    char *block = fill_block(24 * MB), *shared = fill_shared(), byte = 0;
    int ready[2], done[2];
    if (pipe(ready) || pipe(done))
        exit(1);
    for (size_t i = 0; i < 3; i++) {
        if (fork())
            continue;
        close(done[1]);
        read_pages(shared, 8 * MB);
        fill(block + i * 4 * MB, 4 * MB);
        _exit(write(ready[1], &byte, 1) != 1 || read(done[0], &byte, 1));
    }
    for (size_t i = 0; i < 3; i++)
        if (read(ready[0], &byte, 1) != 1)
            exit(1);
    close(done[1]);
    while (wait(NULL) > 0)
        continue;
}

static APART void touch_much(void)
{
    kept = fill(malloc(96 * MB), 96 * MB);
}

static APART void touch_little(void)
{
    kept = fill(malloc(32 * MB), 32 * MB);
}

static APART void grow(size_t steps, useconds_t pause)
{
    while (steps--) {
        kept = fill(malloc(MB), MB);
        usleep(pause);
    }
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";
    if (!strcmp(scene, "all")) {
        fill_all();
    } else if (!strcmp(scene, "brief")) {
        free(fill_block(40 * MB));
        grow(4, 1000);
    } else if (!strcmp(scene, "huge")) {
        fill_huge();
    } else if (!strcmp(scene, "forks")) {
        fork_readers();
    } else if (!strcmp(scene, "touches")) {
        /* Huge pages would leave few faults to sample. */
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
        usleep(100000);
        touch_much();
        usleep(20000);
        touch_little();
        usleep(400000);
    } else if (!strcmp(scene, "grow")) {
        grow(strtoul(words[2], NULL, 10), (useconds_t)strtoul(words[3], NULL, 10));
    } else if (!strcmp(scene, "dies")) {
        grow(100, 10000);
        raise(SIGKILL);
    } else if (!strcmp(scene, "rest")) {
        fill_block(24 * MB);
        puts("ready");
        fflush(stdout);
        usleep((useconds_t)strtoul(words[2], NULL, 10));
    }
    tell_status("VmHWM");
    tell_status("RssAnon");
    return 0;
}
