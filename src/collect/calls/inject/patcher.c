#include "collect/calls/inject/patcher.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "collect/calls/inject/allowance.h"
#include "collect/calls/inject/install.h"
#include "collect/calls/inject/link_map.h"
#include "process/procfs.h"
#include "symbols/demangle.h"

/* Loaders call this before and after each change to the set of libraries, for debuggers. */
#define LOADER_HOOK "_dl_debug_state"

/* Trampolines are sure to find room in a gap of this size that lies so near below their library. */
#define AMPLE_ROOM (UINT64_C(1) << 30)

struct seen_mapping {
    uint64_t inode;
    const struct counted_file *file;
    uint64_t trampolines; /* 0 unless this process was patched here */
    bool is_still_there;
};

struct counted_process {
    uint32_t pid;
    struct map seen;           /* struct seen_mapping, by its start */
    uint64_t trampoline_bytes; /* of all those */
    struct link_map_cursor libraries;
};

/* One look at a stopped process's mappings. */
struct mapping_scan {
    struct patcher *patcher;
    struct counted_process *process;
    struct remote *remote;
    struct mapped_ranges all;
    bool at_exec;
    bool is_partial; /* it sees only the lowest ones */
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
        install_patches(visit->remote, file, &visit->all, visit->process->trampoline_bytes,
                        &message.placement, &message.reason);
    if (outcome == INSTALL_DONE) {
        message.kind = MESSAGE_PATCHED;
        seen->file = file;
        vector_push(&patcher->installed, (struct installation){file, message.placement});
        seen->trampolines = message.placement.address;
        visit->process->trampoline_bytes += seen->trampolines ? install_size(file) : 0;
    }
    if (outcome == INSTALL_DONE || (outcome == INSTALL_FAILED && !remote_is_dying(visit->remote)))
        count_channel_send(&patcher->channel, visit->process->pid, visit->remote->tid, &message,
                           NULL);
}

static void forget_mapping(const struct mapping_scan *visit, struct seen_mapping *seen)
{
    if (seen && seen->trampolines) {
        install_remove(visit->remote, seen->file, seen->trampolines);
        visit->process->trampoline_bytes -= install_size(seen->file);
    }
    free(seen);
}

static void visit_mapping(struct mapping_scan *visit, const struct map_event *map)
{
    struct map_entry *entry = map_insert(&visit->process->seen, map->start);
    struct seen_mapping *seen = entry->pointer;
    if (!seen || seen->inode != map->inode) {
        forget_mapping(visit, seen);
        seen = entry->pointer = xmemdup(&(struct seen_mapping){.inode = map->inode}, sizeof *seen);
        if (visit->is_partial) /* else the tracer has pushed it */
            event_queue_push(visit->patcher->channel.queue,
                             event_new_map(visit->process->pid, clock_now(), map));
        if (visit->at_exec || visit->patcher->selection.has_pattern)
            patch_mapping(visit, map, seen);
    }
    seen->is_still_there = !visit->is_partial;
}

static bool is_still_there(void *visit, struct map_entry *entry)
{
    struct seen_mapping *seen = entry->pointer;
    if (!seen->is_still_there) {
        forget_mapping(visit, seen);
        return false;
    }
    seen->is_still_there = false;
    return true;
}

/* Takes the text of the maps, which it cuts up. */
static void visit_mappings(struct mapping_scan *visit, char *text)
{
    AUTO(vector_free) struct VECTOR(struct map_event) code = {0};
    struct maps_line parsed;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (!procfs_parse_maps_line(line, &parsed))
            continue;
        vector_push(&visit->all, (struct address_range){parsed.map.start, parsed.map.end});
        if (parsed.executable && parsed.map.inode && strchr(line, ' ')[4] == 'p')
            vector_push(&code, parsed.map);
    }
    vector_for_each (map, &code)
        visit_mapping(visit, map);
    vector_free(&visit->all);
}

static void patch_process(struct patcher *patcher, struct counted_process *process,
                          struct remote *remote, bool at_exec)
{
    struct mapping_scan visit = {patcher, process, remote, .at_exec = at_exec};
    AUTO_FREE char *text = procfs_read_maps(process->pid, remote->tid);
    visit_mappings(&visit, text);
    if (text)
        map_retain(&process->seen, is_still_there, &visit);
    else if ((at_exec || patcher->selection.has_pattern) && !remote_is_dying(remote))
        count_channel_send_inexact(
            &patcher->channel,
            "a process that is not dumpable loaded a library, which dwell could not see");
}

/* The maps up to the end of the file that lies at an address. The kernel gives out ever lower
 * addresses, so for a new library those are few. */
static void read_maps_through(uint32_t tid, uint64_t address, struct buffer *text)
{
    AUTO_FREE char *path = xformat("/proc/%u/maps", tid), *line = NULL;
    AUTO_FCLOSE FILE *maps = fopen(path, "re");
    uint64_t before = 0;
    uint64_t inode = 0, room_end = 0;
    struct maps_line parsed;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0; before = parsed.map.end) {
        buffer_append(text, line, strlen(line));
        if (!procfs_parse_maps_line(line, &parsed))
            return;
        if (parsed.map.start <= address) {
            inode = parsed.map.inode;
            room_end = parsed.map.start - before >= AMPLE_ROOM ? parsed.map.start : room_end;
        } else if (parsed.map.inode && parsed.map.inode != inode &&
                   address - room_end < AMPLE_ROOM) {
            return;
        }
    }
}

static struct counted_process *add_process(struct patcher *patcher, uint32_t pid)
{
    struct counted_process fresh = {.pid = pid};
    return map_insert(&patcher->processes, pid)->pointer = xmemdup(&fresh, sizeof fresh);
}

static void free_process(struct counted_process *process)
{
    map_free_with_pointers(&process->seen);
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
        counting_reserve(&patcher->counting, &remote, 2 * process->trampoline_bytes);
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

/* False unless libraries were only added, and that has been seen to. */
static bool see_additions(struct patcher *patcher, uint32_t pid, uint32_t tid)
{
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    AUTO(remote_close) struct remote remote;
    uint64_t highest = 0;
    enum link_map_change change = remote_open(&remote, tid) && process
                                      ? link_map_look(&process->libraries, &remote, &highest)
                                      : LIBRARIES_UNKNOWN;
    if (change != LIBRARIES_ADDED)
        return change == LIBRARIES_COMING;
    AUTO(buffer_free) struct buffer text = {0};
    read_maps_through(tid, highest, &text);
    buffer_append(&text, "", 1);
    visit_mappings(&(struct mapping_scan){patcher, process, &remote, .is_partial = true},
                   (char *)text.data);
    return text.size > 1;
}

static bool serve(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)hooks;
    return counting_serve(&patcher->counting, tid) && !see_additions(patcher, pid, tid);
}

/* Callers are told while the libraries that hold them are still in place. */
static void see_libraries(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid)
{
    struct patcher *patcher = (struct patcher *)hooks;
    struct counted_process *process = map_pointer(&patcher->processes, pid);
    counting_send(&patcher->counting, pid);
    if (!process)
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
