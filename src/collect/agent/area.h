/* The memory that the agent and the recorder share, which is all that their code has in common.
 *
 * One area serves every process of a recording. A thread claims a block, appends records to it and
 * seals it when it is full; the recorder reads it as it grows and then frees it. So a busy thread
 * can use the whole area, and an idle one costs a page. The program can write anything here. */
#pragma once

#include "collect/agent/hold.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define AGENT_LIBRARY "libdwell-agent.so"
/* Every program that inherits LD_PRELOAD tries to load the agent, so its path lets each loader
 * choose. glibc's replaces $PLATFORM, which leads a 32-bit program to an empty library. musl's does
 * not, finds no such file, and goes on in silence. ASan refuses to start unless the path of the
 * first library holds "libasan.so". */
#define AGENT_PRELOAD_FOLDER "libdwell-preload"
#define AGENT_PRELOAD_PATH AGENT_PRELOAD_FOLDER "/before-libasan.so/${PLATFORM}/" AGENT_LIBRARY
#define AGENT_LIBRARY_VARIABLE "DWELL_AGENT"
/* "INODE:PATH". The inode tells the area from whatever took its path after the recorder ended. */
#define AGENT_AREA_VARIABLE "DWELL_AGENT_AREA"
#define AGENT_MAGIC UINT64_C(0x36746e6567616477) /* changes with this layout */

enum {
    AGENT_BLOCKS = 4096,
    AGENT_BLOCK_SIZE = 32768,
    AGENT_LOCKS = 32768,
    AGENT_LONGEST_NAME = 255,
    AGENT_LONGEST_STACK = 24576, /* in one record */
    AGENT_STACK_PIECES = 1024,
    AGENT_LOST_FREE_BITS = 12,
    AGENT_REGISTERS = 14,
    AGENT_LARGEST_PAGE = 65536,
};

/* Each is followed by its fields, and then by its tail. A client of the agent's collector registers
 * them: see client.h. */
enum agent_record_type {
    /* These decide which samples count, so they are stamped with the samples' clock. */
    RECORD_START = 1,
    RECORD_STOP,
    /* These are stamped by agent_marker_time(). */
    RECORD_TASK_BEGIN,  /* a name */
    RECORD_TASK_END,    /* nothing */
    RECORD_COUNTER,     /* a double, and a name */
    RECORD_FRAME_BEGIN, /* a name */
    RECORD_FRAME_END,   /* a name */
    RECORD_FRAME_WHOLE, /* the times of its begin and end, and a name */
    RECORD_THREAD_NAME, /* a name */
    /* A struct agent_lock_event, and a stack. */
    RECORD_LOCK_FIRST_USE,
    RECORD_LOCK_WAITED,
    RECORD_LOCK_RELEASED,
    /* A struct agent_heap_event; the last has a stack too. */
    RECORD_HEAP_BEGIN,
    RECORD_HEAP_RELEASED,
    RECORD_HEAP_ALLOCATED,
    /* The outer bytes of a deep stack, the outermost first, just before the record that has it. */
    RECORD_STACK_PIECE,
    RECORD_SCRIPT_PIECE, /* the same for the frames of the thread's script */
    RECORD_TYPE_COUNT
};

enum agent_block_state {
    BLOCK_FREE,
    BLOCK_CLAIMED,
    BLOCK_OPEN, /* from here on pid and tid are set */
    BLOCK_SEALED,
};

struct agent_block {
    _Alignas(64) _Atomic uint32_t state;
    _Atomic uint32_t used; /* bytes of whole records */
    uint32_t pid, tid;
};

/* Exact totals of one contended lock. `kind` is an enum lock_kind, and is set last. */
struct agent_lock {
    _Alignas(64) _Atomic uint32_t kind;
    uint32_t pid;
    uint64_t address;
    _Atomic uint64_t waits, wait_ns, longest_ns; /* of the waits that have ended */
    _Atomic uint32_t waiters;
    _Atomic uint32_t holder; /* a tid or 0, kept up to date while there are waiters */
    _Atomic bool is_free;    /* its process is long gone, and the recorder has zeroed the rest */
};

struct agent_heap {
    _Atomic uint64_t interval; /* mean bytes between samples; 0 without --heap, and after its end */
    bool adapts;               /* the interval widens where samples come fast */
    /* When a record that ends a block was last lost, by agent_lost_free_index(). */
    _Atomic uint64_t lost_frees[1 << AGENT_LOST_FREE_BITS];
};

/* All mappings of a process count as address 0. */
static inline uint32_t agent_lost_free_index(uint32_t pid, uint64_t address)
{
    return (uint32_t)((address ^ pid) * UINT64_C(0x9e3779b97f4a7c15) >>
                      (64 - AGENT_LOST_FREE_BITS));
}

