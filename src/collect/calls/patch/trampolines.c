#include "collect/calls/patch/trampolines.h"

#include "base/search.h"
#include "code/decoders.h"
#include "collect/calls/patch/count_block.h"

#include <assert.h>
#include <linux/futex.h>

/* A tail call leaves its origin and a seal under the stack pointer, past the word that a patch's
 * own call takes. The seal is the sum of its target and the stack pointer, so no other entry takes
 * the mark for its own. */
enum {
    ORIGIN = -16,
    SEAL = -24,
    FIRST_SAVED = -32,
    SPIN_SAVED = -56, /* and the word below */
};

enum {
    RAX,
    RCX,
    RDX,
    R11 = 11,
};

enum {
    IGNORED_PREFIX = 0x2e,
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    SHORT_BRANCH = 0x70,
    NEAR_BRANCH = 0x80,
    IF_BELOW = 2,
    IF_EQUAL = 4,
    IF_NOT_EQUAL = 5,
    IF_GREATER = 15,
    STORE = 0x89,
    LOAD = 0x8b,
    ALIGNMENT = 16,
};

#define SLOT(member) offsetof(struct count_slot, member)
/* The last bytes of an operand that is gs:[member]. */
#define IN_BLOCK(member) 0x25, WORD(offsetof(struct count_block, member))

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

/* Waits for the tracer's answer, unless none will come. Takes RAX, and sets the zero flag if there
 * was none. An answer may be another block. */
static void emit_request(struct emitter *emitter, enum count_request request)
{
    uint32_t asked = offsetof(struct count_block, is_asked) + request,
             served = offsetof(struct count_block, is_served) + request,
             tracer = offsetof(struct count_control, tracer);
    emit_on_stack(emitter, STORE, RCX, SPIN_SAVED);
    emit_on_stack(emitter, STORE, R11, SPIN_SAVED - 8);
    EMIT(emitter, 0x65, 0xc6, 0x04, 0x25, WORD(asked), 1);    /* mov byte gs:[asked], 1 */
    EMIT(emitter, 0x65, 0x48, LOAD, 0x04, IN_BLOCK(control)); /* mov rax, gs:[control] */
    EMIT(emitter, 0x48, 0x8d, 0x0d, WORD(0));                 /* lea rcx, [rip] */
    size_t again = emitter->code->size;
    EMIT(emitter, 0x65, 0x80, 0x3c, 0x25, WORD(served), 0); /* cmp byte gs:[served], 0 */
    size_t not_served = emit_skip(emitter, IF_EQUAL);
    EMIT(emitter, 0xf7, 0x80, WORD(tracer), WORD(FUTEX_TID_MASK)); /* test [rax + tracer], mask */
    size_t no_tracer = emit_skip(emitter, IF_EQUAL);
    EMIT(emitter, 0x65, 0xc6, 0x04, IN_BLOCK(doorbell), 1); /* mov byte gs:[doorbell], 1 */
    EMIT(emitter, 0xc6, 0x40, offsetof(struct count_control, doorbell), 1); /* mov byte [...], 1 */
    EMIT(emitter, 0xf3, 0x90);                                              /* pause */
    EMIT(emitter, 0x65, 0x80, 0x3c, 0x25, WORD(asked), 1); /* cmp byte gs:[asked], 1 */
    emit_back(emitter, IF_EQUAL, again);
    land(emitter, not_served);
    land(emitter, no_tracer);
    assert(emitter->code->size - again == COUNT_SPIN_SIZE);
    emit_on_stack(emitter, LOAD, RCX, SPIN_SAVED);
    emit_on_stack(emitter, LOAD, R11, SPIN_SAVED - 8);
}

/* All functions share it. It comes first among the trampolines, and goes back to RDX. */
static void emit_room_request(struct emitter *emitter)
{
    mark_counting(emitter, 0);
    emit_request(emitter, REQUEST_ROOM);
    EMIT(emitter, 0x3e, 0xff, 0xe2); /* notrack jmp rdx */
}

static void emit_library_request(struct emitter *emitter)
{
    emit_on_stack(emitter, STORE, RAX, FIRST_SAVED);
    emit_request(emitter, REQUEST_LIBRARIES);
    emit_on_stack(emitter, LOAD, RAX, FIRST_SAVED);
}

/* Where the usual path of counting leaves for the rare one, and where that comes back. */
struct slow_path_labels {
    size_t foreign_gs, hash, follow, other_caller, other_function, found, done;
};

/* Generated code or a library may point GS at the program's own memory, which must not be written.
 * If it points at nothing, this faults with every register as it was. Returns what land_far()
 * needs. */
