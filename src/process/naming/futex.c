#include "process/naming/futex.h"

#include "elf/symbols.h"

#include <ctype.h>

enum {
    FRAMES_OF_A_LIBRARY = 6
};

/* "lock" must not be the end of "clock" or "block". */
static bool has_word(const char *name, const char *word)
{
    for (const char *at = name; (at = strcasestr(at, word)); at++)
        if (at == name || !isalpha((unsigned char)at[-1]) || isupper((unsigned char)*at))
            return true;
    return false;
}

static bool has_any(const char *name, const char *const *words)
{
    while (*words && !has_word(name, *words))
        words++;
    return *words;
}

enum wait_kind futex_wait_kind(const struct store *store, const struct modules *modules,
                               stack_id stack)
{
    static const char *const conditions[] = {
        "cond_wait", "cond_timedwait", "cond_clockwait", "condvar",   "condition_variable",
        "barrier",   "sem_",           "join",           "clockjoin", NULL};
    static const char *const locks[] = {"mutex", "lock", "rwlock", "critical", NULL};
    for (int depth = 0; stack && depth < FRAMES_OF_A_LIBRARY; depth++) {
        const struct location *location = location_at(store, stack_at(store, stack)->location);
        struct elf_module *elf = modules_elf(modules, location->module);
        struct elf_symbol function;
        if (elf && elf_function_at(elf, location->address, &function) && function.name) {
            if (has_any(function.name, conditions))
                return WAIT_CONDITION;
            if (has_any(function.name, locks))
                return WAIT_LOCK;
        }
        stack = stack_at(store, stack)->caller;
    }
    return WAIT_CONDITION;
}
