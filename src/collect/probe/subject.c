#include "collect/probe/subject.h"

#include "base/text/lines.h"
#include "collect/probe/thread_pointer.h"
#include "collect/probe/vectors.h"
#include "elf/symbols.h"
#include "process/live_files.h"
#include "store/system_library.h"

enum {
    MOST_READS = 64
};

static struct cursor code_at(void *context, uint64_t address, bool *in_library)
{
    struct subject *subject = context;
    uint64_t bias = 0;
    module_id module = host_module_at(subject->host, subject->pid, address, &bias);
    struct elf_module *elf = module ? modules_elf(subject->host->modules, module) : NULL;
    if (!elf || !elf_is_code(elf, address - bias))
        return cursor_over(NULL, 0);
    *in_library = module_is_system_library(subject->host->store, module);
    return elf_bytes_at(elf, address - bias);
}

struct subject *subject_new(struct collector_host *host, uint32_t pid)
{
    struct subject *subject = xmalloc(sizeof *subject);
    *subject = (struct subject){
        .host = host, .pid = pid, .spots = {.code_at = code_at, .context = subject}};
    return subject;
}

void subject_free(struct subject *subject)
{
    map_for_each (entry, &subject->regions) {
        struct region *region = entry->pointer;
        for (size_t i = 0; i < SPECIMENS; i++)
            specimen_free(&region->specimens[i]);
        free(region);
    }
    map_free(&subject->regions);
    map_free(&subject->region_of_stack);
    map_free(&subject->thread_pointers);
    spots_free(&subject->spots);
    free(subject->sharing);
    free(subject);
}

static struct region *find_region(struct subject *subject, stack_id stack)
{
    const struct store *store = subject->host->store;
    for (; stack; stack = stack_at(store, stack)->caller) {
        const struct location *location = location_at(store, stack_at(store, stack)->location);
        if (!location->module || module_at(store, location->module)->kind == MODULE_KERNEL ||
            module_is_system_library(store, location->module))
            continue;
        struct elf_module *elf = modules_elf(subject->host->modules, location->module);
        struct elf_symbol function;
        uint64_t bias;
        if (!elf || !elf_function_at(elf, location->address, &function) ||
            !host_module_bias(subject->host, subject->pid, location->module, &bias))
            return NULL;
        if (function.name && text_ends_with(function.name, "@plt"))
            continue;
        struct address_range range = {function.range.start + bias, function.range.end + bias};
        struct map_entry *entry = map_insert(&subject->regions, range.start);
        if (!entry->pointer)
            entry->pointer =
                xmemdup(&(struct region){.module = location->module, .bias = bias, .range = range},
                        sizeof(struct region));
        return entry->pointer;
    }
    return NULL;
}

struct region *subject_region(struct subject *subject, stack_id stack)
{
    const struct map_entry *known = map_find(&subject->region_of_stack, stack);
    if (known)
        return known->pointer;
    struct region *region = find_region(subject, stack);
    return map_insert(&subject->region_of_stack, stack)->pointer = region;
}

void subject_keep_stacks(struct subject *subject, struct row_ids *kept)
{
    map_free(&subject->region_of_stack);
    map_for_each (entry, &subject->regions) {
        const struct region *region = entry->pointer;
        for (size_t i = 0; i < LESSER(region->specimens_taken, SPECIMENS); i++)
            vector_push(kept, region->specimens[i].stack);
    }
}

bool subject_knows_code(const struct subject *subject, struct address_range range)
{
    map_for_each (entry, &subject->regions)
        if (range_holds(range, entry->key))
            return true;
    map_for_each (entry, &subject->spots.by_address)
        if (range_holds(range, entry->key))
            return true;
    return false;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct subject *subject = context;
    return process_read(subject->pid, address, bytes, size) == size;
}

void subject_load(struct subject *subject, const struct region *region, const struct event *event,
                  struct overlay *memory, struct emulator *emulator)
{
    const struct thread_state *state = &event->sample.state;
    const struct memory_copy *stack = state->stacks;
    overlay_start(memory, &(struct overlay_source){stack->address, stack->bytes, stack->size,
                                                   read_memory, subject, MOST_READS});
    if (!map_find(&subject->thread_pointers, event->tid))
        map_insert(&subject->thread_pointers, event->tid)->value =
            thread_pointer_find(subject->pid, event->tid);
    uint64_t thread_pointer = map_value(&subject->thread_pointers, event->tid);
    if (region->needs_vectors)
        vectors_recover(emulator, &subject->spots, region->range, &state->registers,
                        thread_pointer);
    else
        emulator_start(emulator, &state->registers, thread_pointer);
}
