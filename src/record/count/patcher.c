#include "record/count/patcher.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/lines.h"
#include "record/count/install.h"
#include "record/count/tallies.h"
#include "source/procfs.h"
#include "symbols/demangle.h"

#include <sched.h>
#include <unistd.h>

/* Loaders call this before and after each change to the set of libraries, for debuggers. */
#define LOADER_HOOK "_dl_debug_state"

struct seen_mapping {
    uint64_t start, inode;
    const struct counted_file *file;
    uint64_t trampolines; /* 0 unless this process was patched here */
    bool is_still_there;
};

struct counted_process {
    uint32_t pid;
    struct shared_tallies tallies;
    struct VECTOR(struct seen_mapping) seen;
};

/* One look at a stopped process's mappings. */
struct visit {
    struct patcher *patcher;
    struct counted_process *process;
    struct remote *remote;
    struct process_maps all;
    bool at_exec;
};

struct file_choice {
    const struct count_selection *selection;
    bool whole;
};

static bool selects(void *context, const char *symbol)
{
    const struct file_choice *choice = context;
    AUTO_FREE char *name =
        symbol && !choice->whole && choice->selection->has_pattern ? demangle(symbol) : NULL;
    return choice->whole || count_selects_function(choice->selection, name);
}

static bool selects_any(struct elf_module *elf, struct file_choice *choice)
{
    if (choice->whole || !choice->selection->has_pattern)
        return choice->whole;
    vector_for_each (symbol, elf_functions_by_name(elf))
        if (selects(choice, symbol->name))
            return true;
    return false;
}

/* NULL when nothing in it is to be patched. */
static struct counted_file *plan_file(struct patcher *patcher, struct elf_module *elf,
                                      struct file_choice choice, bool may_be_loader)
{
    const struct file_identity *identity = elf_module_identity(elf);
    uint64_t key =
        hash_mix(hash_bytes(identity, sizeof *identity), 2U * choice.whole + may_be_loader);
    if (map_find(&patcher->files, key))
        return map_pointer(&patcher->files, key);
    struct elf_symbol hook = {0};
    struct counted_file *file = NULL;
    if ((may_be_loader && elf_function_named(elf, LOADER_HOOK, &hook)) ||
        selects_any(elf, &choice)) {
        file = xcalloc(1, sizeof *file);
        patch_plan_make(&file->plan, elf,
                        &(struct patch_wishes){selects, &choice, hook.range.start});
        file->size = trampolines_lay_out(&file->plan, &file->marks);
        file->first_function = patcher->next_function;
        patcher->next_function += (uint32_t)file->plan.functions.count;
        vector_for_each (window, &file->plan.windows.list)
            if (window->island)
                map_insert(&file->islands, window->island)->value = window->address;
    }
    return map_insert(&patcher->files, key)->pointer = file;
}

static struct elf_module *open_mapped(uint32_t tid, const struct map_event *map, bool *is_program)
{
    AUTO_FREE char *program = xformat("/proc/%u/exe", tid);
    AUTO_FREE char *rooted = xformat("/proc/%u/root%s", tid, map->path);
    struct file_identity identity;
    *is_program = file_identify(program, &identity) && identity.inode == map->inode;
    const char *paths[] = {map->path, rooted, program};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        AUTO(auto_elf_module) struct elf_module *elf = NULL;
        error_free(elf_module_open(paths[i], &elf));
        if (elf && elf_module_identity(elf)->inode == map->inode)
            return TAKE(elf);
    }
    return NULL;
}

/* A filter may kill the program for a system call that it never makes itself. */
static bool is_sandboxed(const struct patcher *patcher, uint32_t tid)
{
    return procfs_status_number(tid, "Seccomp_filters") > patcher->own_filters;
}

/* A file with several parts of code is patched once, and a second view of a part not at all. */
static bool maps_its_start(const struct counted_file *file, const struct map_event *map,
                           uint64_t bias)
{
    uint64_t first = file->plan.functions.count ? file->plan.functions.items[0].address : 0;
    return !first || range_holds((struct address_range){map->start, map->end}, first + bias);
}

