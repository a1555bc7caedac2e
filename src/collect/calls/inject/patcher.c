#include "collect/calls/inject/patcher.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "collect/calls/inject/allowance.h"
#include "collect/calls/inject/install.h"
#include "process/procfs.h"
#include "symbols/demangle.h"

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
    struct VECTOR(struct seen_mapping) seen;
};

/* One look at a stopped process's mappings. */
struct mapping_scan {
    struct patcher *patcher;
    struct counted_process *process;
    struct remote *remote;
    struct mapped_ranges all;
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
    struct string_key key = {identity, sizeof *identity, {choice.whole, may_be_loader}};
    if (string_map_find(&patcher->files, key))
        return string_map_pointer(&patcher->files, key);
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
    return string_map_insert(&patcher->files, key)->pointer = file;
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

static uint64_t size_of_trampolines(const struct counted_process *process)
{
    uint64_t size = 0;
    vector_for_each (seen, &process->seen)
        size += seen->trampolines ? install_size(seen->file) : 0;
    return size;
}

/* A file with several parts of code is patched once, and a second view of a part not at all. */
static bool maps_its_start(const struct counted_file *file, const struct map_event *map,
                           uint64_t bias)
{
    uint64_t first = file->plan.functions.count ? file->plan.functions.items[0].address : 0;
    return !first || range_holds((struct address_range){map->start, map->end}, first + bias);
}

static void patch_mapping(struct mapping_scan *visit, const struct map_event *map,
                          struct seen_mapping *seen)
{
    struct patcher *patcher = visit->patcher;
    bool is_program;
    AUTO(auto_elf_module)
    struct elf_module *elf = open_mapped(visit->remote->tid, map, &is_program);
    struct count_message message = {.kind = MESSAGE_FAILED};
    if (!elf || elf_module_machine(elf) != MACHINE_X86_64 ||
        !elf_load_bias(elf, (struct address_range){map->start, map->end}, map->offset,
                       &message.placement.bias))
        return;
    struct file_choice choice = {&patcher->selection,
                                 count_selects_file(&patcher->selection, map->path, is_program)};
    struct counted_file *file = plan_file(patcher, elf, choice, visit->at_exec);
    if (!file || !maps_its_start(file, map, message.placement.bias))
        return;
    message.file = file;
    message.placement.first_function = file->first_function;
    message.placement.control = counting_control(&patcher->counting, visit->remote->tid);
    enum install_outcome outcome =
        install_patches(visit->remote, file, &visit->all, size_of_trampolines(visit->process),
                        &message.placement, &message.reason);
    if (outcome == INSTALL_DONE) {
        message.kind = MESSAGE_PATCHED;
        seen->file = file;
        vector_push(&patcher->installed, (struct installation){file, message.placement});
        seen->trampolines = message.placement.address;
    }
    if (outcome == INSTALL_DONE || (outcome == INSTALL_FAILED && !remote_is_dying(visit->remote)))
        count_channel_send(&patcher->channel, visit->process->pid, visit->remote->tid, &message,
                           NULL);
}

static void visit_mapping(struct mapping_scan *visit, const struct map_event *map)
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

static void forget_unloaded(const struct mapping_scan *visit)
{
    size_t kept = 0;
    vector_for_each (seen, &visit->process->seen) {
        if (!seen->is_still_there && seen->trampolines)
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
    struct mapping_scan visit = {patcher, process, remote, .at_exec = at_exec};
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
    else if (!remote_is_dying(remote))
        count_channel_send_inexact(
            &patcher->channel,
            "a process that is not dumpable loaded a library, which dwell could not see");
    vector_free(&visit.all);
}

static struct counted_process *add_process(struct patcher *patcher, uint32_t pid)
{
    struct counted_process fresh = {.pid = pid};
    return map_insert(&patcher->processes, pid)->pointer = xmemdup(&fresh, sizeof fresh);
}

static void free_process(struct counted_process *process)
{
    vector_free(&process->seen);
    free(process);
}

static void end_process(struct tracer_hooks *hooks, uint32_t pid)
{
    struct patcher *patcher = (struct patcher *)hooks;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    counting_end_process(&patcher->counting, pid);
    if (!process)
        return;
    map_remove(&patcher->processes, pid);
    free_process(process);
}

static void begin_program(struct tracer_hooks *hooks, uint32_t pid)
{
    struct patcher *patcher = (struct patcher *)hooks;
    AUTO(remote_close) struct remote remote;
    const char *obstacle =
        !remote_open_in_exec(&remote, pid) ? "it is no x86-64 program that may be read"
        : thread_is_sandboxed(pid)         ? "it runs under a seccomp filter"
                                           : counting_begin_program(&patcher->counting, &remote);
    if (!obstacle) {
        struct counted_process *process = add_process(patcher, pid);
        patch_process(patcher, process, &remote, true);
        /* It may put itself in a sandbox, and can then be given no more. */
        counting_reserve(&patcher->counting, &remote, 2 * size_of_trampolines(process));
        return;
    }
    AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);
    if (!remote_is_dying(&remote))
        count_channel_warn(
            &patcher->channel,
            "The calls of %s were not counted, because %s. --select blocks counts with "
            "Valgrind instead.",
            name ? name : "a process", obstacle);
}

static void note_parent(struct tracer_hooks *hooks, uint32_t parent_tid, uint32_t tid)
{
    counting_expect_thread(&((struct patcher *)hooks)->counting, parent_tid, tid);
}

static void begin_thread(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)hooks;
    if (counting_begin_thread(&patcher->counting, pid, tid) && !map_find(&patcher->processes, pid))
        add_process(patcher, pid);
}

