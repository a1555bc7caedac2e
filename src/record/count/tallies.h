/* The tally blocks of one process. They are System V shared memory, which a thread can map without
 * a descriptor and which goes away with its last user. */
#pragma once

#include "record/count/news.h"
#include "record/count/remote.h"

struct shared_tally {
    struct tally_block *block;
    uint64_t address;      /* in the process */
    uint32_t tid;          /* 0 once its thread has ended; the next thread goes on in it */
    struct addresses told; /* the count of each slot, as the recorder knows it */
};

struct shared_tallies VECTOR(struct shared_tally);

/* Points the thread's GS register at a block of its own. One that is new lies at `address`, in
 * place of what is there, unless that is 0. */
bool tallies_give(struct shared_tallies *tallies, struct remote *remote, uint64_t address);
/* Sends the calls of a thread that has ended. */
void tallies_take_back(struct shared_tallies *tallies, const struct news_desk *desk, uint32_t pid,
                       uint32_t tid);
/* Sends each thread's calls since the last time. They may be running. */
void tallies_tell(struct shared_tallies *tallies, const struct news_desk *desk, uint32_t pid);
void shared_tallies_free(struct shared_tallies *tallies);
