#include "code/patch/trampolines.h"

#include "code/decoders.h"
#include "code/patch/tally_block.h"

#include <signal.h>

/* A tail call leaves its origin and a seal under the stack pointer. The seal is the sum of its
 * target and the stack pointer, so no other entry takes the mark for its own. */
enum {
    ORIGIN = -8,
    SEAL = -16,
    FIRST_SAVED = -24,
};

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11
};

/* x86-64's own numbers, whatever machine dwell is built for. */
enum {
    CALL_SIGPROCMASK = 14,
    CALL_GETPID = 39,
    CALL_GETTID = 186,
    CALL_TGKILL = 234,
};

enum {
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    SHORT_BRANCH = 0x70,
    NEAR_BRANCH = 0x80,
    IF_NOT_BELOW = 3,
    IF_NOT_EQUAL = 5,
    STORE = 0x89,
    LOAD = 0x8b,
    ALIGNMENT = 16,
};

#define SLOT(member) offsetof(struct tally_slot, member)
#define GOLDEN 0x9e3779b1U

struct emitter {
    struct patch_plan *plan;
    const struct placement *placement;
    struct buffer *code;
    struct trampoline_marks *marks; /* may be NULL */
    bool is_out_of_reach;
};

#define EMIT(emitter, ...)                                                                         \
    buffer_append((emitter)->code, (const uint8_t[]){__VA_ARGS__},                                 \
                  sizeof(const uint8_t[]){__VA_ARGS__})
#define WORD(value)                                                                                \
    (uint8_t)(value), (uint8_t)((value) >> 8), (uint8_t)((value) >> 16), (uint8_t)((value) >> 24)

static void mark(const struct emitter *emitter, struct trampoline_mark meaning)
{
    meaning.offset = (uint32_t)emitter->code->size;
    if (emitter->marks)
        vector_push(emitter->marks, meaning);
}

static void mark_moved(const struct emitter *emitter, uint64_t original, uint8_t pushed)
{
    mark(emitter, (struct trampoline_mark){.original = original, .pushed = pushed});
}

static void mark_counting(const struct emitter *emitter, uint64_t before)
{
    mark(emitter, (struct trampoline_mark){.original = before, .is_counting = true});
}

/* Makes the four bytes at `at` lead from the end of the code to an address of the process. */
static void aim(struct emitter *emitter, size_t at, uint64_t address)
{
    int64_t distance = (int64_t)(address - (emitter->placement->address + emitter->code->size));
    int32_t narrow = (int32_t)distance;
    emitter->is_out_of_reach |= narrow != distance;
    memcpy(emitter->code->data + at, &narrow, sizeof narrow);
}

static uint64_t in_process(const struct emitter *emitter, uint64_t address)
{
    return address + emitter->placement->bias;
}

static void emit_distance(struct emitter *emitter, uint64_t address)
{
    EMIT(emitter, WORD(0));
    aim(emitter, emitter->code->size - 4, address);
}

static void emit_jump(struct emitter *emitter, uint64_t address)
{
    EMIT(emitter, JUMP);
    emit_distance(emitter, address);
}

/* Returns what land() needs. */
static size_t emit_skip(struct emitter *emitter, uint8_t condition)
{
    EMIT(emitter, SHORT_BRANCH | condition, 0);
    return emitter->code->size;
}

static void land(const struct emitter *emitter, size_t skip)
{
    emitter->code->data[skip - 1] = (uint8_t)(emitter->code->size - skip);
}

/* Returns what land_far() needs. */
static size_t emit_far_skip(struct emitter *emitter, uint8_t condition)
{
    EMIT(emitter, 0x0f, NEAR_BRANCH | condition, WORD(0));
    return emitter->code->size;
}

static void land_far(const struct emitter *emitter, size_t skip)
{
    uint32_t distance = (uint32_t)(emitter->code->size - skip);
    memcpy(emitter->code->data + skip - sizeof distance, &distance, sizeof distance);
}

static void emit_back(struct emitter *emitter, uint8_t condition, size_t offset)
{
    EMIT(emitter, 0x0f, NEAR_BRANCH | condition);
    emit_distance(emitter, emitter->placement->address + offset);
}

/* OPCODE between a register and [rsp + offset]. */
static void emit_on_stack(struct emitter *emitter, uint8_t opcode, unsigned number, int offset)
{
    EMIT(emitter, 0x48 | (number >> 3) << 2, opcode, 0x44 | (number & 7) << 3, 0x24,
         (uint8_t)offset);
}

