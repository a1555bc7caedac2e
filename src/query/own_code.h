/* Charges library time to the program's own line that caused it. */
#pragma once

#include "query/sums/tree.h"

/* The program's own, less the constructors, destructors and clones that a compiler wrote for it:
 * their cost belongs to the line that makes or drops the object. */
bool site_is_own(const struct store *store, const struct site *site);
/* A copy constructor or a copying assignment, by its parameters. */
bool function_copies_object(const struct store *store, function_id function);

/* Where a stack leaves the program's own code. Zeros when it has none. */
struct own_call {
    stack_id stack;
    site_id site;
    function_id callee; /* 0 when the stack ends there */
};

/* One for each stack, by its id. The caller frees it. */
struct own_call *own_calls_find(const struct store *store);
/* The same, found on first use. They last as long as the query. */
const struct own_call *query_own_calls(const struct query *query);

/* Adds another's stacks, each cut off where it leaves the program's own code. */
void histogram_add_own(struct stack_histogram *histogram, const struct store *store,
                       const struct own_call *calls, const struct stack_histogram *whole);

/* For a tree of such stacks: the function, unless it is library code that was inlined. */
frame_key frame_key_own_function;

/* Whether a site is library code that was inlined into the program's own. */
bool site_is_inlined_library(const struct store *store, site_id site);

/* A function's name without parameters, template arguments, generics, traits, inline namespaces and
 * "@plt": "std::vector::push_back", "alloc::vec::Vec::clone". The caller frees it. */
char *name_plain(const char *name);
/* The same as a line that calls it would have it, such as memcpy for __memcpy_avx_unaligned. */
char *name_as_called(const char *name);

/* A function's name as a sentence has it: shortened, and if it is only an address, introduced by
 * the nearest named function in `stack`, which may be 0. The caller frees it. */
char *function_in_sentence(const struct store *store, function_id function, stack_id stack);
/* Gives a capital to a sentence that starts with such an introduction, but not with a name. */
char *opening_sentence(char *sentence);
