#include "process/moved_code.h"

#include "base/clock.h"
#include "elf/segments.h"
#include "process/live_files.h"

enum {
    PAGE = 4096,
    PAGES_A_READ = 256,
};

struct review {
    struct address_space *space;
    struct modules *modules;
    uint64_t time;
    struct process_maps maps;
    const struct maps_line *next_file;
    struct mapping origin; /* of any copy that lies before `next_file` */
    struct mapping program;
};

/* Bytes before and after the segment may be anything. */
static bool is_page_of(const struct elf_module *elf, uint64_t address, const uint8_t *page)
{
    uint64_t start;
    for (size_t i = 0; elf_segment_start(elf, i, &start); i++) {
        uint64_t from = GREATER(start, address);
        struct cursor code = elf_bytes_at(elf, from);
        if (from - address < PAGE && cursor_left(&code) && elf_is_code(elf, from))
            return !memcmp(code.at, page + (from - address),
                           LESSER(cursor_left(&code), address + PAGE - from));
    }
    return false;
}

static void map_copy(struct review *review, struct mapping file, uint64_t start, uint64_t end)
{
    file.range = (struct address_range){start, end};
    file.is_copy = true;
    file.may_be_copy = false;
    address_space_map(review->space, file);
}

static void compare(struct review *review, struct mapping file, struct address_range range)
{
    if (!file.module || !file.module->elf)
        return;
    struct address_range extent = elf_extent(file.module->elf);
    uint64_t at = GREATER(range.start, (extent.start + file.bias) / PAGE * PAGE);
    uint64_t end = LESSER(range.end, (extent.end + file.bias + PAGE - 1) / PAGE * PAGE);
    AUTO_FREE uint8_t *pages = at < end ? xmalloc((size_t)PAGES_A_READ * PAGE) : NULL;
    for (uint64_t equal_from = at; at < end;) {
        const struct mapping *known = address_space_code(review->space, at);
        if (known && known->is_copy) {
            at = equal_from = known->range.end;
            continue;
        }
        size_t size = process_read(review->maps.tid, at, pages,
                                   LESSER(end - at, (size_t)PAGES_A_READ * PAGE));
        if (size < PAGE)
            return;
        for (size_t done = 0; done + PAGE <= size; done += PAGE, at += PAGE) {
            if (!is_page_of(file.module->elf, at - file.bias, pages + done)) {
                map_copy(review, file, equal_from, at);
                equal_from = at + PAGE;
            }
        }
        map_copy(review, file, equal_from, at);
    }
}

static bool is_same_file(const struct maps_line *a, const struct maps_line *b)
{
    return a->map.inode == b->map.inode && a->map.device == b->map.device;
}

/* The rest of a file stays mapped around its code, and shows where it was loaded. */
static struct mapping file_around(struct review *review, const struct maps_line *after)
{
    const struct maps_line *first = after, *last = after;
    while (last < vector_last(&review->maps.lines) && is_same_file(last + 1, after))
        last++;
    for (const struct maps_line *line = after; line > review->maps.lines.items;) {
        if (is_same_file(--line, after))
            first = line;
        else if (line->map.inode && !line->executable)
            break;
    }
    if (first == after && !after->map.offset)
        return (struct mapping){0};
    struct mapping file =
        modules_map(review->modules, review->space->pid, review->time, &last->map);
    if (file.module->elf && !first->map.offset)
        file.bias = first->map.start - elf_extent(file.module->elf).start / PAGE * PAGE;
    return file;
}

/* Data follows code, so the next file is the one, if that does not start with its own start. A
 * program may have moved its data too, and left nothing. */
static void find_origin(struct review *review, const struct maps_line *copy)
{
    if (!review->next_file || review->next_file <= copy) {
        const struct maps_line *next = copy, *last = vector_last(&review->maps.lines);
        while (next < last && (!next->map.inode || is_same_file(next, copy)))
            next++;
        review->next_file = next;
        review->origin = file_around(review, next);
    }
    struct address_range range = {copy->map.start, copy->map.end};
    compare(review, review->origin, range);
    if (!review->program.module)
        review->program = modules_program(review->modules, review->space->pid);
    compare(review, review->program, range);
}

/* Whether a file is still thought to be where anonymous memory is. */
static bool was_overlaid(const struct address_space *space, const struct map_event *map)
{
    for (uint64_t at = map->start; !map->inode && at < map->end;) {
        const struct mapping *known = address_space_code(space, at);
        if (!known)
            break;
        if (known->module->kind == MODULE_FILE && !known->is_copy)
            return true;
        at = known->range.end;
    }
    return false;
}

void moved_code_review(struct address_space *space, struct modules *modules, uint64_t time)
{
    if (!space->reviews_due || time < space->reviewed_at)
        return;
    unsigned due = space->reviews_due - 1;
    uint64_t now = clock_now();
    struct review review = {.space = space, .modules = modules, .time = time};
    process_maps_read(&review.maps, space->pid);
    vector_for_each (line, &review.maps.lines) {
        if (!line->executable || !modules_may_be_copy(line->map.path))
            continue;
        if (was_overlaid(space, &line->map))
            address_space_map(space, modules_map(modules, space->pid, time, &line->map));
        find_origin(&review, line);
    }
    process_maps_free(&review.maps);
    space->reviews_due = due;
    space->reviewed_at = GREATER(now, time) + 30 * (clock_now() - now);
}
