/* The memory that a program counts in, which the recorder maps too, so that the counts outlive a
 * crash or an exec. The program can write anything here.
 *
 * Each thread has a block of its own, found through the GS register, so counting needs no lock.
 * Threads that start without a tracer share their parent's. That spoils only counts: no offset in a
 * block leads out of it, and no chain can loop. */
#pragma once

#include <stdint.h>

/* Entries are chained by their offset from GS, and only upward. A signal handler may cut one from
 * its chain, and an equal one is then added, so they are read in order and summed. */
struct count_slot {
    uint32_t next;
    uint32_t function; /* from 1 */
    uint64_t caller;   /* a return address, or the complement of a jump's address */
    uint64_t count;
};

/* What a thread may ask of the tracer. It spins until it is answered, since a signal would outlive
 * a killed tracer and any system call may be one that a seccomp filter forbids. */
enum count_request {
    REQUEST_ROOM,      /* its block is full */
    REQUEST_LIBRARIES, /* the loader is changing the set of libraries */
    REQUEST_KINDS,
};

/* A thread that spins is at most this far past the address in its RCX, and has `control` in RAX. It
 * needs neither RCX nor R11 there, so it can be made to do system calls. */
#define COUNT_SPIN_SIZE 53

#define COUNT_MAGIC UINT64_C(0x746e756f63777764)

/* The buckets, of 32 bits each, lie just before it. */
struct count_block {
    struct count_slot none; /* offset 0 ends a chain, and matches nothing */
    int64_t first_bucket;   /* minus their number, which is a power of two */
    uint64_t used, limit;   /* offsets: of the next free slot, and of the first that does not fit */
    uint64_t control;       /* the address of the struct count_control */
    uint64_t magic;
    uint8_t is_asked[REQUEST_KINDS], is_served[REQUEST_KINDS];
    uint8_t doorbell; /* set again and again while the thread spins */
    struct count_slot slots[];
};

/* One page for all threads of a program and of its forks. */
struct count_control {
    uint8_t doorbell;   /* set with that of any block */
    uint8_t has_missed; /* a call went uncounted, because the program had changed GS */
    uint8_t unused[4086];
    /* A robust futex that the tracer holds. However that ends, the kernel clears its id here. */
    uint32_t tracer, reserved;
};

#define COUNT_GOLDEN 0x9e3779b1U
#define COUNT_HASH_SHIFT 10

/* As the trampolines compute it. */
static inline int64_t count_bucket(int64_t first_bucket, const struct count_slot *slot)
{
    uint32_t hash = ((uint32_t)slot->caller + slot->function) * COUNT_GOLDEN;
    return (int64_t)(hash >> COUNT_HASH_SHIFT) | first_bucket;
}
