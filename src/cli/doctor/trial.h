/* Takes real samples of a process of its own, which computes, makes system calls and sleeps by
 * turns. A sample counts only if its copy of the stack holds a word that the process put there. */
#pragma once

#include "source/obstacle.h"
#include "source/source.h"

enum proof {
    PROOF_SAMPLE,
    PROOF_WAIT,
    PROOF_KERNEL_FRAMES,
    PROOF_CYCLES,
    PROOF_WHOLE_CPU, /* by an event that is bound to no process */
};

struct trial {
    enum proof proof;
    bool by_ptrace;
    bool as_stranger;   /* to the process, as with -p, rather than as its parent */
    uint32_t frequency; /* 0: the usual one */
};

/* Zeroed once it has the proof. The caller must have no other threads. */
struct obstacle trial_run(struct trial trial);
