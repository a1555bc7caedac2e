/* The recorder's side of counting calls. It also gives the samples that fall in trampolines to the
 * instruction that ran there, or to [counting]. */
#include "collect/calls/collector.h"

#include "base/search.h"
#include "base/system/file.h"
#include "collect/calls/call_counts.h"
#include "collect/calls/inject/patcher.h"
#include "store/tables/calls/uncounted.h"

enum {
    DWARF_RDX = 1
};

struct placed_file {
    const struct counted_file *file;
    struct placement placement;
};

struct placed_files VECTOR(struct placed_file);

struct known_file {
    const struct counted_file *file;
    module_id module;
    const char *failure; /* why some process ran it unpatched, or NULL */
};

struct calls_collector {
    struct collector_host *host;
    struct patcher patcher;
    struct call_counts totals;
    struct VECTOR(struct known_file) files;
    struct map placed; /* struct placed_files, by pid */
};

static void forget_process(struct calls_collector *calls, uint32_t pid)
{
    struct placed_files *placed = map_pointer(&calls->placed, pid);
    if (placed)
        placed->count = 0;
}

static void place(struct calls_collector *calls, uint32_t pid, struct placed_file file)
{
    struct map_entry *entry = map_insert(&calls->placed, pid);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct placed_files));
    vector_push((struct placed_files *)entry->pointer, file);
}

/* Gives `original` as an address of the process. False for code that is not dwell's. */
static bool find_mark(const struct calls_collector *calls, uint32_t pid, uint64_t pc,
                      struct trampoline_mark *mark)
{
    const struct placed_files *placed = map_pointer(&calls->placed, pid);
    /* The latest first, since a library may lie where an unloaded one did. */
    for (size_t i = placed ? placed->count : 0; i-- > 0;) {
        const struct placed_file *at = &placed->items[i];
        uint64_t offset = pc - at->placement.address;
        const struct map_entry *island = map_find(&at->file->islands, pc - at->placement.bias);
        if (offset >= at->file->size && !island)
            continue;
        *mark = island ? (struct trampoline_mark){.original = island->value, .is_counting = true}
                       : *trampoline_mark_at(&at->file->marks, offset);
        if (mark->original)
            mark->original += at->placement.bias;
        return true;
    }
    return false;
}

static void leave_trampoline(void *state, uint32_t pid, struct registers *registers)
{
    struct trampoline_mark mark;
    if (!find_mark(state, pid, registers_pc(registers), &mark) ||
        (!mark.original && !find_mark(state, pid, registers->value[DWARF_RDX], &mark)))
        return;
    registers->value[machine_pc_register(MACHINE_X86_64)] = mark.original;
    registers->value[machine_sp_register(MACHINE_X86_64)] += mark.pushed;
}

/* Time in dwell's own instructions is no function's, and so has no callers. */
static void mark_counting(void *state, const struct sampled_thread *thread, struct frame_list *list)
{
    struct calls_collector *calls = state;
    const struct registers *registers = &thread->state->registers;
    struct trampoline_mark mark;
    if (!registers->known ||
        !find_mark(calls, thread->space->pid, registers_pc(registers), &mark) || !mark.is_counting)
        return;
    struct stack_frame counting = {.location =
                                       location_of_marker(calls->totals.store, MARKER_COUNTING)};
    frame_list_splice(list, 0, list->frames.count, &counting, 1);
    list->end = UNWIND_WHOLE;
}

static void close_calls(void *state)
{
    struct calls_collector *calls = state;
    map_for_each (entry, &calls->placed) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&calls->placed);
    vector_free(&calls->files);
    call_counts_free(&calls->totals);
    patcher_close(&calls->patcher);
    free(calls);
}

static struct error *open_calls(struct collector_host *host, const void *given, void **state)
{
    const struct calls_options *options = given;
    if (!options->enabled)
        return NULL;
    if (host->target != TARGET_LAUNCHED)
        return error_new("calls are counted only in a program that dwell starts");
    struct calls_collector *calls = xcalloc(1, sizeof *calls);
    calls->host = host;
    calls->totals = (struct call_counts){host->store, host->modules, .run = host->run};
    struct error *error = patcher_open(&calls->patcher, host->queue, options->in);
    if (error) {
        close_calls(calls);
        return error;
    }
    host->requests.tracer = &calls->patcher.tracer;
    stacks_add_provider(host->stacks,
                        (struct frame_provider){mark_counting, leave_trampoline, calls});
    *state = calls;
    return NULL;
}

static struct known_file *file_of(const struct calls_collector *calls, uint32_t function)
{
    vector_for_each (known, &calls->files)
        if (function - known->file->first_function < known->file->plan.functions.count)
            return known;
    return NULL;
}