static void emit_each(struct emitter *emitter, uint8_t opcode, const uint8_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        emit_on_stack(emitter, opcode, numbers[i], FIRST_SAVED - 8 * (int)i);
}

static void emit_address_in_rax(struct emitter *emitter, uint64_t address)
{
    EMIT(emitter, 0x48, 0x8d, 0x05); /* lea rax, [rip + distance] */
    emit_distance(emitter, in_process(emitter, address));
}

static void emit_seal(struct emitter *emitter)
{
    EMIT(emitter, 0x48, 0x8d, 0x04, 0x04); /* lea rax, [rsp + rax] */
}

/* Leaves the caller in RCX. */
static void emit_caller(struct emitter *emitter, uint64_t entry)
{
    emit_address_in_rax(emitter, entry);
    emit_seal(emitter);
    emit_on_stack(emitter, LOAD, RCX, 0);
    emit_on_stack(emitter, 0x3b, RAX, SEAL); /* cmp */
    size_t was_called = emit_skip(emitter, IF_NOT_EQUAL);
    emit_on_stack(emitter, LOAD, RCX, ORIGIN);
    emit_on_stack(emitter, STORE, RCX, SEAL);
    land(emitter, was_called);
}

/* Where the usual path of counting leaves for the rare one, and where that comes back. */
struct detour {
    size_t follow, other_caller, other_function, found, done;
};

static struct detour emit_count(struct emitter *emitter, uint64_t entry, uint32_t function)
{
    static const uint8_t saved[] = {RAX, RCX, RDX};
    uint32_t salt = function * GOLDEN, buckets = offsetof(struct tally_block, buckets);
    struct detour detour;
    emit_each(emitter, STORE, saved, LENGTH(saved));
    emit_caller(emitter, entry);
    EMIT(emitter, 0x69, 0xc1, WORD(GOLDEN));           /* imul eax, ecx, GOLDEN */
    EMIT(emitter, 0x05, WORD(salt));                   /* add eax, salt */
    EMIT(emitter, 0xc1, 0xe8, 32 - TALLY_BUCKET_BITS); /* shr eax, bits */
    EMIT(emitter, 0x8d, 0x14, 0x85, WORD(buckets));    /* lea edx, [4 * rax + buckets] */
    detour.follow = emitter->code->size;
    EMIT(emitter, 0x65, 0x8b, 0x02);                     /* mov eax, gs:[rdx] */
    EMIT(emitter, 0x65, 0x48, 0x39, 0x48, SLOT(caller)); /* cmp gs:[rax + caller], rcx */
    detour.other_caller = emit_far_skip(emitter, IF_NOT_EQUAL);
    EMIT(emitter, 0x65, 0x81, 0x78, SLOT(function), WORD(function)); /* cmp gs:[...], function */
    detour.other_function = emit_far_skip(emitter, IF_NOT_EQUAL);
    detour.found = emitter->code->size;
    EMIT(emitter, 0x65, 0x48, 0xff, 0x40, SLOT(count)); /* inc qword gs:[rax + count] */
    detour.done = emitter->code->size;
    emit_each(emitter, LOAD, saved, LENGTH(saved));
    return detour;
}

/* Goes on along the chain, or adds a slot at its end. It lies apart, out of the caches. */
static void emit_search(struct emitter *emitter, const struct detour *detour, uint32_t function)
{
    uint32_t used = offsetof(struct tally_block, used), limit = sizeof(struct tally_block);
    land_far(emitter, detour->other_caller);
    land_far(emitter, detour->other_function);
    EMIT(emitter, 0x85, 0xc0);       /* test eax, eax */
    EMIT(emitter, 0x0f, 0x45, 0xd0); /* cmovne edx, eax */
    emit_back(emitter, IF_NOT_EQUAL, detour->follow);
    EMIT(emitter, 0xb0, sizeof(struct tally_slot)); /* mov al, size */
    /* Threads share a block once the tracer has gone, and a slot given twice could loop. */
    EMIT(emitter, 0xf0, 0x65, 0x48, 0x0f, 0xc1, 0x04, 0x25, WORD(used)); /* lock xadd gs:[used] */
    EMIT(emitter, 0x48, 0x3d, WORD(limit));                              /* cmp rax, limit */
    emit_back(emitter, IF_NOT_BELOW, detour->done);
    EMIT(emitter, 0x65, 0x48, 0x89, 0x48, SLOT(caller));             /* mov gs:[...], rcx */
    EMIT(emitter, 0x65, 0xc7, 0x40, SLOT(function), WORD(function)); /* mov gs:[...], function */
    EMIT(emitter, 0x65, 0x89, 0x02);                                 /* mov gs:[rdx], eax */
    emit_jump(emitter, emitter->placement->address + detour->found);
}

