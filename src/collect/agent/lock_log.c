#include "collect/agent/lock_log.h"

#include "arch/calling.h"
#include "base/hash.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "elf/symbols.h"
#include "store/tables/locks/contention.h"
#include "store/tables/waits/wakeup.h"

static uint64_t first_use_key(const struct lock_log *log, uint32_t pid, uint64_t address)
{
    return hash_mix(0, map_key_pair(pid, (uint32_t)map_value(&log->images, pid))) + address;
}

static struct cursor code_at(void *elf, uint64_t address)
{
    return elf_bytes_at(elf, address);
}

/* A function that ends by unlocking jumps there, and leaves no frame. Its caller's call names it.
 */
static stack_id restore_tail_caller(const struct lock_log *log, uint32_t pid, stack_id stack)
{
    struct store *store = recorder_store(log->recorder);
    struct location call = *location_at(store, stack_at(store, stack)->location);
    struct elf_module *elf = call.is_call ? recorder_elf(log->recorder, call.module) : NULL;
    if (!elf)
        return stack;
    uint64_t bias, callee = direct_callee_before(&(struct code_view){AGENT_MACHINE, code_at, elf},
                                                 call.address + 1);
    struct elf_symbol function;
    if (!callee || !elf_function_at(elf, callee, &function) || function.range.start != callee ||
        !function.name || text_ends_with(function.name, "@plt") ||
        !recorder_module_bias(log->recorder, pid, call.module, &bias))
        return stack;
    return stack_push(store, stack, recorder_location(log->recorder, pid, callee + bias, false));
}

static stack_id unwind(const struct lock_log *log, uint32_t pid,
                       const struct agent_message *message)
{
    static const unsigned numbers[] = AGENT_REGISTER_NUMBERS;
    struct thread_state state = {.registers.machine = AGENT_MACHINE};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        registers_set(&state.registers, numbers[i], message->lock.registers[i]);
    state.stacks[0] = (struct memory_copy){registers_sp(&state.registers),
                                           cursor_left(&message->stack), message->stack.at};

    const struct store *store = recorder_store(log->recorder);
    stack_id stack = recorder_stack(log->recorder, pid, &state);
    for (; stack_at(store, stack)->caller; stack = stack_at(store, stack)->caller) {
        module_id module = location_at(store, stack_at(store, stack)->location)->module;
        if (strcmp(path_base(text_at(store, module_at(store, module)->path)), AGENT_LIBRARY) != 0)
            return restore_tail_caller(log, pid, stack);
    }
    return stack;
}

/* 0 when the area's entry makes no sense. */
static lock_id row_of(struct lock_log *log, uint32_t index, stack_id seen_at)
{
    if (index >= AGENT_LOCKS || map_find(&log->rows, index))
        return (lock_id)map_value(&log->rows, index);
    struct store *store = recorder_store(log->recorder);
    const struct agent_lock *entry = &log->area->locks[index];
    uint32_t kind = entry->kind, pid = entry->pid;
    uint64_t address = entry->address;
    thread_id leader = (thread_id)map_value(log->threads, map_key_pair(pid, pid));
    if (!leader || kind == LOCK_FUTEX || kind >= LOCK_KIND_COUNT)
        return 0;

    AUTO_FREE char *symbol = recorder_data_name(log->recorder, pid, address);
    stack_id first_use = (stack_id)map_value(&log->first_uses, first_use_key(log, pid, address));
    lock_id id = lock_add(store, &(struct lock){.process = thread_at(store, leader)->process,
                                                .kind = kind,
                                                .address = address,
                                                .symbol = text_intern(store, symbol),
                                                .first_use = first_use ? first_use : seen_at});
    map_insert(&log->rows, index)->value = id;
    return id;
}

void lock_log_add(struct lock_log *log, const struct event *event, thread_id thread,
                  const struct agent_message *message)
{
    struct store *store = recorder_store(log->recorder);
    const struct agent_lock_event *report = &message->lock;
    stack_id stack = unwind(log, event->pid, message);
    if (message->type == RECORD_LOCK_FIRST_USE) {
        map_insert(&log->first_uses, first_use_key(log, event->pid, report->address))->value =
            stack;
        return;
    }
    lock_id lock = row_of(log, report->lock, stack);
    if (!lock || !stack)
        return;
    contention_add(store, &(struct contention){recorder_time(log->recorder, message->time),
                                               report->weight_ns, lock, thread, stack,
                                               message->type == RECORD_LOCK_RELEASED});
    thread_id waker = (thread_id)map_value(log->threads, map_key_pair(event->pid, report->waker));
    if (waker && waker != thread) {
        uint64_t time_ns = recorder_time(log->recorder, LESSER(report->woken_ns, message->time));
        wakeup_add(store, &(struct wakeup){time_ns, waker, thread});
    }
}

void lock_log_new_image(struct lock_log *log, uint32_t pid)
{
    if (log->first_uses.count)
        map_insert(&log->images, pid)->value++;
}

void lock_log_update(struct lock_log *log, bool all)
{
    struct store *store = recorder_store(log->recorder);
    uint32_t count = log->area->lock_count;
    for (uint32_t index = 0; index < LESSER(count, AGENT_LOCKS); index++) {
        const struct agent_lock *entry = &log->area->locks[index];
        lock_id id = all ? row_of(log, index, 0) : (lock_id)map_value(&log->rows, index);
        if (!id || (!all && lock_at(store, id)->wait_ns == entry->wait_ns))
            continue;
        struct lock *lock = lock_edit(store, id);
        lock->waits = entry->waits;
        lock->wait_ns = entry->wait_ns;
        lock->longest_ns = entry->longest_ns;
        lock->still_waiting = all ? entry->waiters : 0;
        if (lock->still_waiting)
            lock->holder =
                (thread_id)map_value(log->threads, map_key_pair(entry->pid, entry->holder));
    }
}

void lock_log_free(struct lock_log *log)
{
    map_free(&log->rows);
    map_free(&log->first_uses);
    map_free(&log->images);
}
