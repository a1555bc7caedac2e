/* A function's first instructions are moved to a page near its module, and a jump takes their
 * place. This happens before the program's constructors, while it has one thread. */
#include "detour.h"

#include "real.h"
#include "x86_length.h"

#include <string.h>

enum {
    JUMP_SIZE = 5,
    SLOT_SIZE = 96,
    STUB_SIZE = 24, /* at the start of a slot, before the moved instructions */
    PAGE_SIZE = 4096,
    FARTHEST_PAGE = 1 << 30,
};

#if defined(__x86_64__)
#define CAN_DETOUR true
#else
#define CAN_DETOUR false
#endif

struct code_writer {
    uint8_t *at;
    bool has_failed;
};

static void put(struct code_writer *writer, const void *bytes, size_t size)
{
    memcpy(writer->at, bytes, size);
    writer->at += size;
}

static void set_distance(struct code_writer *writer, uint8_t *field, intptr_t distance)
{
    int32_t narrow = (int32_t)distance;
    writer->has_failed |= narrow != distance;
    memcpy(field, &narrow, sizeof narrow);
}

/* An instruction that ends in the distance to `target`. */
static void put_relative(struct code_writer *writer, const char *opcode, const uint8_t *target)
{
    put(writer, opcode, strlen(opcode));
    writer->at += sizeof(int32_t);
    set_distance(writer, writer->at - sizeof(int32_t), (intptr_t)target - (intptr_t)writer->at);
}

static void move_instruction(struct code_writer *writer, const uint8_t *code,
                             struct x86_length length)
{
    if (length.transfer == TRANSFER_BRANCH) {
        put_relative(writer, (char[]){0x0f, (char)(0x80 | length.condition), 0}, length.target);
    } else if (length.transfer == TRANSFER_JUMP) {
        put_relative(writer, "\xe9", length.target);
    } else if (length.transfer == TRANSFER_CALL) {
        /* It returns into the function itself, where exceptions can be unwound. */
        const uint8_t *next = code + length.size;
        put_relative(writer, "\xff\x35", writer->at + 6 + JUMP_SIZE);
        put_relative(writer, "\xe9", length.target);
        put(writer, &next, sizeof next);
    } else {
        uint8_t *copy = writer->at;
        writer->has_failed |= length.transfer == TRANSFER_OTHER;
        put(writer, code, length.size);
        int32_t distance;
        memcpy(&distance, code + length.relative_at, sizeof distance);
        if (length.relative_at)
            set_distance(writer, copy + length.relative_at,
                         distance + ((intptr_t)code - (intptr_t)copy));
    }
}

/* The mark that lets a function be called through a pointer stays where it is. */
static uint8_t *patch_site(const struct detour *detour)
{
    return detour->function + (memcmp(detour->function, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0);
}

static bool has_jump_into_patch(const struct detour *detour)
{
    const uint8_t *site = patch_site(detour), *end = detour->function + detour->size;
    for (const uint8_t *at = site; at < end;) {
        struct x86_length length = x86_measure(at);
        if (length.target > site && length.target < site + JUMP_SIZE)
            return true;
        at += length.size;
    }
    return false;
}

static bool write_slot(const struct detour *detour, uint8_t *slot)
{
    struct code_writer writer = {slot, has_jump_into_patch(detour)};
    if (detour->original)
        *detour->original = (uintptr_t)slot + STUB_SIZE;
    else
        put_relative(&writer, "\x4c\x8d\x0d", slot + STUB_SIZE); /* lea r9, [rip + ...] */
    put_relative(&writer, "\xff\x25", writer.at + 6);            /* jmp [rip] */
    put(&writer, &detour->target, sizeof detour->target);

    writer.at = slot + STUB_SIZE;
    const uint8_t *site = patch_site(detour), *at = site;
    for (struct x86_length length; at < site + JUMP_SIZE; at += length.size) {
        length = x86_measure(at);
        if (at < detour->function + detour->size)
            move_instruction(&writer, at, length);
        else
            writer.has_failed |= !length.is_padding;
    }
    put_relative(&writer, "\xe9", at);
    return !writer.has_failed && slot - site == (int32_t)(slot - site);
}

/* Below the module, because a program's heap grows up from its end. */
static uint8_t *map_near(uintptr_t module_start, size_t size)
{
    for (uintptr_t distance = 1 << 16; distance < FARTHEST_PAGE && distance < module_start;
         distance *= 2) {
        uint8_t *pages =
            REAL(mmap)((void *)((module_start - distance) & -(uintptr_t)PAGE_SIZE), size,
                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return NULL;
        if ((uintptr_t)pages - module_start + FARTHEST_PAGE < (uintptr_t)2 * FARTHEST_PAGE)
            return pages;
        REAL(munmap)(pages, size);
    }
    return NULL;
}

uintptr_t detour_original(struct detour_slots slots, size_t index)
{
    return (uintptr_t)slots.start + index * SLOT_SIZE + STUB_SIZE;
}

struct detour_slots detours_install(const struct detour *detours, size_t count,
                                    uintptr_t module_start)
{
    size_t size = count * SLOT_SIZE;
    uint8_t *slots = CAN_DETOUR ? map_near(module_start, size) : NULL;
    if (!slots)
        return (struct detour_slots){0};
    bool is_ready = true;
    uintptr_t first = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < count; i++) {
        is_ready &= write_slot(&detours[i], slots + i * SLOT_SIZE);
        uintptr_t site = (uintptr_t)patch_site(&detours[i]);
        first = site < first ? site & -(uintptr_t)PAGE_SIZE : first;
        end = site + JUMP_SIZE > end ? site + JUMP_SIZE : end;
    }
    /* The code stays executable throughout, since a system that forbids this would also refuse to
     * make it so again. */
    if (!is_ready || REAL(mprotect)(slots, size, PROT_READ | PROT_EXEC) != 0 ||
        REAL(mprotect)((void *)first, end - first, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        REAL(munmap)(slots, size);
        return (struct detour_slots){0};
    }
    for (size_t i = 0; i < count; i++)
        put_relative(&(struct code_writer){.at = patch_site(&detours[i])}, "\xe9",
                     slots + i * SLOT_SIZE);
    REAL(mprotect)((void *)first, end - first, PROT_READ | PROT_EXEC);
    return (struct detour_slots){slots, size};
}
