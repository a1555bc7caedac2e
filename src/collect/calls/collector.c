/* The recorder's side of counting calls. It also gives the samples that fall in trampolines to the
 * instruction that ran there, or to [counting]. */
#include "collect/calls/collector.h"

#include "base/search.h"
#include "base/system/file.h"
#include "collect/calls/call_book.h"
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

struct told_file {
    const struct counted_file *file;
    module_id module;
    const char *failure; /* why some process ran it unpatched, or NULL */
};

struct calls {
    struct collector_host *host;
    struct patcher patcher;
    struct call_book book;
    struct VECTOR(struct told_file) files;
    struct map placed; /* struct placed_files, by pid */
};

static void forget_process(struct calls *calls, uint32_t pid)
{
    struct placed_files *placed = map_pointer(&calls->placed, pid);
    if (placed)
        placed->count = 0;
}

static void place(struct calls *calls, uint32_t pid, struct placed_file file)
{
    struct map_entry *entry = map_insert(&calls->placed, pid);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct placed_files));
    vector_push((struct placed_files *)entry->pointer, file);
}

static const struct trampoline_mark *mark_at(const struct counted_file *file, uint64_t offset)
{
    size_t after = PARTITION_POINT(i, file->marks.count, file->marks.items[i].offset <= offset);
    return &file->marks.items[after ? after - 1 : 0];
}

/* Gives `original` as an address of the process. False for code that is not dwell's. */
static bool find_mark(const struct calls *calls, uint32_t pid, uint64_t pc,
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
                       : *mark_at(at->file, offset);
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

static stack_id stack_of(void *state, const struct event *event, const struct thread_state *thread)
{
    struct calls *calls = state;
    struct trampoline_mark mark;
    if (!thread->registers.known ||
        !find_mark(calls, event->pid, registers_pc(&thread->registers), &mark) || !mark.is_counting)
        return 0;
    return stack_push(calls->book.store, 0, location_of_marker(calls->book.store, MARKER_COUNTING));
}

static void close_calls(void *state)
{
    struct calls *calls = state;
    map_for_each (entry, &calls->placed) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&calls->placed);
    vector_free(&calls->files);
    call_book_free(&calls->book);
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
    struct calls *calls = xcalloc(1, sizeof *calls);
    calls->host = host;
    calls->book = (struct call_book){host->store, host->modules, .run = host->run};
    struct error *error = patcher_open(&calls->patcher, host->queue, options->in);
    if (error) {
        close_calls(calls);
        return error;
    }
    host->requests.tracer = &calls->patcher.overseer;
    stacks_set_relocator(host->stacks, (struct relocator){leave_trampoline, calls});
    *state = calls;
    return NULL;
}

static struct told_file *file_of(const struct calls *calls, uint32_t function)
{
    vector_for_each (told, &calls->files)
        if (function - told->file->first_function < told->file->plan.functions.count)
            return told;
    return NULL;
}

static void take_file(struct calls *calls, uint32_t pid, const struct news *news)
{
    const struct patch_plan *plan = &news->file->plan;
    if (news->kind == NEWS_PATCHED)
        place(calls, pid, (struct placed_file){news->file, news->placement});
    if (plan->refusal)
        run_warn(calls->book.store, calls->book.run, "No call in %s is counted, because %s.",
                 path_base(elf_module_path(plan->elf)), plan->refusal);
    if (!plan->functions.count)
        return;
    uint64_t bias, first = news->placement.bias + plan->functions.items[0].address;
    module_id module = host_module_at(calls->host, pid, first, &bias);
    if (!modules_elf(calls->host->modules, module)) {
        run_warn(calls->book.store, calls->book.run,
                 "The calls in %s are left out, because the file changed while it ran.",
                 elf_module_path(plan->elf));
        return;
    }
    if (!file_of(calls, news->file->first_function))
        vector_push(&calls->files, (struct told_file){news->file, .module = module});
    if (news->kind == NEWS_FAILED)
        file_of(calls, news->file->first_function)->failure = news->reason;
}

static void take_call(struct calls *calls, const struct event *event, const struct tally_slot *call)
{
    const struct told_file *told = file_of(calls, call->function);
    if (!told)
        return;
    bool is_jump = (int64_t)call->caller < 0;
    const struct counted_file *file = told->file;
    call_book_add(
        &calls->book, calls->host->ops->thread(calls->host, event->pid, event->tid, event->time),
        host_location(calls->host, event->pid, is_jump ? ~call->caller : call->caller, !is_jump),
        told->module, file->plan.functions.items[call->function - file->first_function].address,
        call->count);
}

static void take_news(struct calls *calls, const struct event *event)
{
    const struct news *news = event->custom.data;
    if (news->file)
        take_file(calls, event->pid, news);
    if (news->kind == NEWS_INEXACT) {
        calls->book.is_inexact = true;
        run_warn(calls->book.store, calls->book.run, "Call counts are not exact, because %s.",
                 news->reason);
    }
    for (size_t i = 0; i < news->call_count; i++)
        take_call(calls, event, &news->calls[i]);
}

static void take_event(void *state, const struct event *event, const struct event_place *where)
{
    (void)where;
    struct calls *calls = state;
    bool is_new_process = event->type == EVENT_FORK && event->pid != event->fork.parent_pid;
    if (event->type == EVENT_CUSTOM && event->custom.owner == &calls->patcher.desk)
        take_news(calls, event);
    if (event->type == EVENT_EXEC || is_new_process)
        forget_process(calls, event->pid);
    const struct placed_files *inherited =
        is_new_process ? map_pointer(&calls->placed, event->fork.parent_pid) : NULL;
    for (size_t i = 0; inherited && i < inherited->count; i++)
        place(calls, event->pid, inherited->items[i]);
}

static void write_gaps(const struct call_book *book, const struct told_file *told)
{
    const struct patch_plan *plan = &told->file->plan;
    vector_for_each (function, &plan->functions) {
        const char *reason = function->refusal ? function->refusal : told->failure;
        if (reason)
            uncounted_intern(
                book->store,
                &(struct uncounted){book->run,
                                    call_book_function(book, told->module, function->address),
                                    .reason = text_intern(book->store, reason)});
    }
    if (!plan->unmarked.count)
        return;
    function_id first = call_book_function(book, told->module, plan->unmarked.items[0]);
    run_warn(
        book->store, book->run,
        "Some tail calls through a pointer could not be patched (%zu in %s, such as one in %s). "
        "Their callees' counts are exact, but may be given to an earlier caller.",
        plan->unmarked.count, path_base(modules_find(book->modules, told->module)->path),
        text_at(book->store, function_at(book->store, first)->name));
}

static void flush(void *state, bool last)
{
    struct calls *calls = state;
    if (!last)
        return;
    call_book_write(&calls->book);
    vector_for_each (told, &calls->files)
        write_gaps(&calls->book, told);
    if (!calls->files.count)
        run_warn(calls->book.store, calls->book.run,
                 calls->patcher.selection.has_pattern
                     ? "Nothing was counted: --in matches no function or library that was loaded."
                     : "Nothing was counted: no function of the program was found.");
}

const struct collector collector_calls = {.open = open_calls,
                                          .stack_of = stack_of,
                                          .event = take_event,
                                          .flush = flush,
                                          .close = close_calls};
