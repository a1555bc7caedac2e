/* Runs a program one instruction at a time, and keeps its true call stack by watching calls,
 * returns and signals. It reads no unwind table. */
#pragma once

#include "arch/registers.h"
#include "base/vector.h"

#include <sys/types.h>

struct shadow_frame {
    uint64_t address; /* where control will come back to */
    uint64_t sp;      /* the stack pointer is at least this by then */
    bool is_call;
};

struct stepper {
    pid_t pid;
    struct registers registers;
    struct VECTOR(struct shadow_frame) shadow; /* from the root */
    int pending_signal, stops_left;
    bool made_system_call; /* in the last step */
};

/* Stops at the program's first instruction, or else where it first stops itself. */
void stepper_start(struct stepper *stepper, const char *program, bool from_exec);
/* False once it has stopped itself for the second time. */
bool stepper_step(struct stepper *stepper);
void stepper_end(struct stepper *stepper);
