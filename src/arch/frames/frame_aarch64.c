#include "arch/frames/frame_aarch64.h"

#include "base/map.h"
#include "base/vector.h"

enum {
    BUDGET = 2000, /* instructions */
    LONGEST_START_UP = 64,
    LONGEST_STUB = 6,
    FP = 29,
    LINK = 30,
    SP = 31,
};

struct tracked {
    struct aarch64_saved value; /* what the register holds now */
    struct stack_value stored_at;
    struct aarch64_saved stored; /* and what was put there */
    bool stored_again;
};

struct aarch64_path {
    uint64_t address;
    struct stack_value sp, fp;
    struct tracked registers[2]; /* FP and LINK */
};

struct aarch64_paths VECTOR(struct aarch64_path);

static int64_t signed_bits(uint32_t word, unsigned first, unsigned count)
{
    return (int64_t)((uint64_t)word << (64 - first - count)) >> (64 - count);
}

static struct stack_value *pointer_in(struct aarch64_path *path, unsigned number)
{
    return number == SP ? &path->sp : number == FP ? &path->fp : NULL;
}

static struct stack_value offset_from(const struct stack_value *base, int64_t offset)
{
    return base ? (struct stack_value){base->base, base->offset + offset} : (struct stack_value){0};
}

static void transfer(struct aarch64_path *path, unsigned number, bool is_load,
                     struct stack_value slot)
{
    if (number != FP && number != LINK)
        return;
    struct tracked *tracked = &path->registers[number - FP];
    if (is_load) {
        bool is_ours = slot.base != BASE_UNKNOWN && stack_values_equal(slot, tracked->stored_at);
        if (tracked->stored_again || (slot.base == BASE_SP && slot.offset < 0))
            slot.base = BASE_UNKNOWN;
        tracked->value = is_ours ? tracked->stored : (struct aarch64_saved){.slot = slot};
        path->fp.base = number == FP ? BASE_UNKNOWN : path->fp.base;
    } else if (tracked->stored_at.base == BASE_UNKNOWN) {
        tracked->stored_at = slot;
        tracked->stored = tracked->value;
    } else {
        tracked->stored_again = true;
    }
}

static void apply_memory(struct aarch64_path *path, uint32_t word)
{
    bool is_pair = (word & 0x3a000000) == 0x28000000, is_vector = word >> 26 & 1;
    bool is_scaled = (word & 0x3b000000) == 0x39000000;
    bool is_indexed = (word & 0x3b200000) == 0x38000000;
    if (!is_pair && !is_scaled && !is_indexed)
        return;
    unsigned size = word >> 30, mode = is_pair ? word >> 23 & 3 : is_indexed ? word >> 10 & 3 : 0;
    int64_t offset = is_pair     ? signed_bits(word, 15, 7) * (4 << (is_vector ? size : size / 2))
                     : is_scaled ? (int64_t)(word >> 10 & 0xfff) << size
                                 : signed_bits(word, 12, 9);
    struct stack_value *base = pointer_in(path, word >> 5 & 31);
    struct stack_value slot = offset_from(base, mode == 1 ? 0 : offset); /* 1 adds it afterwards */
    if (base && mode & 1)
        base->offset += offset;
    if (is_vector || size != (is_pair ? 2 : 3) || (!is_pair && word >> 23 & 1))
        return;
    transfer(path, word & 31, word >> 22 & 1, slot);
    if (is_pair)
        transfer(path, word >> 10 & 31, word >> 22 & 1, offset_from(&slot, 8));
}

