/* Reads a thread's Python frames from within, as tracemalloc does at each allocation.
 *
 * They cannot change meanwhile, with or without the GIL, until Python is finalized. That frees the
 * frames of daemon threads, even while they run native code. */
#include "collect/python/walk/walk.h"
#include "script.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>

/* These are NULL in a program without Python. */
#define OF_PYTHON(name) __asm__(name) __attribute__((weak, visibility("default")))
extern uint64_t python_runtime[] OF_PYTHON("_PyRuntime");
const char *python_version(void) OF_PYTHON("Py_GetVersion");
void *python_own_state(void) OF_PYTHON("PyGILState_GetThisThreadState");

enum {
    MOST_SPINS = 1 << 28, /* enough for a capture that has lost its core to get one again */
};

static struct python_layout layout; /* its `minor` is 0 unless frames can be read */
static size_t runtime_size;
static _Atomic unsigned captures;

void script_prepare(void)
{
    if (!python_runtime || !python_version || !python_own_state)
        return;
    const char *version = python_version();
    uint32_t minor = 0;
    for (const char *digit = version + 2; *digit >= '0' && *digit <= '9'; digit++)
        minor = 10 * minor + (uint32_t)(*digit - '0');
    ElfW(Sym) *symbol = NULL;
    if (python_layout_find(minor, python_runtime, &layout))
        layout.minor = 0;
    else if (dladdr1(python_runtime, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        runtime_size = symbol->st_size;
}

bool script_may_run(void)
{
    return layout.minor;
}

static bool is_finalizing(void)
{
    return *(_Atomic uint64_t *)((char *)python_runtime + layout.state.finalizing);
}

/* Not memcpy(), which a sanitizer intercepts. */
static bool read_own(void *context __attribute__((unused)),
                     enum python_memory memory __attribute__((unused)), uint64_t address,
                     void *bytes, size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;
    if (is_finalizing())
        return false;
    size_t at = 0;
    for (; at + sizeof(any_word) <= size; at += sizeof(any_word))
        *(any_word *)((char *)bytes + at) = *(const volatile any_word *)(uintptr_t)(address + at);
    for (; at < size; at++)
        ((char *)bytes)[at] = *(const volatile char *)(uintptr_t)(address + at);
    atomic_thread_fence(memory_order_acquire);
    return !is_finalizing();
}

size_t script_capture(uint8_t *to, size_t room, uintptr_t start, uintptr_t end)
{
    uintptr_t thread = (uintptr_t)python_own_state();
    if (!thread)
        return 0;
    struct python_walk walk = {&layout,        (uintptr_t)python_runtime,
                               read_own,       .stacks = {{start, end}},
                               .snapshot = to, .room = room};
    captures++;
    walk.native_id = python_word(&walk, thread + layout.thread.native_id);
    bool has_frames = python_walk_thread(&walk, thread);
    captures--;
    return has_frames ? walk.size : 0;
}

void script_await_captures(void)
{
    /* After a fork the count may include threads that are gone. */
    static _Atomic bool has_given_up;
    for (int spins = 0; captures && is_finalizing() && !has_given_up; spins++)
        has_given_up = spins == MOST_SPINS;
}

/* The main interpreter's GIL is the only lock of the C library's kind in there. */
bool script_owns_lock(const volatile void *lock)
{
    return (uintptr_t)lock - (uintptr_t)python_runtime < runtime_size;
}
