#include "channel.h"

#include "contention.h"
#include "heap/addresses.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct agent_area *area;
struct mapped_array channel_locks = {.item_size = sizeof(struct agent_lock), .most = AGENT_LOCKS};

static struct mapped_array data = {.item_size = AGENT_BLOCK_SIZE, .most = AGENT_BLOCKS};
static uint32_t pid;
static uint64_t limit_at_start;
/* The kernel clears it in a child, where it can. Only fork() sets it again. */
static bool *is_own_process;

/* Positions are kept here, so that nothing in the shared area can lead a write astray. */
static PER_THREAD struct block_writer {
    struct agent_block *block;
    uint8_t *data;
    uint32_t used, tid;
    uint32_t frees_when_full; /* plus one */
    volatile bool busy;
    bool lost_marks; /* since its last record */
} writer;

uint32_t channel_pid(void)
{
    return pid;
}

/* The number of a thread's CPU clock is made of its tid, which the C library has at hand. */
uint32_t channel_tid(void)
{
    clockid_t clock;
    if (!writer.tid && pthread_getcpuclockid(pthread_self(), &clock) == 0)
        writer.tid = ~(uint32_t)clock >> 3;
    return writer.tid;
}

void channel_fit(uint64_t limit)
{
    mapped_array_fit(&data, limit);
    mapped_array_fit(&channel_locks, limit);
    mapped_array_fit(&contention_slots, limit);
    mapped_array_fit(&sampled_addresses, limit);
}

uint64_t channel_memory_limit(void)
{
    return limit_at_start;
}

bool channel_is_own(void)
{
    return *is_own_process;
}

unsigned channel_backlog(void)
{
    uint32_t read = area->seals_read, waiting = area->seals - read, usable = data.usable;
    return waiting < usable ? waiting * BACKLOG_FULL / usable : BACKLOG_FULL;
}

static void open_block(uint32_t index)
{
    uint32_t count = area->block_count;
    while (count <= index && !atomic_compare_exchange_weak(&area->block_count, &count, index + 1))
        continue;
    writer.block = &area->blocks[index];
    writer.data = mapped_array_at(&data, index);
    writer.used = 0;
    writer.block->pid = pid;
    writer.block->tid = channel_tid();
    writer.block->used = 0;
    writer.block->state = BLOCK_OPEN;
}

/* The lowest free block is taken, so that few pages are ever touched. */
static __attribute__((noinline)) bool next_block(void)
{
    if (writer.block) {
        writer.block->state = BLOCK_SEALED;
        area->seals++;
    }
    writer.block = NULL;
    uint32_t frees = area->frees + 1;
    for (uint32_t index = 0; writer.frees_when_full != frees && index < data.usable; index++) {
        uint32_t expected = BLOCK_FREE;
        if (area->blocks[index].state == BLOCK_FREE && mapped_array_reach(&data, index) &&
            atomic_compare_exchange_strong(&area->blocks[index].state, &expected, BLOCK_CLAIMED)) {
            open_block(index);
            return true;
        }
    }
    writer.frees_when_full = frees;
    return false;
}

struct agent_record *channel_reserve(enum agent_record_type type, size_t size)
{
    size = (sizeof(struct agent_record) + size + 7) & ~(size_t)7;
    if (!writer.busy) {
        writer.busy = true;
        atomic_signal_fence(memory_order_seq_cst);
        if ((writer.block && writer.used + size <= AGENT_BLOCK_SIZE) || next_block()) {
            struct agent_record *record = (struct agent_record *)(writer.data + writer.used);
            writer.used += (uint32_t)size;
            *record = (struct agent_record){
                .type = type, .size = (uint16_t)size, .after_gap = writer.lost_marks};
            writer.lost_marks = false;
            return record;
        }
        writer.busy = false;
    }
    area->lost_records[type]++;
    return NULL;
}

void channel_note_gap(void)
{
    writer.lost_marks = true;
}

void channel_commit(void)
{
    atomic_store_explicit(&writer.block->used, writer.used, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    writer.busy = false;
}

static void after_fork_in_child(void)
{
    /* A signal handler may have forked between a reserve and its commit. */
    static struct agent_block nowhere;
    writer =
        (struct block_writer){.block = &nowhere, .used = AGENT_BLOCK_SIZE, .busy = writer.busy};
    pid = channel_tid();
    *is_own_process = true;
    contention_forget();
}

/* A program may have inherited its sandbox, so what follows makes only the system calls that the
 * loader and the C library have just made to start it. */

/* Newer headers rename strtoul() to a function that older releases lack. */
static uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (uint64_t)(**text - '0');
    return number;
}

static uint64_t memory_limit(void)
{
    struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY}, private = all;
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &private);
    return all.rlim_cur < private.rlim_cur ? all.rlim_cur : private.rlim_cur;
}

/* Returns the process's id, or 0. Not getpid(), which the loader does not call. */
static uint32_t read_status(bool *is_sandboxed)
{
    char text[4096];
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    ssize_t size = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    text[size > 0 ? size : 0] = '\0';
    *is_sandboxed = !strstr(text, "\nSeccomp:\t0");
    const char *id = strstr(text, "\nTgid:\t");
    if (!id)
        return 0;
    id += strlen("\nTgid:\t");
    return (uint32_t)take_number(&id);
}

static struct agent_area *map_area(int descriptor)
{
    const size_t size = offsetof(struct agent_area, locks);
    struct agent_area *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    uint64_t limit = limit_at_start = memory_limit();
    if (mapped->magic == AGENT_MAGIC &&
        mapped_array_map(&data, limit, descriptor, offsetof(struct agent_area, data)) &&
        mapped_array_map(&channel_locks, limit, descriptor, offsetof(struct agent_area, locks)) &&
        (!mapped->tracks_locks || mapped_array_map(&contention_slots, limit, -1, 0)))
        return mapped;
    channel_fit(0);
    munmap(mapped, size);
    return NULL;
}

static int open_area(const char *description)
{
    const char *path = description;
    uint64_t inode = take_number(&path);
    struct stat status;
    /* stat() is a symbol only since glibc 2.33. */
    if (*path++ != ':' || syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0 ||
        status.st_ino != inode || status.st_size != sizeof *area)
        return -1;
    return open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
}

/* A child of clone() or _Fork() runs no handlers, and would write into its parent's blocks. */
static void watch_for_clones(bool is_sandboxed)
{
    static bool unwatched;
    bool *page = is_sandboxed ? MAP_FAILED
                              : mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED)
        madvise(page, sizeof *page, MADV_WIPEONFORK);
    is_own_process = page == MAP_FAILED ? &unwatched : page;
    *is_own_process = true;
}

void channel_connect(void)
{
    bool is_sandboxed = true;
    const char *description = secure_getenv(AGENT_AREA_VARIABLE);
    int descriptor =
        description && (pid = read_status(&is_sandboxed)) ? open_area(description) : -1;
    struct agent_area *mapped = descriptor < 0 ? NULL : map_area(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    if (mapped && !is_sandboxed)
        madvise(data.items, data.mapped, MADV_DONTDUMP);
    if (mapped)
        watch_for_clones(is_sandboxed);
    if (mapped && __register_atfork(NULL, NULL, after_fork_in_child, NULL) == 0) {
        mapped->connections++;
        area = mapped;
    }
}
