#include "source/threads/go_thread.h"

#include <stdio.h>
#include <string.h>

/* The start of the runtime's `g`, which its assembly relies on and every release has kept. */
struct goroutine {
    struct address_range stack;
    uint64_t guards[2], panic, defer;
    uint64_t machine; /* its thread's `m`, which opens with the system stack's `g` */
    uint64_t saved_sp, saved_pc, self;
};

enum {
    G_REGISTER = 14,
    G_ALIGNMENT = 32,
    MACHINE_WORDS = 32, /* `curg` is among these, at a place that varies with the release */
    SCANNED_WORDS = 8192,
    MOST_CANDIDATES = 48,
    SMALLEST_STACK = 2048,
};

static bool watch_is_go(struct watch *watch)
{
    if (!watch->was_asked_for_go) {
        char program[32];
        snprintf(program, sizeof program, "/proc/%u/exe", watch->tid);
        watch->is_go = elf_file_has_section(program, ".go.buildinfo");
        watch->was_asked_for_go = true;
    }
    return watch->is_go;
}

static bool may_be_goroutine(uint64_t address)
{
    return address % G_ALIGNMENT == 0 && address >> 16 && !(address >> 47);
}

static bool read_goroutine(const struct watch *watch, uint64_t address, struct goroutine *g)
{
    return may_be_goroutine(address) &&
           watch_read_memory(watch, address, g, sizeof *g) == sizeof *g &&
           g->stack.start < g->stack.end && g->machine;
}

static bool read_machine(const struct watch *watch, uint64_t machine, uint64_t sp,
                         struct go_thread *thread)
{
    uint64_t words[MACHINE_WORDS];
    struct goroutine g;
    if (!machine || watch_read_memory(watch, machine, words, sizeof words) < sizeof words ||
        !read_goroutine(watch, words[0], &g) || g.machine != machine)
        return false;
    uint64_t size = g.stack.end - g.stack.start;
    *thread = (struct go_thread){.system_stack = g.stack,
                                 .owns_system_stack =
                                     !(size & (size - 1)) && g.stack.start % SMALLEST_STACK == 0,
                                 .saved.system_sp = g.saved_sp};
    /* The signal stack's `g` is there too, but was never scheduled. */
    for (size_t i = 1; i < MACHINE_WORDS && !thread->goroutine_stack.end; i++) {
        if (words[i] != words[0] && read_goroutine(watch, words[i], &g) && g.machine == machine &&
            g.self == words[i]) {
            thread->goroutine_stack = g.stack;
            thread->saved.goroutine_sp = g.saved_sp;
            thread->saved.goroutine_pc = g.saved_pc;
        }
    }
    return range_holds(thread->system_stack, sp) || range_holds(thread->goroutine_stack, sp);
}

static bool try_goroutine(struct watch *watch, uint64_t address, uint64_t sp,
                          struct go_thread *thread)
{
    struct goroutine g;
    if (!read_goroutine(watch, address, &g) || !read_machine(watch, g.machine, sp, thread))
        return false;
    watch->go_machine = g.machine;
    return true;
}

/* The runtime's frames hold a `g`. They are the innermost, or else lie outside those of C. */
static bool search_stack(struct watch *watch, uint64_t sp, struct go_thread *thread)
{
    AUTO_FREE uint64_t *words = xmalloc(SCANNED_WORDS * sizeof *words);
    size_t size = watch_read_memory(watch, sp, words, SCANNED_WORDS * sizeof *words), count = 0;
    for (size_t i = 0; i < size / sizeof *words; i++)
        if (may_be_goroutine(words[i]) && words[i] - sp >= size &&
            (!count || words[i] != words[count - 1]))
            words[count++] = words[i];
    for (size_t i = 0; i < LESSER((count + 1) / 2, MOST_CANDIDATES); i++)
        if (try_goroutine(watch, words[i], sp, thread) ||
            try_goroutine(watch, words[count - 1 - i], sp, thread))
            return true;
    return false;
}

bool go_thread_read(struct watch *watch, const struct registers *registers,
                    struct go_thread *thread)
{
    uint64_t sp = registers_sp(registers);
    if (!watch_is_go(watch) || registers->machine != MACHINE_X86_64)
        return false;
    return read_machine(watch, watch->go_machine, sp, thread) ||
           (registers->known >> G_REGISTER & 1 &&
            try_goroutine(watch, registers->value[G_REGISTER], sp, thread)) ||
           search_stack(watch, sp, thread);
}
