/* A program that is stopped now and then, and run one instruction at a time. */
#pragma once

#include "arch/registers.h"
#include "base/vector.h"

#include <sys/types.h>

enum {
    CHECKED_VECTORS = 16,
    CHECKED_VECTOR_BYTES = 32
};

/* Before one instruction. */
struct moment {
    struct registers registers;
    uint8_t vectors[CHECKED_VECTORS][CHECKED_VECTOR_BYTES];
    uint64_t address; /* of its memory operand, as Zydis works it out; 0: none */
};

struct moments VECTOR(struct moment);

/* Its output is thrown away. */
pid_t tracee_start(char **command);
/* Lets it run for so long. False when it has ended. */
bool tracee_run(pid_t pid, uint64_t nanoseconds);
/* Replaces `moments` with its next steps, up to a system call. A repeated instruction is one. */
void tracee_step(pid_t pid, size_t count, struct moments *moments);
struct registers tracee_registers(pid_t pid);
void tracee_end(pid_t pid);
