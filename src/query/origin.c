#include "query/origin.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "query/memo.h"
#include "store/profile/profile.h"
#include "store/script.h"
#include "store/system_library.h"

#include <strings.h>

/* Each list ends with NULL. */
static const char *const openmp_modules[] = {"libgomp", "libomp.", "libomp-", "libiomp", NULL};
static const char *const mpi_modules[] = {"libmpi.", "libmpi_", "libmpich", "libmpifort", NULL};

/* For code that is linked statically or inlined, and so lies in the program's module. */
static const char *const openmp_names[] = {"GOMP_", "gomp_", "__kmp", NULL};
static const char *const standard_names[] = {
    "std::",       "<std::",   "core::",     "__gnu_cxx::",    "__gthread_",
    "parking_lot", "pthread_", "__pthread_", "___pthread_",    "__lll_",
    "__futex_",    "__libc_",  "__GI_",      "__interceptor_", "___interceptor_",
    "<core::",     "alloc::",  "<alloc::",   "hashbrown::",    "<hashbrown::",
    NULL};

/* The C library's ways to wait. Linked statically, they have no source file. */
static const char *const waiting_calls[] = {
    "accept",    "accept4",  "clock_nanosleep", "connect",   "epoll_pwait", "epoll_wait",
    "fdatasync", "fflush",   "fgets",           "fread",     "fsync",       "fwrite",
    "getchar",   "getdelim", "getline",         "nanosleep", "open",        "pause",
    "poll",      "ppoll",    "pread",           "pselect",   "pwrite",      "read",
    "readv",     "recv",     "recvfrom",        "recvmsg",   "select",      "sem_timedwait",
    "sem_wait",  "send",     "sendmsg",         "sendto",    "sigsuspend",  "sigtimedwait",
    "sigwait",   "sleep",    "syscall",         "system",    "usleep",      "wait",
    "wait4",     "waitid",   "waitpid",         "write",     "writev",      NULL};

/* As Rust's own builds and Debian's give them. */
static const char *const rust_library_folders[] = {"/rustc/", "/rust/deps/", "/usr/src/rustc-",
                                                   NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; text && *prefixes; prefixes++)
        if (text_starts_with(text, *prefixes))
            return true;
    return false;
}

bool is_mpi_name(const char *name)
{
    name += *name == 'P' || *name == 'p';
    return strncasecmp(name, "mpi_", 4) == 0;
}

/* Every frame of every stack is asked about, and the answers take many comparisons of names. */
struct known_origin {
    bool has_origin, has_file, is_programs;
    enum origin origin;
    text_id file; /* that `is_programs` holds for */
};

static _Thread_local struct {
    const struct store *store;
    struct known_origin *functions;
    function_id end;
} remembered;

const struct store *origins_remember(const struct store *store)
{
    const struct store *before = remembered.store;
    if (store != before) {
        free(remembered.functions);
        remembered.store = store;
        remembered.end = store ? function_end(store) : 0;
        remembered.functions = store ? xcalloc(remembered.end, sizeof(struct known_origin)) : NULL;
    }
    return before;
}

/* NULL where nothing is remembered. */
static struct known_origin *known_origin(const struct store *store, function_id function)
{
    return store == remembered.store && function < remembered.end ? &remembered.functions[function]
                                                                  : NULL;
}

static enum origin find_origin(const struct store *store, function_id function)
{
    const char *module = function_module_name(store, function);
    const char *name = function_name(store, function);
    bool is_library =
        module_at(store, function_at(store, function)->module)->role != SCRIPT_PROGRAM;
    if (function_is_script(store, function))
        return is_library ? ORIGIN_SYSTEM : ORIGIN_PROGRAM;
    if (function_at(store, function)->kind == FUNCTION_MARKER ||
        function_is_kernel(store, function) ||
        module_is_system_library(store, function_at(store, function)->module))
        return ORIGIN_SYSTEM;
    if (starts_with_any(module, openmp_modules) || starts_with_any(name, openmp_names))
        return ORIGIN_OPENMP;
    if (starts_with_any(module, mpi_modules) || text_starts_with(name, "MPI_") ||
        (is_mpi_name(name) && !function_at(store, function)->file))
        return ORIGIN_MPI;
    return is_library || text_ends_with(name, "@plt") ? ORIGIN_SYSTEM : ORIGIN_PROGRAM;
}