static void end_thread(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid, bool is_last,
                       bool is_let_go)
{
    counting_end_thread(&((struct patcher *)hooks)->counting, tid, is_let_go);
    if (is_last)
        end_process(hooks, pid);
}

static uint64_t list_waiting(struct tracer_hooks *hooks, struct ids *waiting)
{
    return counting_poll(&((struct patcher *)hooks)->counting, waiting);
}

static bool serve(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid)
{
    (void)pid;
    return counting_serve(&((struct patcher *)hooks)->counting, tid);
}

/* Callers are told while the libraries that hold them are still in place. */
static void see_libraries(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)hooks;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    counting_send(&patcher->counting, pid);
    if (!process || !patcher->selection.has_pattern)
        return;
    AUTO(remote_close) struct remote remote;
    if (remote_open(&remote, tid))
        patch_process(patcher, process, &remote, false);
}

static bool take_fault(struct tracer_hooks *hooks, uint32_t tid, int signal)
{
    struct patcher *patcher = (struct patcher *)hooks;
    return fault_move_home(&patcher->installed, &patcher->channel, tid, signal);
}

struct error *patcher_open(struct patcher *patcher, struct event_queue *queue, const char *selected)
{
    *patcher = (struct patcher){
        .tracer = {.replaced = end_process,
                   .executed = begin_program,
                   .cloned = note_parent,
                   .born = begin_thread,
                   .poll = list_waiting,
                   .interrupted = serve,
                   .mapped = see_libraries,
                   .signalled = take_fault,
                   .ended = end_thread},
        .channel = {queue},
        .counting = {.channel = &patcher->channel},
        .next_function = 1,
    };
    TRY(count_selection_open(&patcher->selection, selected));
    return decoder_prepare(MACHINE_X86_64);
}

void patcher_close(struct patcher *patcher)
{
    map_for_each (entry, &patcher->processes)
        free_process(entry->pointer);
    string_map_for_each (entry, &patcher->files) {
        struct counted_file *file = entry->pointer;
        if (!file)
            continue;
        patch_plan_free(&file->plan);
        vector_free(&file->marks);
        map_free(&file->islands);
        free(file);
    }
    counting_close(&patcher->counting);
    map_free(&patcher->processes);
    vector_free(&patcher->installed);
    string_map_free(&patcher->files);
    count_selection_close(&patcher->selection);
}
