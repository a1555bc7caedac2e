/* What each machine's calling convention, kernel and C libraries leave on a stack. */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"

struct convention {
    unsigned word, pc, sp, fp;
    unsigned link;      /* the register that a call leaves its return address in, or `pc` */
    uint64_t preserved; /* the registers that a callee keeps */
    /* Takes off the signature that pointer authentication adds to a return address. */
    uint64_t address_mask;
};

/* NULL for an unknown machine. */
const struct convention *convention_of(enum machine machine);

/* Code, wherever it is kept. `bytes_at` gives what follows an address, or nothing. */
struct code_view {
    enum machine machine;
    struct cursor (*bytes_at)(void *context, uint64_t address);
    void *context;
};

/* Whether the instruction that ends at `address` can be a call. */
bool follows_call(const struct code_view *code, uint64_t address);
/* Where that call goes if it is a direct one, else 0. */
uint64_t direct_callee_before(const struct code_view *code, uint64_t address);
/* Whether this is a return address that makecontext or Go plants at the root of a new stack. */
bool is_planted_root(const struct code_view *code, uint64_t address);
/* Whether this follows the system call in clone, whose result is 0 in the new thread. */
bool follows_clone(const struct code_view *code, uint64_t address);
/* Whether this is in the part of musl's clone that only the new thread runs. It has no tables. */
bool is_thread_root(const struct code_view *code, uint64_t address);

/* If `address` lies in a trampoline that returns from a signal handler, gives each interrupted
 * register's offset from the stack pointer, or -1. */
bool signal_frame_at(const struct code_view *code, uint64_t address,
                     int32_t offsets[REGISTER_COUNT]);
