/* A process's arguments as an event: each word but the last is followed by a NUL. */
#pragma once

#include "process/events/queue.h"

enum {
    LONGEST_ARGUMENTS = 32 << 10 /* the rest is cut off */
};

/* Reads them from /proc. False if the process is gone, or its exec has not set them up yet. */
bool arguments_push(struct event_queue *queue, uint32_t pid);
/* Whether it is one of those, with the words in `custom`. */
bool event_has_arguments(const struct event *event);

/* Finds them where the kernel put them, if the copy of a stack reaches that far. */
bool arguments_find_in_stack(const struct memory_copy *stack, size_t word_size,
                             struct memory_copy *words);
