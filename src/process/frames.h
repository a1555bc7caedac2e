/* A thread's frames, after unwinding and before they become a stack row.
 *
 * The unwinder knows only machine code on one stack. A frame provider knows more about some part of
 * the program, such as a language's runtime, and rewrites the list: it may insert, replace and drop
 * frames, or go on unwinding on another stack. Stack pointers tell it where its own frames belong.
 */
#pragma once

#include "process/address_space.h"
#include "unwind/walk.h"

struct stack_frame {
    /* The stack pointer, where the frame's memory begins; it ends at its caller's. 0 if unknown. */
    uint64_t sp;
    uint64_t address;     /* the module's own, and less one for a return address */
    module_id module;     /* 0 for an address that was not mapped */
    location_id location; /* if a provider sets this, it stands for `address` and `module` */
    bool is_return;
    bool is_inferred; /* it was deduced, not read, which puts its callers in doubt too */
};

/* A zeroed one is ready. One is meant to serve many samples. */
struct frame_list {
    struct VECTOR(struct stack_frame) frames; /* the leaf first */
    enum unwind_end end;                      /* unless that is UNWIND_WHOLE, callers are missing */
    bool needs_stop; /* a provider lacks frames that can be read only while the thread is stopped */
    struct unwind_result walk; /* scratch space */
};

/* Reads what the copies of a stack lack. It is sound only while the thread stands still. */
struct stack_reader {
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
};

struct frame_providers VECTOR(struct frame_provider);

/* What is known of a thread at the moment of a sample. */
struct sampled_thread {
    const struct address_space *space;
    const struct thread_state *state;
    const struct stack_reader *reader;       /* may be NULL */
    const struct frame_providers *providers; /* in the order in which they see the list */
};

/* Either function may be NULL. */
struct frame_provider {
    void (*rewrite)(void *context, const struct sampled_thread *thread, struct frame_list *list);
    /* For one that makes a process run instructions away from their own addresses. Takes the
     * registers of an interrupted frame back to the original code, whose unwind tables then hold.
     */
    void (*undo_relocation)(void *context, uint32_t pid, struct registers *registers);
    void *context;
};

enum frames_origin {
    FRAMES_FROM_REGISTERS,
    FRAMES_FROM_CHAIN,         /* the state's user_chain, as it is */
    FRAMES_FROM_FRAME_POINTERS /* the same, checked against the unwind tables */
};

/* Fills the list anew, and has the providers rewrite it. */
void frame_list_fill(struct frame_list *list, const struct sampled_thread *thread,
                     enum frames_origin origin);
void frame_list_free(struct frame_list *list);

/* Does the unwinder's part of that beforehand, for thread_state.walked, or returns false. It
 * changes nothing else, so several threads may call it at once. */
bool frames_walk_ahead(const struct address_space *space, const struct thread_state *state,
                       struct unwind_result *result);

/* The frame for an address of the process; with `is_return`, a return address. */
struct stack_frame stack_frame_at(const struct address_space *space, uint64_t address,
                                  bool is_return);

/* The rest is for providers. */

/* Appends the frames from `registers` on, whose program counter is a return address. */
void frame_list_continue(struct frame_list *list, const struct sampled_thread *thread,
                         const struct registers *registers);
/* Puts `count` frames, the leaf first, in the place of `dropped` frames from `index` on. */
void frame_list_splice(struct frame_list *list, size_t index, size_t dropped,
                       const struct stack_frame *frames, size_t count);
/* A word of the thread's stacks, if it was copied or can still be read. */
bool sampled_thread_read(const struct sampled_thread *thread, uint64_t address, uint64_t *word);