static void patch_mapping(struct visit *visit, const struct map_event *map,
                          struct seen_mapping *seen)
{
    struct patcher *patcher = visit->patcher;
    bool is_program;
    AUTO(auto_elf_module)
    struct elf_module *elf = open_mapped(visit->remote->tid, map, &is_program);
    struct news news = {NEWS_FAILED, .reason = "the program's seccomp filter may forbid patching"};
    if (!elf || elf_module_machine(elf) != MACHINE_X86_64 ||
        !elf_load_bias(elf, (struct address_range){map->start, map->end}, map->offset,
                       &news.placement.bias))
        return;
    struct file_choice choice = {&patcher->selection,
                                 count_selects_file(&patcher->selection, map->path, is_program)};
    struct counted_file *file = plan_file(patcher, elf, choice, visit->at_exec);
    if (!file || !maps_its_start(file, map, news.placement.bias))
        return;
    news.file = file;
    news.placement.first_function = file->first_function;
    enum install_outcome outcome =
        is_sandboxed(patcher, visit->remote->tid)
            ? INSTALL_FAILED
            : install_patches(visit->remote, file, &visit->all, &news.placement, &news.reason);
    if (outcome == INSTALL_DONE) {
        news.kind = NEWS_PATCHED;
        seen->file = file;
        seen->trampolines = news.placement.address;
    }
    if (outcome == INSTALL_DONE || (outcome == INSTALL_FAILED && !remote_is_dying(visit->remote)))
        news_send(&patcher->desk, visit->process->pid, visit->remote->tid, &news, NULL);
}

static void visit_mapping(struct visit *visit, const struct map_event *map)
{
    vector_for_each (seen, &visit->process->seen)
        if (seen->start == map->start && seen->inode == map->inode) {
            seen->is_still_there = true;
            return;
        }
    struct seen_mapping seen = {map->start, map->inode, .is_still_there = true};
    patch_mapping(visit, map, &seen);
    vector_push(&visit->process->seen, seen);
}

static void forget_unloaded(const struct visit *visit)
{
    size_t kept = 0;
    vector_for_each (seen, &visit->process->seen) {
        if (!seen->is_still_there && seen->trampolines &&
            !is_sandboxed(visit->patcher, visit->remote->tid))
            install_remove(visit->remote, seen->file, seen->trampolines);
        if (seen->is_still_there) {
            seen->is_still_there = false;
            visit->process->seen.items[kept++] = *seen;
        }
    }
    visit->process->seen.count = kept;
}

static void patch_process(struct patcher *patcher, struct counted_process *process,
                          struct remote *remote, bool at_exec)
{
    struct visit visit = {patcher, process, remote, .at_exec = at_exec};
    AUTO_FREE char *text = procfs_read_maps(process->pid, remote->tid);
    AUTO(vector_free) struct VECTOR(struct map_event) code = {0};
    struct maps_line parsed;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (!procfs_parse_maps_line(line, &parsed))
            continue;
        vector_push(&visit.all, (struct address_range){parsed.map.start, parsed.map.end});
        if (parsed.executable && parsed.map.inode && strchr(line, ' ')[4] == 'p')
            vector_push(&code, parsed.map);
    }
    vector_for_each (map, &code)
        visit_mapping(&visit, map);
    if (text)
        forget_unloaded(&visit);
    vector_free(&visit.all);
}

static struct counted_process *add_process(struct patcher *patcher, uint32_t pid)
{
    struct counted_process fresh = {.pid = pid};
    return map_insert(&patcher->processes, pid)->pointer = xmemdup(&fresh, sizeof fresh);
}

static void free_process(struct counted_process *process)
{
    shared_tallies_free(&process->tallies);
    vector_free(&process->seen);
    free(process);
}

static void end_process(struct overseer *overseer, uint32_t pid)
{
    struct patcher *patcher = (struct patcher *)overseer;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    if (!process)
        return;
    tallies_tell(&process->tallies, &patcher->desk, pid);
    map_remove(&patcher->processes, pid);
    free_process(process);
}

static void begin_program(struct overseer *overseer, uint32_t pid)
{
    struct patcher *patcher = (struct patcher *)overseer;
    AUTO(remote_close) struct remote remote;
    struct counted_process *process = add_process(patcher, pid);
    const char *obstacle =
        !remote_open(&remote, pid, true)               ? "it is no x86-64 program that may be read"
        : is_sandboxed(patcher, pid)                   ? "it runs under a seccomp filter"
        : !tallies_give(&process->tallies, &remote, 0) ? "it cannot share memory with dwell"
                                                       : NULL;
    if (!obstacle) {
        patch_process(patcher, process, &remote, true);
        return;
    }
    end_process(overseer, pid);
    AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);
    if (!remote_is_dying(&remote))
        news_warn(&patcher->desk,
                  "The calls of %s were not counted, because %s. --select blocks counts with "
                  "Valgrind instead.",
                  name ? name : "a process", obstacle);
}