static size_t emit_gs_check(struct emitter *emitter)
{
    EMIT(emitter, 0x65, 0x81, 0x3c, IN_BLOCK(magic), WORD(COUNT_MAGIC)); /* cmp gs:[magic], ... */
    return emit_far_skip(emitter, IF_NOT_EQUAL);
}

static void emit_miss(struct emitter *emitter, size_t check, const struct patch_window *window)
{
    uint64_t flag = emitter->placement->control + offsetof(struct count_control, has_missed);
    land_far(emitter, check);
    emit_on_stack(emitter, STORE, RAX, FIRST_SAVED);
    EMIT(emitter, 0xb0, 1, 0xa2, WORD(flag), WORD(flag >> 32)); /* mov al, 1; mov [flag], al */
    emit_on_stack(emitter, LOAD, RAX, FIRST_SAVED);
    emit_jump(emitter, emitter->placement->address + window->body);
}

static void emit_count(struct emitter *emitter, uint64_t entry, uint32_t function,
                       struct slow_path_labels *detour)
{
    static const uint8_t saved[] = {RAX, RCX, RDX};
    emit_each(emitter, STORE, saved, LENGTH(saved));
    emit_caller(emitter, entry);
    detour->hash = emitter->code->size;
    EMIT(emitter, 0x8d, 0x91, WORD(function));                     /* lea edx, [rcx + function] */
    EMIT(emitter, 0x69, 0xd2, WORD(COUNT_GOLDEN));                 /* imul edx, edx, golden */
    EMIT(emitter, 0xc1, 0xea, COUNT_HASH_SHIFT);                   /* shr edx, shift */
    EMIT(emitter, 0x65, 0x48, 0x0b, 0x14, IN_BLOCK(first_bucket)); /* or rdx, gs:[first_bucket] */
    EMIT(emitter, 0x48, 0xc1, 0xe2, 2);                            /* shl rdx, 2 */
    detour->follow = emitter->code->size;
    EMIT(emitter, 0x65, 0x8b, 0x02);                     /* mov eax, gs:[rdx] */
    EMIT(emitter, 0x65, 0x48, 0x39, 0x48, SLOT(caller)); /* cmp gs:[rax + caller], rcx */
    detour->other_caller = emit_far_skip(emitter, IF_NOT_EQUAL);
    EMIT(emitter, 0x65, 0x81, 0x78, SLOT(function), WORD(function)); /* cmp gs:[...], function */
    detour->other_function = emit_far_skip(emitter, IF_NOT_EQUAL);
    detour->found = emitter->code->size;
    EMIT(emitter, 0x65, 0x48, 0xff, 0x40, SLOT(count)); /* inc qword gs:[rax + count] */
    detour->done = emitter->code->size;
    emit_each(emitter, LOAD, saved, LENGTH(saved));
}

/* Goes on along the chain, or adds a slot at its end. It lies apart, out of the caches. */
static void emit_search(struct emitter *emitter, const struct slow_path_labels *detour,
                        uint32_t function)
{
    uint64_t start = emitter->placement->address;
    land_far(emitter, detour->other_caller);
    land_far(emitter, detour->other_function);
    EMIT(emitter, 0x85, 0xc0); /* test eax, eax */
    size_t chain_ends = emit_skip(emitter, IF_EQUAL);
    EMIT(emitter, 0x39, 0xd0);             /* cmp eax, edx */
    EMIT(emitter, 0x48, 0x0f, 0x4f, 0xd0); /* cmovg rdx, rax */
    emit_back(emitter, IF_GREATER, detour->follow);
    land(emitter, chain_ends);
    EMIT(emitter, 0xb8, WORD(sizeof(struct count_slot)));              /* mov eax, size */
    EMIT(emitter, 0xf0, 0x65, 0x48, 0x0f, 0xc1, 0x04, IN_BLOCK(used)); /* lock xadd gs:[used] */
    EMIT(emitter, 0x65, 0x48, 0x3b, 0x04, IN_BLOCK(limit));            /* cmp rax, gs:[limit] */
    size_t fits = emit_skip(emitter, IF_BELOW);
    EMIT(emitter, 0x48, 0x8d, 0x15, WORD(NEAR_JUMP_SIZE)); /* lea rdx, [past the jump] */
    emit_jump(emitter, start);
    emit_back(emitter, IF_NOT_EQUAL, detour->hash);
    emit_jump(emitter, start + detour->done);
    land(emitter, fits);
    EMIT(emitter, 0x65, 0x48, 0x89, 0x48, SLOT(caller));             /* mov gs:[...], rcx */
    EMIT(emitter, 0x65, 0xc7, 0x40, SLOT(function), WORD(function)); /* mov gs:[...], function */
    EMIT(emitter, 0x65, 0x89, 0x02);                                 /* mov gs:[rdx], eax */
    emit_jump(emitter, start + detour->found);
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
    const struct patch_window *loop =
        role == JUMP_LOOP ? windows_at(&emitter->plan->windows, jump->target) : NULL;
    size_t not_taken = 0;
    if (jump->flow == FLOW_BRANCH)
        not_taken = emit_skip(emitter, (x86_layout_of(jump).opcode & 0xf) ^ 1);
    if (role == JUMP_TAIL)
        emit_tail_mark(emitter, jump);
    if (!jump->target)
        emit_copy(emitter, jump, 0);
    else
        emit_jump(emitter, loop && !loop->ends_in_call ? emitter->placement->address + loop->body
                                                       : in_process(emitter, jump->target));
    if (not_taken)
        land(emitter, not_taken);
}