static void take_file(struct calls_collector *calls, uint32_t pid,
                      const struct count_message *message)
{
    const struct patch_plan *plan = &message->file->plan;
    if (message->kind == MESSAGE_PATCHED)
        place(calls, pid, (struct placed_file){message->file, message->placement});
    if (plan->refusal)
        run_warn(calls->totals.store, calls->totals.run, "No call in %s is counted, because %s.",
                 path_base(elf_module_path(plan->elf)), plan->refusal);
    if (!plan->functions.count)
        return;
    uint64_t bias, first = message->placement.bias + plan->functions.items[0].address;
    module_id module = host_module_at(calls->host, pid, first, &bias);
    if (!modules_elf(calls->host->modules, module)) {
        run_warn(calls->totals.store, calls->totals.run,
                 "The calls in %s are left out, because the file changed while it ran.",
                 elf_module_path(plan->elf));
        return;
    }
    if (!file_of(calls, message->file->first_function))
        vector_push(&calls->files, (struct known_file){message->file, .module = module});
    if (message->kind == MESSAGE_FAILED)
        file_of(calls, message->file->first_function)->failure = message->reason;
}

static void take_call(struct calls_collector *calls, const struct event *event,
                      const struct count_slot *call)
{
    const struct known_file *known = file_of(calls, call->function);
    if (!known)
        return;
    bool is_jump = (int64_t)call->caller < 0;
    const struct counted_file *file = known->file;
    call_counts_add(
        &calls->totals, calls->host->ops->thread(calls->host, event->pid, event->tid, event->time),
        host_location(calls->host, event->pid, is_jump ? ~call->caller : call->caller, !is_jump),
        known->module, file->plan.functions.items[call->function - file->first_function].address,
        call->count);
}

static void take_message(struct calls_collector *calls, const struct event *event)
{
    const struct count_message *message = event->custom.data;
    if (message->file)
        take_file(calls, event->pid, message);
    if (message->kind == MESSAGE_INEXACT) {
        calls->totals.is_inexact = true;
        run_warn(calls->totals.store, calls->totals.run, "Call counts are not exact, because %s.",
                 message->reason);
    }
    for (size_t i = 0; i < message->call_count; i++)
        take_call(calls, event, &message->calls[i]);
}

static void take_event(void *state, const struct event *event, const struct event_place *where)
{
    (void)where;
    struct calls_collector *calls = state;
    bool is_new_process = event->type == EVENT_FORK && event->pid != event->fork.parent_pid;
    if (event->type == EVENT_CUSTOM && event->custom.owner == &calls->patcher.channel)
        take_message(calls, event);
    if (event->type == EVENT_EXEC || is_new_process)
        forget_process(calls, event->pid);
    const struct placed_files *inherited =
        is_new_process ? map_pointer(&calls->placed, event->fork.parent_pid) : NULL;
    for (size_t i = 0; inherited && i < inherited->count; i++)
        place(calls, event->pid, inherited->items[i]);
}

static void write_gaps(const struct call_counts *totals, const struct known_file *known)
{
    const struct patch_plan *plan = &known->file->plan;
    vector_for_each (function, &plan->functions) {
        const char *reason = function->refusal ? function->refusal : known->failure;
        if (reason)
            uncounted_intern(
                totals->store,
                &(struct uncounted){totals->run,
                                    call_counts_function(totals, known->module, function->address),
                                    .reason = text_intern(totals->store, reason)});
    }
    if (!plan->unmarked.count)
        return;
    function_id first = call_counts_function(totals, known->module, plan->unmarked.items[0]);
    run_warn(
        totals->store, totals->run,
        "Some tail calls through a pointer could not be patched (%zu in %s, such as one in %s). "
        "Their callees' counts are exact, but may be given to an earlier caller.",
        plan->unmarked.count, path_base(modules_find(totals->modules, known->module)->path),
        text_at(totals->store, function_at(totals->store, first)->name));
}

static void flush(void *state, bool last)
{
    struct calls_collector *calls = state;
    if (!last)
        return;
    call_counts_write(&calls->totals);
    vector_for_each (known, &calls->files)
        write_gaps(&calls->totals, known);
    if (!calls->files.count)
        run_warn(calls->totals.store, calls->totals.run,
                 calls->patcher.selection.has_pattern
                     ? "Nothing was counted: --in matches no function or library that was loaded."
                     : "Nothing was counted: no function of the program was found.");
}

static void keep_rows(void *state, struct live_rows *live)
{
    const struct calls_collector *calls = state;
    vector_for_each (known, &calls->files)
        live_rows_add(live, &module_schema, known->module);
    map_for_each (entry, &calls->totals.by_caller)
        live_rows_add(live, &location_schema, (location_id)(entry->key >> 32));
    map_for_each (entry, &calls->totals.by_thread)
        live_rows_add(live, &thread_schema, (thread_id)(entry->key >> 32));
}

const struct collector collector_calls = {.open = open_calls,
                                          .event = take_event,
                                          .flush = flush,
                                          .keep_rows = keep_rows,
                                          .close = close_calls};
