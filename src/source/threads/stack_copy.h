/* Copies the whole stack of a thread that is not running. */
#pragma once

#include "base/buffer.h"
#include "process/events/event.h"
#include "source/script_reader.h"

/* Is used again and again, so that no memory is allocated while a thread stands still. */
struct stack_copy {
    struct buffer bytes;
    struct registers registers;
    struct {
        uint64_t address;
        size_t size;
    } parts[2];
    struct go_context go;
    struct buffer script; /* which `bytes` also end with */
    bool left_goroutine;  /* its callers are on a goroutine's stack, and it is not */
};

void stack_copy_take(struct stack_copy *copy, struct watch *watch,
                     const struct registers *registers);
/* Adds the frames of the script that the thread runs. `scripts` may be NULL. */
enum script_reading stack_copy_add_script(struct stack_copy *copy, const struct watch *watch,
                                          struct script_reader *scripts, bool is_stopped);
/* Must follow that for a thread that was stopped. False if the copy has to be dropped. */
bool stack_copy_finish_stop(struct stack_copy *copy, const struct watch *watch,
                            struct script_reader *scripts);
/* Reads a little of a running thread's stack and script, and drops it. That fills the caches for a
 * copy that is about to be taken, which then holds the thread for half as long. */
void stack_copy_rehearse(struct stack_copy *copy, struct watch *watch, uint64_t sp,
                         struct script_reader *scripts);
void stack_copy_free(struct stack_copy *copy);
/* Moves the bytes to `room`, which holds copy->bytes.size, and points `state` at them. */
void stack_copy_place(const struct stack_copy *copy, uint8_t *room, struct thread_state *state);