static bool inherited_a_tally(const struct remote *remote)
{
    uint64_t magic = TALLY_MAGIC;
    if (remote_gs(remote))
        remote_read(remote, remote_gs(remote) + offsetof(struct tally_block, magic), &magic,
                    sizeof magic);
    return remote_gs(remote) && magic == TALLY_MAGIC;
}

/* clone3 takes its flags from memory, which the parent may overwrite as soon as it goes on. */
static void note_clone_flags(struct overseer *overseer, uint32_t parent_tid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)overseer;
    AUTO(remote_close) struct remote parent;
    if (remote_open(&parent, parent_tid, false))
        map_insert(&patcher->clone_flags, tid)->value = remote_clone_flags(&parent);
}

/* Without a note, the parent is still stopped. */
static uint64_t clone_flags_of(const struct patcher *patcher, const struct remote *child)
{
    const struct map_entry *noted = map_find(&patcher->clone_flags, child->tid);
    return noted ? noted->value : remote_clone_flags(child);
}

/* After a vfork, the child goes on in the block of the thread that waits for it. */
static void begin_thread(struct overseer *overseer, uint32_t pid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)overseer;
    AUTO(remote_close) struct remote remote;
    if (!remote_open(&remote, tid, false) || !inherited_a_tally(&remote))
        return;
    uint64_t flags = clone_flags_of(patcher, &remote);
    if (flags & CLONE_VFORK)
        return;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    bool is_forked = !process && !(flags & CLONE_VM);
    if (!process)
        process = add_process(patcher, pid);
    if ((is_sandboxed(patcher, tid) ||
         !tallies_give(&process->tallies, &remote, is_forked ? remote_gs(&remote) : 0)) &&
        !remote_is_dying(&remote))
        news_send_inexact(&patcher->desk,
                          "a thread could not be given memory of its own to count in");
}

static void end_thread(struct overseer *overseer, uint32_t pid, uint32_t tid, bool is_last)
{
    struct patcher *patcher = (struct patcher *)overseer;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    map_remove(&patcher->clone_flags, tid);
    if (process)
        tallies_take_back(&process->tallies, &patcher->desk, pid, tid);
    if (is_last)
        end_process(overseer, pid);
}

/* Callers are told while the libraries that hold them are still in place. */
static void see_libraries(struct overseer *overseer, uint32_t pid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)overseer;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    if (!process)
        return;
    tallies_tell(&process->tallies, &patcher->desk, pid);
    if (!patcher->selection.has_pattern)
        return;
    AUTO(remote_close) struct remote remote;
    if (remote_open(&remote, tid, false))
        patch_process(patcher, process, &remote, false);
}

static uint64_t list_waiting(struct overseer *overseer, struct ids *waiting)
{
    (void)overseer, (void)waiting;
    return SECOND;
}

static bool attend(struct overseer *overseer, uint32_t pid, uint32_t tid)
{
    (void)overseer, (void)pid, (void)tid;
    return false;
}

struct error *patcher_open(struct patcher *patcher, struct event_queue *queue, const char *selected)
{
    *patcher = (struct patcher){
        .overseer = {.replaced = end_process,
                     .executed = begin_program,
                     .cloned = note_clone_flags,
                     .born = begin_thread,
                     .poll = list_waiting,
                     .interrupted = attend,
                     .owns_signal = remote_is_summoning,
                     .summoned = see_libraries,
                     .ended = end_thread},
        .desk = {queue},
        .next_function = 1,
        .own_filters = procfs_status_number((uint32_t)getpid(), "Seccomp_filters"),
    };
    TRY(count_selection_open(&patcher->selection, selected));
    return decoder_prepare(MACHINE_X86_64);
}

void patcher_close(struct patcher *patcher)
{
    map_for_each (entry, &patcher->processes)
        free_process(entry->pointer);
    map_for_each (entry, &patcher->files) {
        struct counted_file *file = entry->pointer;
        if (!file)
            continue;
        patch_plan_free(&file->plan);
        vector_free(&file->marks);
        map_free(&file->islands);
        free(file);
    }
    map_free(&patcher->clone_flags);
    map_free(&patcher->processes);
    map_free(&patcher->files);
    count_selection_close(&patcher->selection);
}
