#include "process/events/arguments.h"

#include "base/clock.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char owner;

bool arguments_push(struct event_queue *queue, uint32_t pid)
{
    /* Stamped first: if it executes another program meanwhile, that event comes later. */
    uint64_t time = clock_now();
    AUTO_FREE char *path = xformat("/proc/%u/cmdline", pid), *words = xmalloc(LONGEST_ARGUMENTS);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, words, LONGEST_ARGUMENTS);
    if (length <= 0)
        return false;
    size_t size = (size_t)length - !words[length - 1];
    /* A server that gives itself a title pads it. */
    bool is_padded = size > 1 && (memchr(words, ' ', strnlen(words, size)) ||
                                  (!words[size - 1] && !words[size - 2]));
    while (is_padded && size && (!words[size - 1] || words[size - 1] == ' '))
        size--;
    struct event *event = event_new(EVENT_CUSTOM, pid, pid, time, size);
    event->custom.owner = &owner;
    event->custom.data = memcpy(event_extra(event), words, size);
    event->custom.size = size;
    event_queue_push(queue, event);
    return true;
}

bool event_has_arguments(const struct event *event)
{
    return event->type == EVENT_CUSTOM && event->custom.owner == &owner;
}

struct stack_words {
    const struct memory_copy *copy;
    size_t word_size, count;
};

/* Past the end of the copy, a word that is neither a count nor a pointer into it. */
static uint64_t word_at(const struct stack_words *stack, size_t index)
{
    uint64_t word = 0;
    if (index >= stack->count)
        return UINT64_MAX;
    memcpy(&word, stack->copy->bytes + index * stack->word_size, stack->word_size);
    return word;
}

/* The environment's pointers, a null, and the auxiliary vector, which gives the page size. */
static bool precedes_auxiliary_vector(const struct stack_words *stack, size_t index)
{
    while (index < stack->count && word_at(stack, index))
        index++;
    /* unsetenv() leaves more nulls. */
    while (!word_at(stack, index))
        index++;
    for (; word_at(stack, index) - 1 < 64; index += 2)
        if (word_at(stack, index) == AT_PAGESZ)
            return word_at(stack, index + 1) == (uint64_t)getpagesize();
    return false;
}

/* getopt() reorders the pointers, so the words are taken as they lie. A program that has changed
 * the words themselves fails the check that each pointer leads to the start of one. */
static bool read_vector(const struct stack_words *stack, size_t index, struct memory_copy *words)
{
    const struct memory_copy *copy = stack->copy;
    uint64_t count = word_at(stack, index), first = UINT64_MAX, last = 0;
    if (!count || count >= stack->count || word_at(stack, index + 1 + count))
        return false;
    for (size_t i = 1; i <= count; i++) {
        uint64_t offset = word_at(stack, index + i) - copy->address;
        if (offset >= copy->size || offset <= (index + count) * stack->word_size ||
            (i > 1 && copy->bytes[offset - 1]))
            return false;
        first = LESSER(first, offset);
        last = GREATER(last, offset);
    }
    const uint8_t *end = memchr(copy->bytes + last, 0, copy->size - last);
    uint64_t separators = 0;
    for (uint64_t at = first; at < last; at++)
        separators += !copy->bytes[at];
    if (!end || separators != count - 1 || !precedes_auxiliary_vector(stack, index + count + 2))
        return false;
    *words = (struct memory_copy){copy->address + first,
                                  LESSER((size_t)(end - copy->bytes - first), LONGEST_ARGUMENTS),
                                  copy->bytes + first};
    return true;
}

bool arguments_find_in_stack(const struct memory_copy *copy, size_t word_size,
                             struct memory_copy *words)
{
    const struct stack_words stack = {copy, word_size, copy->size / word_size};
    for (size_t index = 0; index < stack.count; index++)
        if (read_vector(&stack, index, words))
            return true;
    return false;
}