static void apply(struct aarch64_path *path, uint32_t word)
{
    unsigned target = word & 31;
    bool adds_number = (word & 0xbf800000) == 0x91000000;
    bool adds_register = (word & 0xbfe00000) == 0x8b200000;
    bool masks = (word & 0xff800000) == 0x92000000;
    bool computes = (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
    if (computes && (target == FP || target == LINK))
        path->registers[target - FP].value = (struct aarch64_saved){0};
    if (adds_number && pointer_in(path, target)) {
        int64_t number = (int64_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
        *pointer_in(path, target) =
            offset_from(pointer_in(path, word >> 5 & 31), word >> 30 & 1 ? -number : number);
    } else if (target == SP ? adds_register || masks : target == FP && computes) {
        pointer_in(path, target)->base = BASE_UNKNOWN;
    } else {
        apply_memory(path, word);
    }
}

/* A call that never returns is followed by another function, which gives back the link register
 * that it was given. That one is not known, so such a path leads to nothing. */
static bool frame_at_return(const struct aarch64_path *path, struct aarch64_frame *frame)
{
    *frame = (struct aarch64_frame){path->sp, path->registers[0].value, path->registers[1].value};
    return (path->sp.base == BASE_FP || (path->sp.base == BASE_SP && path->sp.offset >= 0)) &&
           (frame->link.is_kept || frame->link.slot.base == path->sp.base);
}

static bool is_return(uint32_t word)
{
    return word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff; /* signed or not */
}

static bool is_jump(uint32_t word)
{
    return word >> 26 == 5;
}

/* Calls and returns through a register are among these. */
static bool goes_by_register(uint32_t word)
{
    return word >> 25 == 0x6b;
}

static uint32_t word_at(const struct code_view *code, uint64_t address)
{
    struct cursor bytes = code->bytes_at(code->context, address);
    return cursor_u32(&bytes);
}

static void follow(struct aarch64_paths *paths, struct aarch64_path path, int64_t instructions)
{
    path.address += 4 * (uint64_t)instructions;
    vector_push(paths, path);
}

bool aarch64_frame_from_exit(const struct code_view *code, uint64_t address, bool after_call,
                             struct aarch64_frame *frame)
{
    AUTO(map_free) struct map seen = {0};
    AUTO(vector_free) struct aarch64_paths paths = {0};
    AUTO(vector_free)
    struct aarch64_paths called = {0}; /* these come last, as they are the less certain */
    vector_push(&paths,
                (struct aarch64_path){address,
                                      {BASE_SP, 0},
                                      {BASE_FP, 0},
                                      {{.value.is_kept = true}, {.value.is_kept = !after_call}}});
    for (size_t calls_taken = 0;
         (paths.count || calls_taken < called.count) && seen.count < BUDGET;) {
        struct aarch64_path path =
            paths.count ? paths.items[--paths.count] : called.items[calls_taken++];
        uint32_t word = word_at(code, path.address);
        bool is_trap = word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000;
        if (is_trap || map_insert(&seen, path.address)->value++)
            continue;
        if (follows_call(code, path.address + 4)) {
            path.registers[1].value = (struct aarch64_saved){0};
            follow(&called, path, 1);
        } else if (is_return(word)) {
            if (frame_at_return(&path, frame))
                return true;
        } else if (is_jump(word)) {
            follow(&paths, path, signed_bits(word, 0, 26));
        } else if (!goes_by_register(word)) {
            if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) /* b.cond, cbz, tbz */
                follow(&paths, path, signed_bits(word, 5, word >> 25 & 1 ? 14 : 19));
            apply(&path, word);
            follow(&paths, path, 1);
        }
    }
    return false;
}

uint64_t aarch64_start_up_end(const struct code_view *code, uint64_t start)
{
    for (uint64_t address = start; address - start < 4 * LONGEST_START_UP; address += 4) {
        uint32_t word = word_at(code, address);
        if (is_return(word))
            break;
        if (is_jump(word) || (goes_by_register(word) && !follows_call(code, address + 4)))
            return address + 4;
    }
    return start;
}

bool aarch64_stub_frame(const struct code_view *code, uint64_t address, unsigned *size)
{
    uint64_t end = address;
    while (end - address < 4 * LONGEST_STUB && !goes_by_register(word_at(code, end)))
        end += 4;
    /* ldr x17, [x16, #OFFSET]; add x16, x16, #OFFSET; perhaps an authentication; br x17 */
    uint64_t load = end - (word_at(code, end - 4) >> 24 == 0xd5 ? 12 : 8);
    if (word_at(code, end) != 0xd61f0220 || (word_at(code, load) & 0xffc003ff) != 0xf9400211)
        return false;
    bool pushes = word_at(code, load - 8) == 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */
    *size = pushes && address > load - 8 ? 16 : 0;
    return address >= load - (pushes ? 12 : 8);
}