struct agent_area {
    union {
        uint8_t first_page[AGENT_LARGEST_PAGE];
        struct {
            uint64_t magic;
            bool uses_cycles;  /* markers are stamped with the cycle counter, not CLOCK_MONOTONIC */
            bool tracks_locks; /* --locks */
            _Atomic uint32_t paused;
            _Atomic uint32_t wants_samples;
            _Atomic uint32_t samples_always; /* the source does not rest while paused */
            _Atomic uint64_t heartbeat_ns;   /* when the recorder last looked */

            _Alignas(64) _Atomic uint32_t block_count; /* those beyond were never used */
            _Atomic uint32_t lock_count, free_locks, connections;
            _Atomic uint32_t frees; /* changes whenever a block is freed */
            _Atomic uint32_t seals,
                seals_read; /* the difference is how many blocks wait to be read */
            _Atomic uint64_t lost_records[RECORD_TYPE_COUNT], lost_locks;

            _Alignas(64) struct agent_heap heap;
            struct agent_hold hold;
        };
    };

    struct agent_block blocks[AGENT_BLOCKS];
    /* The agent maps these two apart, and only their start where address space is short. */
    struct agent_lock locks[AGENT_LOCKS];
    uint8_t data[AGENT_BLOCKS][AGENT_BLOCK_SIZE];
};

/* _Alignas would claim that of their addresses too, which mmap aligns only to the true page. */
_Static_assert(offsetof(struct agent_area, locks) % AGENT_LARGEST_PAGE == 0 &&
                   offsetof(struct agent_area, data) % AGENT_LARGEST_PAGE == 0,
               "mmap needs whole pages");

struct agent_record {
    uint64_t time;
    uint16_t type;
    uint16_t size;      /* with this header; a multiple of 8 */
    uint16_t depth;     /* of a task; or how many pieces of the same stack came before */
    uint16_t after_gap; /* the thread lost marks just before this record */
};

struct agent_lock_event {
    uint64_t address, weight_ns;
    uint64_t woken_ns; /* when `waker` ended the wait */
    uint32_t lock;     /* index in the area's locks */
    uint32_t waker;    /* a tid, or 0 */
};

enum agent_heap_action {
    /* Of RECORD_HEAP_BEGIN: what the agent sees of the program's allocator. */
    ALLOCATOR_SEEN,
    ALLOCATOR_UNKNOWN,     /* one that it does not know comes before it */
    ALLOCATOR_UNPATCHABLE, /* it could not divert the functions of one that it knows */
    /* Of RECORD_HEAP_ALLOCATED, which is written after the call. */
    ACTION_ALLOCATED,
    ACTION_REALLOCATED,
    ACTION_MAPPED,
    ACTION_REMAPPED,
    ACTION_MADE_WRITABLE,
    /* Of RECORD_HEAP_RELEASED. These four are written before the call, since another thread may be
     * given the address at once. */
    ACTION_FREE,
    ACTION_REALLOCATE,
    ACTION_UNMAP,
    ACTION_REMAP,
    ACTION_FAILED,   /* the thread's last ACTION_REALLOCATE or ACTION_REMAP did not happen */
    ACTION_RESERVED, /* mapped with no access */
};

struct agent_heap_event {
    uint64_t address, size, interval;
    uint64_t action; /* an enum agent_heap_action */
};

/* The tail of any record with a stack: this, and the bytes from the stack pointer up. Such a record
 * is stamped with CLOCK_MONOTONIC. */
struct agent_stack {
    uint64_t registers[AGENT_REGISTERS]; /* as AGENT_REGISTER_NUMBERS orders them */
    uint64_t script_pieces;              /* how many came before */
};

/* DWARF's numbers of the program counter, the stack pointer, and those that calls preserve. */
#if defined(__x86_64__)
#define AGENT_MACHINE MACHINE_X86_64
#define AGENT_REGISTER_NUMBERS                                                                     \
    {                                                                                              \
        16, 7, 3, 6, 12, 13, 14, 15                                                                \
    }
#elif defined(__aarch64__)
#define AGENT_MACHINE MACHINE_AARCH64
#define AGENT_REGISTER_NUMBERS                                                                     \
    {                                                                                              \
        32, 31, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30                                     \
    }
#endif

static inline uint64_t agent_monotonic(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Reading the cycle counter takes a third of the time that reading the clock does. */
static inline uint64_t agent_marker_time(bool uses_cycles)
{
#if defined(__x86_64__)
    if (uses_cycles)
        return __builtin_ia32_rdtsc();
#endif
    (void)uses_cycles;
    return agent_monotonic();
}
