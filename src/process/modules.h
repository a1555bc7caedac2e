/* The files behind executable mappings. Each is opened once, when it is first seen, and only if it
 * is still the file that was mapped. */
#pragma once

#include "elf/module.h"
#include "process/events/event.h"
#include "store/release.h"
#include "store/rows.h"
#include "unwind/generated.h"

struct modules;
struct symbolizer;
struct unwind_table;

/* Whose memory a module was made from, and when. Zeroed for one that was read from a file. */
struct rebuilt {
    uint32_t pid;
    uint64_t address, unix_ns;
};

/* Lives as long as its `struct modules` and its row. */
struct loaded_module {
    module_id row;
    enum module_kind kind;
    const char *path, *build_id;
    struct elf_module *elf;     /* NULL when unreadable or anonymous */
    struct unwind_table *rules; /* NULL with it, and for an unknown machine */
    struct rebuilt rebuilt;
    uint32_t pid;  /* of anonymous code */
    char *jit_map; /* where that process would list its functions, or NULL */
    uint32_t jit_owner;
    uint64_t jit_since_unix_ns;
    struct generated_rules generated;
    struct symbolizer *symbolizer; /* see modules_symbolizer() */
    struct symbolizer *namers;     /* the name worker's own, while that has a job in the module */
};

struct mapping {
    struct address_range range;
    uint64_t bias;                /* a location's address is the process's less this */
    struct loaded_module *module; /* NULL for PATH_UNMAPPED */
    bool may_be_copy;             /* see modules_may_be_copy() */
    bool is_copy; /* the memory is not the module's file, but was found to equal it */
    bool is_gone; /* see address_space_prune() */
};

enum modules_origin {
    MODULES_LIVE,     /* the processes run here and now */
    MODULES_RECORDED, /* they ran at another time, perhaps elsewhere: /proc says nothing of them */
};

module_id module_row_of_file(struct store *store, enum module_kind kind, const char *path,
                             const struct elf_module *file);

/* Warnings go to `run`. */
struct modules *modules_new(struct store *store, run_id run, enum modules_origin origin);
void modules_free(struct modules *modules);
/* For evicting rows: see collect/interface/collector.h. The second closes the modules whose rows
 * go. */
void modules_keep_rows(const struct modules *modules, struct live_rows *live);
void modules_forget_rows(struct modules *modules, const struct live_rows *live);

/* `time` is the event's. For MODULES_RECORDED it is Unix time, or 0 when that is not known. A file
 * that was written later is not used, unless it has the event's build id. */
struct mapping modules_map(struct modules *modules, uint32_t pid, uint64_t time,
                           const struct map_event *map);
/* Whether a mapping of this path is memory that a process may have filled with a file's code. */
bool modules_may_be_copy(const char *path);
/* The module and bias of the program that a live process runs. Zeroed when it has gone. */
struct mapping modules_program(struct modules *modules, uint32_t pid);
/* NULL when the kernel's functions cannot be named. */
struct loaded_module *modules_kernel(struct modules *modules);
/* Says that recorded processes ran on this very kernel, since it last started. */
void modules_assume_this_kernel(struct modules *modules);
struct symbol_folders;
/* Where recorded files are sought as well. The texts must outlive `modules`. */
MUST_USE struct error *modules_search(struct modules *modules,
                                      const struct symbol_folders *folders);

/* These give NULL for a row that is not one of these modules, and the last two without a file. */
struct loaded_module *modules_find(const struct modules *modules, module_id row);
struct elf_module *modules_elf(const struct modules *modules, module_id row);
/* For the thread that owns the store. */
struct symbolizer *modules_symbolizer(struct modules *modules, module_id row);
