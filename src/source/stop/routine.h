/* The few instructions that carry out a detour inside the profiled process.
 *
 * They start with the stack pointer at a list of steps. A step is ROUTINE_STEP_WORDS words: a
 * system call's number and arguments, where to add its result, the least result that leads to the
 * next step, and the address of the saved registers. Those are as many words: the registers that
 * hold a call's number and arguments, the flags, PC and SP. They end ROUTINE_RED_ZONE below SP.
 *
 * A step with nowhere to add its result is the last. Its result replaces the saved one, unless it
 * equals the least. */
#pragma once

#include "source/stop/tracee.h"

enum {
    ROUTINE_SIZE = 128,
    ROUTINE_STEP_WORDS = 10,
    ROUTINE_SAVED_PC = 8, /* which word */
    ROUTINE_RED_ZONE = 128,
};

/* Copies the routine into a stopped thread's process, unless it is there. Returns its address, or 0
 * when there is no room. It maps nothing and makes the process do nothing. */
uint64_t routine_install(struct tracee tracee);
uint64_t routine_install_at(struct tracee tracee, uint64_t room);
/* For a thread that is in the routine's system call, the address of the saved registers. Else 0. */
uint64_t routine_saved_registers(struct tracee tracee, uint64_t pc, uint64_t sp);
