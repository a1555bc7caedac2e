#include "collect/memory/frames.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "collect/agent/area.h"
#include "collect/memory/heap.h"
#include "elf/symbols.h"

#define MARKER_DETOUR "[detour]"

static bool is_agent(struct agent_frames *frames, module_id module)
{
    const struct store *store = frames->host->store;
    while (frames->modules.count <= module)
        vector_push(&frames->modules, MODULE_UNSEEN);
    if (frames->modules.items[module] == MODULE_UNSEEN)
        frames->modules.items[module] =
            strcmp(path_base(text_at(store, module_at(store, module)->path)), AGENT_LIBRARY) == 0
                ? MODULE_OF_AGENT
                : MODULE_OF_PROGRAM;
    return frames->modules.items[module] == MODULE_OF_AGENT;
}

static const char *symbol_at(const struct collector_host *host, module_id module, uint64_t address)
{
    struct elf_module *elf = modules_elf(host->modules, module);
    struct elf_symbol function;
    return elf && elf_function_at(elf, address, &function) && function.name ? function.name : "";
}

/* Or it would pass for code that a runtime generated. */
static void name_detour(const struct agent_frames *frames, uint32_t pid, struct frame_list *list)
{
    const struct process_heap *heap = map_pointer(frames->heaps, pid);
    struct store *store = frames->host->store;
    struct stack_frame *leaf = list->frames.items;
    if (heap && list->frames.count && module_at(store, leaf->module)->kind == MODULE_ANONYMOUS &&
        range_holds(heap->detours, leaf->address))
        leaf->location = location_of_marker(store, MARKER_DETOUR);
}

static void drop_agent_frames(void *context, const struct sampled_thread *thread,
                              struct frame_list *list)
{
    name_detour(context, thread->space->pid, list);
    for (size_t first = 1; first < list->frames.count; first++) {
        const struct stack_frame *frames = list->frames.items, *callee = &frames[first - 1];
        size_t end = first;
        while (end < list->frames.count && is_agent(context, frames[end].module))
            end++;
        /* The clock is all that the agent calls for its own sake. */
        if (end > first && !is_agent(context, callee->module) &&
            !strstr(
                symbol_at(((struct agent_frames *)context)->host, callee->module, callee->address),
                "clock_gettime"))
            frame_list_splice(list, first, end - first, NULL, 0);
    }
}

struct frame_provider agent_frames_provider(struct agent_frames *frames)
{
    return (struct frame_provider){.rewrite = drop_agent_frames, .context = frames};
}

static bool is_sanitizers(const char *symbol)
{
    static const char *const namespaces[] = {"_ZN11__sanitizer", "_ZN6__asan", "_ZN6__lsan",
                                             "_ZN6__msan", "_ZN6__tsan"};
    for (size_t i = 0; i < LENGTH(namespaces); i++)
        if (text_starts_with(symbol, namespaces[i]))
            return true;
    return false;
}

stack_id stack_outside_sanitizer(const struct collector_host *host, stack_id stack)
{
    for (;;) {
        const struct stack *row = stack_at(host->store, stack);
        const struct location *leaf = location_at(host->store, row->location);
        if (!row->caller || !is_sanitizers(symbol_at(host, leaf->module, leaf->address)))
            return stack;
        stack = row->caller;
    }
}
