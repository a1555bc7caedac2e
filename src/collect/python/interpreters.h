/* Which processes hold a Python that can be read, and where. The sources' threads need to know
 * before the recorder's events have got that far, so any thread may call these. */
#pragma once

#include "collect/python/walk/layout.h"
#include "elf/module.h"
#include "process/events/event.h"

struct interpreters;

struct python_interpreter {
    const struct python_layout *layout; /* lives as long as the `struct interpreters` */
    uint64_t runtime;                   /* the address of _PyRuntime */
    struct address_range code;          /* the extent of its program or library */
};

struct interpreters *interpreters_new(void);
void interpreters_free(struct interpreters *interpreters);

/* Takes any event. Those of different cores may come out of order, which is put right when they
 * are noted once more in order. */
void interpreters_note(struct interpreters *interpreters, const struct event *event);
/* After a process has ended. */
void interpreters_forget(struct interpreters *interpreters, uint32_t pid);
bool interpreters_find(struct interpreters *interpreters, uint32_t pid,
                       struct python_interpreter *found);

bool interpreter_is_readable(const struct elf_module *file);
/* For a file with an evaluator: NULL, or a clause that says why its frames cannot be read. The
 * caller frees it. */
char *interpreter_problem(const struct elf_module *file);
