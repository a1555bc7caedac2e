#include "collect/calls/inject/arena.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE sizeof(struct count_control)
#define FIRST_SLOT offsetof(struct count_block, slots)
#define SMALLEST_BLOCK UINT64_C(1024)
#define LARGEST_FILE (UINT64_C(1) << 40) /* it is sparse */

/* Only its futex lies in the shared page. The rest, with the links of the thread's list of robust
 * mutexes, lies in a private page behind it, where the program cannot spoil it. */
static pthread_mutex_t *mutex_of(struct count_control *control)
{
    return (pthread_mutex_t *)((uint8_t *)control + offsetof(struct count_control, tracer));
}

static struct count_control *hold_control(int file)
{
    int access = PROT_READ | PROT_WRITE;
    void *pages = mmap(NULL, 2 * PAGE, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    if (mmap(pages, PAGE, access, MAP_SHARED | MAP_FIXED, file, 0) == pages &&
        pthread_mutex_init(mutex_of(pages), &robust) == 0 &&
        pthread_mutex_trylock(mutex_of(pages)) == 0)
        return pages;
    munmap(pages, 2 * PAGE);
    return NULL;
}

struct arena *arena_open(int file, uint64_t address)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    struct arena arena = {.address = address,
                          .mapped = PAGE,
                          .used = PAGE,
                          .capacity = LESSER(limit.rlim_cur, LARGEST_FILE)};
    if (arena.capacity <= PAGE || ftruncate(file, (off_t)arena.capacity) != 0)
        return NULL;
    arena.memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (arena.memory == MAP_FAILED)
        return NULL;
    arena.control = hold_control(file);
    if (arena.control)
        return xmemdup(&arena, sizeof arena);
    munmap(arena.memory, PAGE);
    return NULL;
}

void arena_close(struct arena *arena)
{
    /* Unlocking checks the holder, which the program may have overwritten. */
    arena->control->tracer = (uint32_t)gettid();
    pthread_mutex_unlock(mutex_of(arena->control));
    munmap(arena->control, 2 * PAGE);
    munmap(arena->memory, arena->mapped);
    for (size_t i = 0; i < BLOCK_CLASSES; i++)
        vector_free(&arena->free[i]);
    free(arena);
}

static uint64_t block_size(struct block_place place)
{
    return SMALLEST_BLOCK << 2 * place.size_class;
}

/* Two for each slot. */
static int64_t block_buckets(struct block_place place)
{
    return (int64_t)(block_size(place) / 4 / sizeof(uint32_t));
}

uint64_t block_end(struct block_place place)
{
    return place.offset + block_size(place);
}

uint64_t block_base(struct block_place place)
{
    return place.offset + (uint64_t)block_buckets(place) * sizeof(uint32_t);
}

static size_t block_slots(struct block_place place)
{
    return (block_end(place) - block_base(place) - FIRST_SLOT) / sizeof(struct count_slot);
}

struct count_block *arena_block(const struct arena *arena, struct block_place place)
{
    return (struct count_block *)(arena->memory + block_base(place));
}

size_t arena_slots_used(const struct arena *arena, struct block_place place)
{
    uint64_t used = ((const volatile struct count_block *)arena_block(arena, place))->used;
    return LESSER((GREATER(used, FIRST_SLOT) - FIRST_SLOT) / sizeof(struct count_slot),
                  block_slots(place));
}

struct block_place arena_next(const struct arena *arena, unsigned size_class)
{
    uint64_t lowest = arena->used;
    vector_for_each (offset, &arena->free[size_class])
        lowest = LESSER(lowest, *offset);
    return (struct block_place){lowest, size_class};
}

static bool append(struct arena *arena, struct block_place place)
{
    uint64_t end = block_end(place);
    if (end > arena->capacity)
        return false;
    if (end > arena->mapped) {
        uint64_t size = GREATER(end, 2 * arena->mapped);
        void *memory = mremap(arena->memory, arena->mapped, size, MREMAP_MAYMOVE);
        if (memory == MAP_FAILED)
            return false;
        arena->memory = memory;
        arena->mapped = size;
    }
    arena->used = end;
    return true;
}

static void reuse(struct arena *arena, struct block_place place)
{
    struct addresses *list = &arena->free[place.size_class];
    vector_for_each (offset, list)
        if (*offset == place.offset)
            *offset = list->items[--list->count];
    memset(arena->memory + place.offset, 0, block_base(place) - place.offset);
    memset(arena_block(arena, place)->slots, 0,
           arena_slots_used(arena, place) * sizeof(struct count_slot));
}

bool arena_take(struct arena *arena, struct block_place place)
{
    if (place.offset < arena->used)
        reuse(arena, place);
    else if (!append(arena, place))
        return false;
    /* Field by field, so that a used block is valid throughout. */
    struct count_block *block = arena_block(arena, place);
    block->first_bucket = -block_buckets(place);
    block->used = FIRST_SLOT;
    block->limit = FIRST_SLOT + block_slots(place) * sizeof(struct count_slot);
    block->control = arena->address;
    block->magic = COUNT_MAGIC;
    memset(block->is_asked, false, sizeof block->is_asked);
    memset(block->is_served, true, sizeof block->is_served);
    return true;
}

void arena_give_back(struct arena *arena, struct block_place place)
{
    vector_push(&arena->free[place.size_class], place.offset);
}

void arena_copy(const struct arena *arena, struct block_place from, struct block_place to)
{
    const struct count_block *old = arena_block(arena, from);
    struct count_block *block = arena_block(arena, to);
    uint32_t *buckets_end = (uint32_t *)block;
    for (size_t i = arena_slots_used(arena, from); i-- > 0;) {
        struct count_slot slot = old->slots[i];
        uint32_t *bucket = buckets_end + count_bucket(-block_buckets(to), &slot);
        slot.next = 0;
        if (slot.function) {
            slot.next = *bucket;
            *bucket = (uint32_t)(FIRST_SLOT + i * sizeof slot);
        }
        block->slots[i] = slot;
    }
    block->used = old->used;
    memcpy(block->is_asked, old->is_asked, sizeof block->is_asked);
}
