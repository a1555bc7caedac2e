#include "collect/agent/stack.h"

#include "arch/calling.h"
#include "base/buffer.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "elf/symbols.h"

static struct cursor code_at(void *elf, uint64_t address)
{
    return elf_bytes_at(elf, address);
}

/* A function that ends by calling the agent, as by unlocking, jumps there and leaves no frame. Its
 * caller's call names it. */
static stack_id restore_tail_caller(const struct collector_host *host, uint32_t pid, stack_id stack)
{
    struct store *store = host->store;
    struct location call = *location_at(store, stack_at(store, stack)->location);
    struct elf_module *elf = call.is_call ? modules_elf(host->modules, call.module) : NULL;
    if (!elf)
        return stack;
    uint64_t bias, callee = direct_callee_before(&(struct code_view){AGENT_MACHINE, code_at, elf},
                                                 call.address + 1);
    struct elf_symbol function;
    if (!callee || !elf_function_at(elf, callee, &function) || function.range.start != callee ||
        !function.name || elf_symbol_is_stub(&function) ||
        !host_module_bias(host, pid, call.module, &bias))
        return stack;
    return stack_push(store, stack, host_location(host, pid, callee + bias, false));
}

struct outer_stack {
    struct buffer bytes; /* the pieces, in the order in which they came */
    uint32_t count;
};

static void drop_pieces(struct stack_pieces *pieces, uint64_t key)
{
    struct outer_stack *outer = map_pointer(&pieces->by_thread, key);
    if (outer)
        buffer_free(&outer->bytes);
    free(outer);
    map_remove(&pieces->by_thread, key);
}

void stack_pieces_add(struct stack_pieces *pieces, const struct agent_message *message)
{
    uint64_t key = map_key_pair(message->kind->type, message->tid);
    struct outer_stack *outer = map_pointer(&pieces->by_thread, key);
    if (message->depth != (outer ? outer->count : 0) || message->depth >= AGENT_STACK_PIECES) {
        drop_pieces(pieces, key);
        if (message->depth)
            return;
        outer = NULL;
    }
    if (!outer)
        outer = map_insert(&pieces->by_thread, key)->pointer = xcalloc(1, sizeof *outer);
    buffer_append(&outer->bytes, message->tail.at, cursor_left(&message->tail));
    outer->count++;
}

void stack_pieces_free(struct stack_pieces *pieces)
{
    for (const struct map_entry *entry; (entry = map_next(&pieces->by_thread, NULL));)
        drop_pieces(pieces, entry->key);
    map_free(&pieces->by_thread);
}

/* The whole stack from its inner end, or nothing where a piece is missing. All pieces but the last
 * have one size. */
static struct buffer join_pieces(struct stack_pieces *pieces, uint64_t key, uint64_t count,
                                 struct cursor inner)
{
    struct buffer whole = {0};
    const struct outer_stack *outer = map_pointer(&pieces->by_thread, key);
    if (outer && outer->count == count) {
        buffer_reserve(&whole, cursor_left(&inner) + outer->bytes.size);
        buffer_append(&whole, inner.at, cursor_left(&inner));
        for (size_t end = outer->bytes.size, start; end; end = start) {
            start = (end - 1) / AGENT_LONGEST_STACK * AGENT_LONGEST_STACK;
            buffer_append(&whole, outer->bytes.data + start, end - start);
        }
    }
    drop_pieces(pieces, key);
    return whole;
}

stack_id agent_stack_unwind(const struct collector_host *host, struct stack_pieces *pieces,
                            const struct agent_message *message)
{
    static const unsigned numbers[] = AGENT_REGISTER_NUMBERS;
    struct cursor tail = message->tail;
    struct agent_stack saved;
    memcpy(&saved, cursor_bytes(&tail, sizeof saved), sizeof saved);
    AUTO(buffer_free)
    struct buffer whole = message->depth
                              ? join_pieces(pieces, map_key_pair(RECORD_STACK_PIECE, message->tid),
                                            message->depth, tail)
                              : (struct buffer){0};
    AUTO(buffer_free)
    struct buffer script = join_pieces(pieces, map_key_pair(RECORD_SCRIPT_PIECE, message->tid),
                                       saved.script_pieces, cursor_over(NULL, 0));
    if (whole.size)
        tail = cursor_over(whole.data, whole.size);
    struct thread_state state = {.registers.machine = AGENT_MACHINE,
                                 .script = {script.data, script.size}};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        registers_set(&state.registers, numbers[i], saved.registers[i]);
    state.stacks[0] =
        (struct memory_copy){registers_sp(&state.registers), cursor_left(&tail), tail.at};

    const struct store *store = host->store;
    stack_id stack = host_stack(host, message->pid, &state);
    for (; stack_at(store, stack)->caller; stack = stack_at(store, stack)->caller) {
        module_id module = location_at(store, stack_at(store, stack)->location)->module;
        if (strcmp(path_base(text_at(store, module_at(store, module)->path)), AGENT_LIBRARY) != 0)
            return restore_tail_caller(host, message->pid, stack);
    }
    return stack;
}
