#include "collect/probe/probed_process.h"

#include "base/text/lines.h"
#include "collect/probe/thread_pointer.h"
#include "collect/probe/vectors.h"
#include "elf/symbols.h"
#include "process/live_files.h"
#include "store/system_library.h"
#include "store/tables/causes/landing.h"

enum {
    PAGE = 4096,
    MOST_READS = 64,
    DIRECT_CALL_SIZE = 5,
    LONGEST_CALL = 8,
};

static struct cursor code_at(void *context, uint64_t address, bool *in_library)
{
    struct probed_process *process = context;
    map_insert(&process->pages, address / PAGE);
    uint64_t bias = 0;
    module_id module = host_module_at(process->host, process->pid, address, &bias);
    struct elf_module *elf = module ? modules_elf(process->host->modules, module) : NULL;
    if (!elf || !elf_is_code(elf, address - bias))
        return cursor_over(NULL, 0);
    *in_library = module_is_system_library(process->host->store, module);
    return elf_bytes_at(elf, address - bias);
}

struct probed_process *probed_process_new(struct collector_host *host, uint32_t pid)
{
    struct probed_process *process = xmalloc(sizeof *process);
    *process = (struct probed_process){
        .host = host, .pid = pid, .instructions = {.code_at = code_at, .context = process}};
    return process;
}

void probed_process_free(struct probed_process *process)
{
    map_for_each (entry, &process->functions) {
        struct probed_function *probed = entry->pointer;
        for (size_t i = 0; i < SAVED_TRACES; i++)
            saved_trace_free(&probed->saved_traces[i]);
        free(probed);
    }
    map_free(&process->functions);
    map_free(&process->function_of_stack);
    map_free(&process->pages);
    map_free(&process->callees);
    map_free(&process->thread_pointers);
    instruction_cache_free(&process->instructions);
    free(process->sharing);
    free(process);
}

static struct probed_function *find_region(struct probed_process *process, stack_id stack)
{
    const struct store *store = process->host->store;
    for (; stack; stack = stack_at(store, stack)->caller) {
        const struct location *location = location_at(store, stack_at(store, stack)->location);
        if (!location->module || module_at(store, location->module)->kind == MODULE_KERNEL ||
            module_is_system_library(store, location->module))
            continue;
        struct elf_module *elf = modules_elf(process->host->modules, location->module);
        struct elf_symbol function;
        uint64_t bias;
        if (!elf || !elf_function_at(elf, location->address, &function) ||
            !host_module_bias(process->host, process->pid, location->module, &bias))
            return NULL;
        if (elf_symbol_is_stub(&function))
            continue;
        struct address_range range = {function.range.start + bias, function.range.end + bias};
        map_insert(&process->pages, range.start / PAGE);
        struct map_entry *entry = map_insert(&process->functions, range.start);
        if (!entry->pointer)
            entry->pointer = xmemdup(
                &(struct probed_function){.module = location->module, .bias = bias, .range = range},
                sizeof(struct probed_function));
        return entry->pointer;
    }
    return NULL;
}

/* Where a stack's innermost frame lies within a function, or 0. */
static uint64_t address_within(const struct store *store, const struct probed_function *probed,
                               stack_id stack)
{
    const struct location *location = location_at(store, stack_at(store, stack)->location);
    uint64_t address = location->address + probed->bias;
    return location->module == probed->module && range_holds(probed->range, address) ? address : 0;
}

static bool is_at_entry(struct probed_process *process, const struct probed_function *probed,
                        uint64_t address)
{
    uint64_t at = probed->range.start;
    for (unsigned i = 1; i < LANDING_LENGTH && at < address; i++) {
        const struct decoded_instruction *decoded =
            instruction_cache_at(&process->instructions, at);
        if (operation_transfers(decoded->operation))
            return false;
        at = decoded_end(decoded);
    }
    return at == address;
}

static bool is_call_of_size(struct probed_process *process, uint64_t end, unsigned size,
                            bool is_indirect)
{
    const struct operation *operation =
        instruction_cache_at(&process->instructions, end - size)->operation;
    return operation->kind == OPERATION_CALL && operation->size == size &&
           operation->is_indirect == is_indirect;
}

static bool follows_indirect_call(struct probed_process *process, uint64_t address)
{
    bool found = false;
    for (unsigned size = 2; !found && size <= LONGEST_CALL; size++)
        found = is_call_of_size(process, address, size, true);
    return found && !is_call_of_size(process, address, DIRECT_CALL_SIZE, false);
}