enum origin function_origin(const struct store *store, function_id function)
{
    struct known_origin *known = known_origin(store, function);
    if (known && !known->has_origin)
        *known = (struct known_origin){true, .origin = find_origin(store, function)};
    return known ? known->origin : find_origin(store, function);
}

/* Names that open with two underscores are reserved for the implementation. */
static bool is_static_c_library(const char *name, const char *file)
{
    if (*file)
        return false;
    const char *const *call = waiting_calls;
    while (*call && (**call != *name || strcmp(*call, name) != 0))
        call++;
    return *call || text_starts_with(name, "__") || text_starts_with(name, "_IO_");
}

/* Those of installed libraries, and the compilers' own. */
static bool is_system_header(const char *file)
{
    return text_starts_with(file, "/usr/include/") || strstr(file, "/include/c++/") ||
           strstr(file, "/lib/gcc/") || strstr(file, "/lib/clang/");
}

/* Such as <u64 as core::fmt::Display>::fmt. Only a type's or a trait's own crate may implement the
 * one for the other, and a program's types have a path. */
static bool is_rust_library_impl(const char *name)
{
    static const char *const crates[] = {" as core::", " as alloc::", " as std::", NULL};
    const char *trait = *name == '<' ? strstr(name, " as ") : NULL;
    return text_starts_with(name, "<[") ||
           (starts_with_any(trait, crates) && !memchr(name, ':', (size_t)(trait - name)));
}

static bool lies_in_program(const struct store *store, const struct site *site)
{
    if (function_is_script(store, site->function))
        return function_origin(store, site->function) == ORIGIN_PROGRAM;
    /* Compilers leave some instructions without a line, and so without a file. */
    const char *file =
        text_at(store, site->file ? site->file : function_at(store, site->function)->file);
    const char *name = function_name(store, site->function);
    if (!*file && is_rust_library_impl(name))
        return false;
    return function_origin(store, site->function) == ORIGIN_PROGRAM &&
           strcmp(name, "_start") != 0 && !starts_with_any(name, standard_names) &&
           !is_system_header(file) && strcmp(path_base(file), "dwell.h") != 0 &&
           !starts_with_any(file, rust_library_folders) && !is_static_c_library(name, file);
}

bool site_is_programs(const struct store *store, const struct site *site)
{
    struct known_origin *known = known_origin(store, site->function);
    if (!known)
        return lies_in_program(store, site);
    if (!known->has_file || known->file != site->file) {
        known->is_programs = lies_in_program(store, site);
        known->has_file = true;
        known->file = site->file;
    }
    return known->is_programs;
}

function_id stack_program_caller(const struct store *store, stack_id stack)
{
    function_id callee = 0;
    for (; stack; stack = stack_at(store, stack)->caller) {
        site_id id = location_at(store, stack_at(store, stack)->location)->site;
        for (; id; id = site_at(store, id)->inlined_at) {
            const struct site *site = site_at(store, id);
            if (site->function == callee || !site_is_programs(store, site))
                continue;
            if (callee)
                return site->function;
            callee = site->function;
        }
    }
    return 0;
}

struct program_call stack_program_call(const struct store *store, stack_id stack)
{
    site_id innermost = 0;
    function_id callee = 0;
    for (; stack; stack = stack_at(store, stack)->caller) {
        site_id id = location_at(store, stack_at(store, stack)->location)->site;
        for (; id; id = site_at(store, id)->inlined_at) {
            const struct site *site = site_at(store, id);
            if (site_is_programs(store, site))
                return (struct program_call){id, callee};
            if (!innermost || function_is_kernel(store, site_at(store, innermost)->function))
                innermost = id;
            callee = site->function;
        }
    }
    return (struct program_call){innermost, 0};
}

char *site_describe(const struct store *store, site_id id)
{
    const struct site *site = site_at(store, id);
    const char *name = function_name(store, site->function);
    if (!site->file || !site->line)
        return xstrdup(name);
    return xformat("%s (%s:%u)", name, path_base(text_at(store, site->file)), site->line);
}