/* A window that ends in a call is entered by a call with the same return address. That one stays on
 * the shadow stack, if there is one, for the callee's return to match. On the ordinary stack it is
 * in the way of the moved instructions. */
static void emit_entry_by_call(struct emitter *emitter, uint64_t entry)
{
    mark(emitter, (struct trampoline_mark){.original = entry, .is_counting = true, .pushed = 8});
    EMIT(emitter, 0x48, 0x8d, 0x64, 0x24, 8); /* lea rsp, [rsp + 8] */
}

/* Puts back the return address that emit_entry_by_call() took off. It leads to the original code,
 * where unwind tables cover it. */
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

static void emit_window(struct emitter *emitter, struct patch_window *window,
                        struct slow_path_labels *detour)
{
    while (emitter->code->size % ALIGNMENT)
        EMIT(emitter, 0xcc);
    window->start = (uint32_t)emitter->code->size;
    if (window->ends_in_call)
        emit_entry_by_call(emitter, window->address);
    mark_counting(emitter, window->address);
    if (window->function != NO_INDEX || window->is_loader_hook)
        detour->foreign_gs = emit_gs_check(emitter);
    if (window->function != NO_INDEX)
        emit_count(emitter, window->address, emitter->placement->first_function + window->function,
                   detour);
    if (window->is_loader_hook)
        emit_library_request(emitter);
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
    struct patch_window *windows = emitter->plan->windows.list.items;
    size_t count = emitter->plan->windows.list.count;
    AUTO_FREE struct slow_path_labels *detours = xcalloc(count + 1, sizeof *detours);
    emit_room_request(emitter);
    for (size_t i = 0; i < count; i++)
        emit_window(emitter, &windows[i], &detours[i]);
    for (size_t i = 0; i < count; i++) {
        if (!detours[i].foreign_gs)
            continue;
        mark_counting(emitter, windows[i].address);
        emit_miss(emitter, detours[i].foreign_gs, &windows[i]);
        if (windows[i].function != NO_INDEX)
            emit_search(emitter, &detours[i],
                        emitter->placement->first_function + windows[i].function);
    }
}

const struct trampoline_mark *trampoline_mark_at(const struct trampoline_marks *marks,
                                                 uint64_t offset)
{
    size_t after = PARTITION_POINT(i, marks->count, marks->items[i].offset <= offset);
    return &marks->items[after ? after - 1 : 0];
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

/* A jump or call of `size` bytes. Prefixes fill it up, so that it is one instruction. */
static struct code_patch near_patch(uint8_t opcode, uint64_t from, uint8_t size, uint64_t to)
{
    struct code_patch patch = {from, .size = size};
    const uint8_t end[] = {opcode, WORD(to - (from + size))};
    memset(patch.bytes, IGNORED_PREFIX, size);
    memcpy(patch.bytes + size - sizeof end, end, sizeof end);
    return patch;
}

struct code_patch trampoline_patch(const struct patch_window *window,
                                   const struct placement *placement)
{
    uint64_t from = window->island ? window->island : window->address;
    uint64_t to = placement->address + window->start - placement->bias;
    return window->ends_in_call ? near_patch(CALL, from, (uint8_t)window->size, to)
                                : near_patch(JUMP, from, NEAR_JUMP_SIZE, to);
}

void trampolines_list_patches(const struct patch_plan *plan, const struct placement *placement,
                              struct code_patches *patches)
{
    vector_for_each (window, &plan->windows.list) {
        uint8_t to_island = (uint8_t)(window->island - window->address - SHORT_JUMP_SIZE);
        vector_push(patches, trampoline_patch(window, placement));
        if (window->island)
            vector_push(patches, (struct code_patch){
                                     window->address, SHORT_JUMP_SIZE, {SHORT_JUMP, to_island}});
    }
    vector_sort(patches, compare_patches);
}
