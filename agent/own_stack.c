#include "own_stack.h"

#include "channel.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    SMALLEST_PAGE = 4096,
    SMALLEST_STACK = 16384,
    LEAST_OLD_DESCRIPTOR = 1728,
    /* The kernel maps nothing else this close below the first thread's stack. */
    MAIN_STACK_ROOM = 120 << 20,
    /* Between a thread's descriptor and the end of its stack's memory, for alignment and TLS. */
    MOST_ABOVE_DESCRIPTOR = 1 << 20,
};

extern void *__libc_stack_end;
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _etext[] __attribute__((visibility("hidden")));

static size_t descriptor_size;

void own_stack_prepare(void)
{
    /* glibc publishes it for debuggers, since 2.34. */
    const uint32_t *size = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
    descriptor_size = size ? *size : LEAST_OLD_DESCRIPTOR;
}

/* glibc puts a thread's descriptor at the top of its stack, and notes in it the start and size of
 * that memory. pthread_getattr_np() would tell them, but it allocates and makes a system call. */
static uintptr_t find_stack_start(uintptr_t descriptor)
{
    const uintptr_t *words = (const uintptr_t *)descriptor;
    for (size_t i = 0; i + 1 < descriptor_size / sizeof *words; i++) {
        uintptr_t start = words[i], size = words[i + 1];
        if (start && start < descriptor && size >= SMALLEST_STACK && size < start &&
            start + size - (descriptor + descriptor_size) < MOST_ABOVE_DESCRIPTOR)
            return start;
    }
    return descriptor;
}

/* The agent is built with frame pointers. Each frame begins with the last one's and a return
 * address. */
static uintptr_t programs_return_slot(void)
{
    void *const *frame = __builtin_frame_address(0);
    while ((const char *)frame[1] >= __ehdr_start && (const char *)frame[1] < _etext)
        frame = frame[0];
    return (uintptr_t)&frame[1];
}

uintptr_t own_stack_end(uintptr_t pointer)
{
    static PER_THREAD uintptr_t start;
    uintptr_t descriptor = (uintptr_t)pthread_self();
    if ((uintptr_t)__libc_stack_end - pointer < MAIN_STACK_ROOM)
        return (uintptr_t)__libc_stack_end;
    if (!start)
        start = find_stack_start(descriptor);
    if (pointer >= start && pointer < descriptor)
        return descriptor;
    /* A coroutine's or a signal handler's stack may end with any page, and what lies beyond it may
     * be unmapped by another thread at any moment. */
    return (programs_return_slot() | (SMALLEST_PAGE - 1)) + 1;
}
