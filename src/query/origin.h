/* Tells a program's own code from the libraries that only wait or communicate on its behalf. */
#pragma once

#include "store/rows.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_SYSTEM, /* the C and C++ libraries, the kernel, dwell's agent, and markers */
    ORIGIN_OPENMP,
    ORIGIN_MPI, /* the MPI_* calls and their libraries */
};

/* The standard reserves MPI_ and PMPI_ in any case, which covers Fortran's mpi_send_. */
bool is_mpi_name(const char *name);
enum origin function_origin(const struct store *store, function_id function);
/* False also for standard library code that was inlined or instantiated in the program. */
bool site_is_programs(const struct store *store, const struct site *site);

/* Where the program left its own code. */
struct program_call {
    site_id site;       /* the innermost line that is the program's; else the innermost of all */
    function_id callee; /* what that line called, or 0 */
};

/* Passes over inlined standard library code too, such as std::lock_guard. */
struct program_call stack_program_call(const struct store *store, stack_id stack);
/* The next of the program's functions outward from that one, or 0. */
function_id stack_program_caller(const struct store *store, stack_id stack);
/* "function (file.c:12)", with as much as is known. The caller frees it. */
char *site_describe(const struct store *store, site_id id);