/* The caller, if the sample lies just after an indirect call that has had several targets. */
static struct probed_function *find_landing(struct probed_process *process, stack_id stack,
                                            struct probed_function *callee)
{
    struct store *store = process->host->store;
    stack_id outer = stack_at(store, stack)->caller;
    uint64_t pc = address_within(store, callee, stack);
    if (!pc || !outer || !is_at_entry(process, callee, pc))
        return NULL;
    struct probed_function *caller = find_region(process, outer);
    uint64_t call = caller ? address_within(store, caller, outer) : 0;
    /* A caller's location is the last byte of its call. */
    if (!call || !follows_indirect_call(process, call + 1))
        return NULL;
    struct landing row = {stack_at(store, outer)->location, stack_at(store, stack)->location};
    const struct map_entry *seen = map_find(&process->callees, row.call);
    if (!seen || seen->pointer == callee) {
        map_insert(&process->callees, row.call)->pointer = callee;
        return NULL;
    }
    if (seen->pointer) {
        map_insert(&process->callees, row.call)->pointer = NULL;
        map_free(&process->function_of_stack);
    }
    landing_intern(store, &row);
    return caller;
}

struct probed_function *probed_process_function(struct probed_process *process, stack_id stack)
{
    const struct map_entry *known = map_find(&process->function_of_stack, stack);
    if (known)
        return known->pointer;
    struct probed_function *probed = find_region(process, stack);
    struct probed_function *caller = probed ? find_landing(process, stack, probed) : NULL;
    return map_insert(&process->function_of_stack, stack)->pointer = caller ? caller : probed;
}

static void keep_trace(const struct saved_trace *saved, struct live_rows *live)
{
    live_rows_add(live, &stack_schema, saved->stack);
    live_rows_add(live, &thread_schema, saved->thread);
    vector_for_each (access, &saved->accesses)
        live_rows_add(live, &thread_schema, access->rival.thread);
}

void probed_process_keep_rows(struct probed_process *process, struct live_rows *live)
{
    map_free(&process->function_of_stack);
    live_rows_add(live, &thread_schema, process->first_thread);
    for (size_t i = 0; process->sharing && i < WATCHED_LINES; i++) {
        live_rows_add(live, &thread_schema, process->sharing->lines[i].latest.thread);
        live_rows_add(live, &thread_schema, process->sharing->lines[i].other.thread);
    }
    map_for_each (entry, &process->functions) {
        const struct probed_function *probed = entry->pointer;
        for (size_t i = 0; i < LESSER(probed->traces_saved, SAVED_TRACES); i++)
            keep_trace(&probed->saved_traces[i], live);
    }
}

bool probed_process_forget_rows(struct probed_process *process, const struct live_rows *live)
{
    live_rows_filter(live, &location_schema, &process->callees);
    uint64_t bias;
    map_for_each (entry, &process->functions)
        if (!host_module_bias(process->host, process->pid,
                              ((const struct probed_function *)entry->pointer)->module, &bias))
            return false;
    return true;
}

bool probed_process_knows_code(const struct probed_process *process, struct address_range range)
{
    struct address_range pages = {range.start / PAGE, (range.end + PAGE - 1) / PAGE};
    if (pages.end - pages.start > process->pages.count) {
        map_for_each (entry, &process->pages)
            if (range_holds(pages, entry->key))
                return true;
        return false;
    }
    while (pages.start < pages.end && !map_find(&process->pages, pages.start))
        pages.start++;
    return pages.start < pages.end;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct probed_process *process = context;
    return process_read(process->pid, address, bytes, size) == size;
}

void probed_process_load(struct probed_process *process, const struct probed_function *probed,
                         const struct event *event, struct overlay *memory,
                         struct emulator *emulator)
{
    const struct thread_state *state = &event->sample.state;
    const struct memory_copy *stack = state->stacks;
    overlay_start(memory, &(struct overlay_source){stack->address, stack->bytes, stack->size,
                                                   read_memory, process, MOST_READS});
    if (!map_find(&process->thread_pointers, event->tid))
        map_insert(&process->thread_pointers, event->tid)->value =
            thread_pointer_find(process->pid, event->tid);
    uint64_t thread_pointer = map_value(&process->thread_pointers, event->tid);
    if (probed->needs_vectors && !event->sample.vectors)
        vectors_recover(emulator, &process->instructions, probed->range, &state->registers,
                        thread_pointer);
    else
        emulator_start(emulator, &state->registers, thread_pointer);
    if (event->sample.vectors)
        emulator_set_vectors(emulator, event->sample.vectors);
}
