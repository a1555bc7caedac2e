/* From a thread's registers and stack bytes to a stack row. New locations are left unnamed. */
#pragma once

#include "process/address_space.h"

struct stacks;

/* Reads what the copies lack. It is sound only while the thread stands still. */
struct stack_reader {
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
};

/* Whoever makes a process run its instructions at other addresses than their own. */
struct relocator {
    void (*undo)(void *context, uint32_t pid, struct registers *registers);
    void *context;
};

struct stack_outcome {
    stack_id stack; /* 0 when the state holds neither registers nor a chain */
    bool truncated; /* it begins with [truncated] */
    bool too_short; /* and more stack bytes would have helped */
};

/* Knows the locations that the store holds already. */
struct stacks *stacks_new(struct store *store, struct modules *modules);
void stacks_free(struct stacks *stacks);
/* Builds on no stack that it made before. */
void stacks_forget(struct stacks *stacks);
void stacks_set_relocator(struct stacks *stacks, struct relocator relocator);

/* `reader` may be NULL. A user_chain is taken as it is, and is never marked. */
struct stack_outcome stacks_intern(struct stacks *stacks, const struct address_space *space,
                                   const struct thread_state *state,
                                   const struct stack_reader *reader);

/* For another tool's sample, whose user_chain came from frame pointers and is checked against the
 * unwind tables. Never gives 0. */
stack_id stacks_intern_recorded(struct stacks *stacks, const struct address_space *space,
                                const struct thread_state *state);

/* `address` is the process's; with `is_call`, a return address. Unmapped gives [unknown]. */
location_id stacks_location(struct stacks *stacks, const struct address_space *space,
                            uint64_t address, bool is_call);
/* `address` is the module's own, exactly as the row will hold it. */
location_id stacks_module_location(struct stacks *stacks, module_id module, uint64_t address,
                                   bool is_call);
/* Somewhere in the function that begins at `start`. Naming leaves it no address and no line. */
location_id stacks_function_location(struct stacks *stacks, module_id module, uint64_t start);
