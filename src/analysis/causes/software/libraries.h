/* What dwell knows of libstdc++, libc++, the C library, Rust's std and libgfortran. */
#pragma once

#include "analysis/causes/software/habit.h"

/* The habit that a call of a library's function shows. The name is a demangled one. */
enum habit habit_of_name(const char *name);

/* Whether it is the allocator's own, and so a library's wherever it is linked. */
bool name_is_allocator(const char *name);
/* Such as xmalloc: a function of the program's that would only pass an allocation on. */
bool name_wraps_allocator(const char *name);
/* As the source has it: sin, pow and their like. */
bool name_is_maths(const char *name);
/* As the source has it: a keyword, or a function that only works out a little from its arguments.
 */
bool name_is_slight(const char *name);
/* A Rust type's clone(), unless the type is a number or a reference. */
bool name_clones_object(const char *name);
/* Such as make_table: by its verb, a function of the program's that sets something up. */
bool name_prepares(const char *name);
/* Whether it takes, releases or waits for a lock. */
bool name_takes_lock(const char *name);
/* The same, or whether it waits for another thread or wakes one. */
bool name_synchronises(const char *name);
/* Whether it works out the hash of a key. */
bool name_hashes(const char *name);
/* Whether it turns numbers into digits or back, which any means of formatting has to. */
bool name_converts_digits(const char *name);
/* Such as Fortran's sum, which compilers write out in place. */
bool name_reduces_array(const char *name);
/* Whether it works on strings, as that of a container with such keys does. */
bool name_handles_text(const char *name);
/* Of a member of a map or a set. */
bool name_has_text_keys(const char *name);
/* Whether it is so slight that an optimising compiler never leaves a call of it. */
bool name_is_always_inlined(const char *name);
