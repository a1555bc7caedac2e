/* The variants of a sweep: each compiler with each set of flags, at each number of threads. */
#pragma once

#include "cli/option.h"

struct plan_options {
    struct words flags, compilers, threads;
    const char *build;
    const char *folder;
};

struct planned_variant {
    char *name, *folder;
    const char *compiler, *flags; /* either may be NULL */
    long threads;                 /* 0: not set */
    size_t build;                 /* the first variant that has its compiler and flags */
};

struct sweep_plan {
    struct strings flags, compilers;
    struct VECTOR(struct planned_variant) variants;
};

/* The plan needs sweep_plan_free() even after a failure. */
MUST_USE struct error *sweep_plan_make(struct sweep_plan *plan, const struct plan_options *options);
void sweep_plan_free(struct sweep_plan *plan);

/* Fills {flags}, {cc}, {dir} and {threads} in. `more_flags` follow the variant's own. The caller
 * frees the text. */
char *sweep_plan_expand(const struct sweep_plan *plan, size_t index, const char *text,
                        const char *more_flags);