static void emit_set(struct emitter *emitter, unsigned number, uint32_t value)
{
    EMIT(emitter, 0x40 | number >> 3, 0xb8 | (number & 7), WORD(value));
}

static void emit_system_call(struct emitter *emitter, uint32_t number)
{
    emit_set(emitter, RAX, number);
    EMIT(emitter, 0x0f, 0x05);
}

static void emit_mask_change(struct emitter *emitter, uint32_t how, int new_mask, int old_mask)
{
    emit_set(emitter, RDI, how);
    emit_on_stack(emitter, 0x8d, RSI, new_mask); /* lea */
    emit_on_stack(emitter, 0x8d, RDX, old_mask);
    emit_set(emitter, R10, sizeof(uint64_t));
    emit_system_call(emitter, CALL_SIGPROCMASK);
}

static void emit_summons(struct emitter *emitter)
{
    static const uint8_t saved[] = {RAX, RCX, RDX, RSI, RDI, R8, R10, R11};
    const int one_signal = FIRST_SAVED - 8 * (int)LENGTH(saved), own_mask = one_signal - 8;
    emit_each(emitter, STORE, saved, LENGTH(saved));
    emit_set(emitter, RAX, 1U << (SUMMONS - 1));
    emit_on_stack(emitter, STORE, RAX, one_signal);
    emit_mask_change(emitter, SIG_UNBLOCK, one_signal, own_mask);
    emit_system_call(emitter, CALL_GETPID);
    EMIT(emitter, 0x89, 0xc7); /* mov edi, eax */
    emit_system_call(emitter, CALL_GETTID);
    EMIT(emitter, 0x89, 0xc6); /* mov esi, eax */
    emit_set(emitter, RDX, SUMMONS);
    EMIT(emitter, 0x49, 0xb8, WORD(TALLY_MAGIC), WORD(TALLY_MAGIC >> 32)); /* mov r8, magic */
    emit_system_call(emitter, CALL_TGKILL);
    emit_mask_change(emitter, SIG_SETMASK, own_mask, one_signal);
    emit_each(emitter, LOAD, saved, LENGTH(saved));
}

/* Copies an instruction from its byte `from` on. */
static void emit_copy(struct emitter *emitter, const struct instruction *instruction, size_t from)
{
    buffer_append(emitter->code, instruction->bytes + from, instruction->size - from);
    uint8_t relative = x86_layout_of(instruction).relative;
    if (relative)
        aim(emitter, emitter->code->size - instruction->size + relative,
            in_process(emitter, instruction->reference));
}

/* Another instruction on the operand of a computed jump or call. */
static void emit_on_operand(struct emitter *emitter, const struct instruction *instruction,
                            uint8_t opcode, unsigned middle_bits)
{
    struct x86_layout layout = x86_layout_of(instruction);
    EMIT(emitter, 0x48 | (layout.rex & 3), opcode,
         (instruction->bytes[layout.modrm] & 0xc7) | middle_bits << 3);
    emit_copy(emitter, instruction, layout.modrm + 1U);
}

/* It leaves the flags as they are. */
static void emit_tail_mark(struct emitter *emitter, const struct instruction *jump)
{
    uint64_t slot = jump->target ? linkage_slot(emitter->plan->elf, jump->target) : 0;
    mark_counting(emitter, jump->address);
    emit_on_stack(emitter, STORE, RAX, FIRST_SAVED);
    if (!jump->target)
        emit_on_operand(emitter, jump, LOAD, RAX);
    else
        emit_address_in_rax(emitter, slot ? slot : jump->target);
    if (slot)
        EMIT(emitter, 0x48, LOAD, 0x00); /* mov rax, [rax] */
    emit_seal(emitter);
    emit_on_stack(emitter, STORE, RAX, SEAL);
    emit_address_in_rax(emitter, jump->address);
    EMIT(emitter, 0x48, 0xf7, 0xd0); /* not rax */
    emit_on_stack(emitter, STORE, RAX, ORIGIN);
    emit_on_stack(emitter, LOAD, RAX, FIRST_SAVED);
}

