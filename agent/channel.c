#include "channel.h"

#include "contention.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct agent_area *area;

static uint32_t pid;

/* Positions are kept here, so that nothing in the shared area can lead a write astray. */
static PER_THREAD struct writer {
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

uint32_t channel_tid(void)
{
    if (!writer.tid)
        writer.tid = (uint32_t)syscall(SYS_gettid);
    return writer.tid;
}

static void open_block(uint32_t index)
{
    uint32_t count = area->block_count;
    while (count <= index && !atomic_compare_exchange_weak(&area->block_count, &count, index + 1))
        continue;
    writer.block = &area->blocks[index];
    writer.data = area->data[index];
    writer.used = 0;
    writer.block->pid = pid;
    writer.block->tid = channel_tid();
    writer.block->used = 0;
    writer.block->state = BLOCK_OPEN;
}

/* The lowest free block is taken, so that few pages are ever touched. */
static __attribute__((noinline)) bool next_block(void)
{
    if (writer.block)
        writer.block->state = BLOCK_SEALED;
    writer.block = NULL;
    uint32_t frees = area->frees + 1;
    for (uint32_t index = 0; writer.frees_when_full != frees && index < AGENT_BLOCKS; index++) {
        uint32_t expected = BLOCK_FREE;
        if (area->blocks[index].state == BLOCK_FREE &&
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
    writer.lost_marks |= type < RECORD_LOCK_FIRST_USE;
    ++*(type < RECORD_LOCK_FIRST_USE ? &area->lost_marks : &area->lost_stacks);
    return NULL;
}

void channel_commit(void)
{
    atomic_store_explicit(&writer.block->used, writer.used, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    writer.busy = false;
}

static void after_fork_in_child(void)
{
    pid = (uint32_t)getpid();
    /* A signal handler may have forked between a reserve and its commit. */
    static struct agent_block nowhere;
    writer = (struct writer){.block = &nowhere, .used = AGENT_BLOCK_SIZE, .busy = writer.busy};
    contention_forget();
}

static struct agent_area *map_area(const char *description)
{
    char *path;
    unsigned long long inode = strtoull(description, &path, 10);
    struct stat status;
    if (*path++ != ':' || stat(path, &status) != 0 || status.st_ino != inode ||
        status.st_size != sizeof *area)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return NULL;
    struct agent_area *mapped =
        mmap(NULL, sizeof *area, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (mapped == MAP_FAILED)
        return NULL;
    if (mapped->magic != AGENT_MAGIC) {
        munmap(mapped, sizeof *area);
        return NULL;
    }
    madvise(mapped, sizeof *area, MADV_DONTDUMP);
    return mapped;
}

__attribute__((constructor)) static void channel_connect(void)
{
    int saved_errno = errno;
    const char *description = secure_getenv(AGENT_AREA_VARIABLE);
    struct agent_area *mapped = description ? map_area(description) : NULL;
    pid = (uint32_t)getpid();
    if (mapped && pthread_atfork(NULL, NULL, after_fork_in_child) == 0) {
        mapped->connections++;
        area = mapped;
    }
    errno = saved_errno;
}
