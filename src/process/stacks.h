/* From a thread's registers and stack bytes to a stack row. New locations are left unnamed. */
#pragma once

#include "process/frames.h"

struct stacks;

struct stack_outcome {
    stack_id stack; /* 0 when the state holds neither registers nor a chain */
    bool truncated; /* it begins with [truncated] */
    bool too_short; /* more stack bytes would have helped, or else what only a stop can read */
};

/* Knows the locations that the store holds already. */
struct stacks *stacks_new(struct store *store, struct modules *modules);
void stacks_free(struct stacks *stacks);
/* For evicting rows: see collect/interface/collector.h. */
void stacks_keep_rows(struct stacks *stacks, struct live_rows *live);
void stacks_forget_rows(struct stacks *stacks, const struct live_rows *live);
/* It sees each list of frames after the providers that were added before. */
void stacks_add_provider(struct stacks *stacks, struct frame_provider provider);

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