static void emit_moved_jump(struct emitter *emitter, const struct instruction *jump)
{
    uint64_t role = map_value(&emitter->plan->roles, jump->address);
    const struct window *loop =
        role == JUMP_LOOP ? windows_at(&emitter->plan->windows, jump->target) : NULL;
    size_t not_taken = 0;
    if (jump->flow == FLOW_BRANCH)
        not_taken = emit_skip(emitter, (x86_layout_of(jump).opcode & 0xf) ^ 1);
    if (role == JUMP_TAIL)
        emit_tail_mark(emitter, jump);
    if (!jump->target)
        emit_copy(emitter, jump, 0);
    else
        emit_jump(emitter, loop ? emitter->placement->address + loop->body
                                : in_process(emitter, jump->target));
    if (not_taken)
        land(emitter, not_taken);
}

/* The callee returns to the original code, where unwind tables cover it. */
static void emit_moved_call(struct emitter *emitter, const struct instruction *call)
{
    uint64_t back = in_process(emitter, instruction_end(call));
    EMIT(emitter, 0x68, WORD(back)); /* push the low half */
    mark_moved(emitter, call->address, 8);
    EMIT(emitter, 0xc7, 0x44, 0x24, 0x04, WORD(back >> 32)); /* mov [rsp + 4], the high half */
    if (call->target)
        emit_jump(emitter, in_process(emitter, call->target));
    else
        emit_on_operand(emitter, call, 0xff, 4); /* jmp */
}

static void emit_window(struct emitter *emitter, struct window *window, struct detour *detour)
{
    while (emitter->code->size % ALIGNMENT)
        EMIT(emitter, 0xcc);
    window->start = (uint32_t)emitter->code->size;
    mark_counting(emitter, window->address);
    if (window->function != NO_INDEX)
        *detour = emit_count(emitter, window->address,
                             emitter->placement->first_function + window->function);
    if (window->summons)
        emit_summons(emitter);
    window->body = (uint32_t)emitter->code->size;
    uint64_t at = window->address;
    while (at < window->address + window->size) {
        struct instruction instruction = module_instruction(emitter->plan->elf, at);
        mark_moved(emitter, at, 0);
        if (instruction.flow == FLOW_CALL)
            emit_moved_call(emitter, &instruction);
        else if (instruction_jumps(&instruction))
            emit_moved_jump(emitter, &instruction);
        else
            emit_copy(emitter, &instruction, 0);
        if (instruction.flow == FLOW_CALL || !instruction_falls_through(&instruction))
            return;
        at += instruction.size;
    }
    mark_moved(emitter, at, 0);
    emit_jump(emitter, in_process(emitter, at));
}

static void emit_all(struct emitter *emitter)
{
    struct window *windows = emitter->plan->windows.list.items;
    size_t count = emitter->plan->windows.list.count;
    AUTO_FREE struct detour *detours = xcalloc(count + 1, sizeof *detours);
    for (size_t i = 0; i < count; i++)
        emit_window(emitter, &windows[i], &detours[i]);
    for (size_t i = 0; i < count; i++) {
        if (windows[i].function == NO_INDEX)
            continue;
        mark_counting(emitter, windows[i].address);
        emit_search(emitter, &detours[i], emitter->placement->first_function + windows[i].function);
    }
}

size_t trampolines_lay_out(struct patch_plan *plan, struct trampoline_marks *marks)
{
    AUTO(buffer_free) struct buffer code = {0};
    struct emitter emitter = {plan, &(struct placement){0}, &code, .marks = marks};
    emit_all(&emitter);
    return code.size;
}

bool trampolines_write(struct patch_plan *plan, const struct placement *placement,
                       struct buffer *code)
{
    struct emitter emitter = {plan, placement, .code = code};
    emit_all(&emitter);
    return !emitter.is_out_of_reach;
}

static int compare_patches(const void *left, const void *right)
{
    const struct code_patch *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

void trampolines_list_patches(const struct patch_plan *plan, const struct placement *placement,
                              struct code_patches *patches)
{
    vector_for_each (window, &plan->windows.list) {
        uint64_t from = window->island ? window->island : window->address;
        uint64_t distance =
            placement->address + window->start - (placement->bias + from + NEAR_JUMP_SIZE);
        vector_push(patches, (struct code_patch){from, NEAR_JUMP_SIZE, {JUMP, WORD(distance)}});
        if (window->island)
            vector_push(patches, (struct code_patch){window->address,
                                                     SHORT_JUMP_SIZE,
                                                     {SHORT_JUMP, (uint8_t)(from - window->address -
                                                                            SHORT_JUMP_SIZE)}});
    }
    vector_sort(patches, compare_patches);
}
