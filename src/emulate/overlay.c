#include "emulate/overlay.h"

#include <string.h>

enum {
    LINE_BITS = 12,
    LINES = 1 << LINE_BITS,
    MOST_LINES = LINES * 3 / 4,
    PAGE = 4096,
    SMALL_READ = 512,
    WINDOWS = 16,
    LOADS_FOR_A_READ = 4,
};

struct overlay_line {
    uint64_t address;
    uint64_t known, settled; /* a settled byte was stored or looked up, known or not */
    uint32_t generation;
    uint8_t bytes[LINE_SIZE];
};

/* What one read brought, kept for the lines beside the one that was wanted. */
struct read_ahead {
    uint64_t address;
    uint32_t size;
    bool readable;
    uint8_t bytes[PAGE];
};

struct overlay {
    struct overlay_source source;
    uint32_t generation, line_count, reads, loads;
    bool starved, faulted;
    struct read_ahead windows[WINDOWS];
    struct overlay_line lines[LINES];
};

struct overlay *overlay_new(void)
{
    return xcalloc(1, sizeof(struct overlay));
}

void overlay_free(struct overlay *overlay)
{
    free(overlay);
}

void overlay_start(struct overlay *overlay, const struct overlay_source *source)
{
    overlay->source = *source;
    overlay->generation++;
    overlay->line_count = overlay->reads = overlay->loads = 0;
    overlay->starved = overlay->faulted = false;
    for (size_t i = 0; i < WINDOWS; i++)
        overlay->windows[i].size = 0;
}

static struct overlay_line *line_at(struct overlay *overlay, uint64_t address)
{
    size_t index = address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LINE_BITS);
    for (;; index = (index + 1) % LINES) {
        struct overlay_line *line = &overlay->lines[index];
        if (line->generation != overlay->generation) {
            line->address = address;
            line->known = line->settled = 0;
            line->generation = overlay->generation;
            overlay->line_count++;
        }
        if (line->address == address)
            return line;
    }
}

static const uint8_t *read_line(struct overlay *overlay, uint64_t address)
{
    bool continues = false;
    for (const struct read_ahead *at = overlay->windows; at < overlay->windows + WINDOWS; at++) {
        if (address - at->address < at->size)
            return at->readable ? at->bytes + (address - at->address) : NULL;
        continues |= at->size && address - at->address + SMALL_READ < at->size + 2 * SMALL_READ;
    }
    if (overlay->reads >=
        (uint64_t)overlay->source.most_reads + overlay->loads / LOADS_FOR_A_READ) {
        overlay->starved = true;
        return NULL;
    }
    struct read_ahead *window = &overlay->windows[overlay->reads++ % WINDOWS];
    window->size = continues ? PAGE : SMALL_READ;
    window->address = address - address % window->size;
    window->readable =
        overlay->source.read(overlay->source.context, window->address, window->bytes, window->size);
    return window->readable ? window->bytes + (address - window->address) : NULL;
}

/* `bytes` starts at the line's byte `first`. */
static void settle(struct overlay_line *line, const uint8_t *bytes, unsigned first, uint64_t which)
{
    which &= ~line->settled;
    if (which == low_bits(LINE_SIZE))
        memcpy(line->bytes, bytes, LINE_SIZE);
    else
        for (uint64_t rest = which; rest; rest &= rest - 1)
            line->bytes[__builtin_ctzll(rest)] = bytes[__builtin_ctzll(rest) - first];
    line->known |= which;
    line->settled |= which;
}

static void fetch(struct overlay *overlay, struct overlay_line *line, uint64_t wanted)
{
    const struct overlay_source *source = &overlay->source;
    uint64_t start = GREATER(line->address, source->stack_address);
    uint64_t end = LESSER(line->address + LINE_SIZE, source->stack_address + source->stack_size);
    if (start < end) {
        unsigned first = (unsigned)(start - line->address);
        settle(line, source->stack + (start - source->stack_address), first,
               low_bits((unsigned)(end - start)) << first);
    }
    if (!(wanted & ~line->settled))
        return;
    const uint8_t *bytes = read_line(overlay, line->address);
    if (bytes)
        settle(line, bytes, 0, low_bits(LINE_SIZE));
    overlay->faulted |= !bytes;
    line->settled = low_bits(LINE_SIZE);
}

/* A copy of a constant size is one move. */
static inline void copy_bytes(void *to, const void *from, unsigned size)
{
    if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memmove(to, from, size);
}

uint64_t overlay_load(struct overlay *overlay, uint64_t address, void *bytes, unsigned size)
{
    uint64_t known = 0;
    overlay->loads++;
    for (unsigned done = 0; done < size;) {
        unsigned first = (address + done) % LINE_SIZE;
        unsigned count = LESSER(size - done, LINE_SIZE - first);
        struct overlay_line *line = line_at(overlay, address + done - first);
        uint64_t wanted = low_bits(count) << first;
        if (wanted & ~line->settled)
            fetch(overlay, line, wanted);
        copy_bytes((uint8_t *)bytes + done, line->bytes + first, count);
        known |= (line->known & wanted) >> first << done;
        done += count;
    }
    return known;
}

void overlay_store(struct overlay *overlay, uint64_t address, const void *bytes, unsigned size,
                   uint64_t known)
{
    for (unsigned done = 0; done < size;) {
        unsigned first = (address + done) % LINE_SIZE;
        unsigned count = LESSER(size - done, LINE_SIZE - first);
        struct overlay_line *line = line_at(overlay, address + done - first);
        uint64_t written = low_bits(count) << first;
        copy_bytes(line->bytes + first, (const uint8_t *)bytes + done, count);
        line->settled |= written;
        line->known = (line->known & ~written) | (known >> done << first & written);
        done += count;
    }
}

bool overlay_is_starved(const struct overlay *overlay)
{
    return overlay->starved;
}

bool overlay_has_faulted(const struct overlay *overlay)
{
    return overlay->faulted;
}

bool overlay_is_full(const struct overlay *overlay)
{
    return overlay->line_count >= MOST_LINES;
}
