#include "collect/gperftools/file.h"

#include "base/clock.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

enum {
    PAGE = 4096,
    FIRST_FREE_PLACE = 0x20000000,
    /* In a longer stack a run of one return address becomes one frame. */
    LONG_STACK = 250,
    LONGEST_STACK = 4096,
};

struct gperftools_stack VECTOR(uint64_t);

void gperftools_file_map(struct gperftools_file *file, const struct map_event *map,
                         module_id module, uint64_t bias)
{
    vector_for_each (known, &file->mappings)
        if (known->module == module && known->start - known->bias <= map->start - bias &&
            known->end - known->bias >= map->end - bias)
            return;
    vector_push(&file->mappings, (struct gperftools_mapping){.module = module,
                                                             .start = map->start,
                                                             .end = map->end,
                                                             .offset = map->offset,
                                                             .bias = bias,
                                                             .device = map->device,
                                                             .inode = map->inode,
                                                             .path = xstrdup(map->path)});
}

void gperftools_file_add(struct gperftools_file *file, stack_id stack, uint64_t weight_ns)
{
    map_insert(&file->weights, stack)->value += weight_ns;
    file->total_ns += weight_ns;
}

static const struct gperftools_mapping *find_overlap(const struct gperftools_file *file,
                                                     uint64_t start, uint64_t size, bool any)
{
    vector_for_each (other, &file->mappings)
        if ((any || other->is_placed) && other->start < start + size && start < other->end)
            return other;
    return NULL;
}

static void place(const struct gperftools_file *file, struct gperftools_mapping *mapping)
{
    uint64_t size = mapping->end - mapping->start, start = mapping->start;
    if (!start || find_overlap(file, start, size, false) ||
        (file->is_narrow && mapping->end > UINT32_MAX)) {
        start = FIRST_FREE_PLACE;
        for (const struct gperftools_mapping *other;
             (other = find_overlap(file, start, size, true));)
            start = other->end + PAGE;
    }
    mapping->bias += start - mapping->start;
    mapping->start = start;
    mapping->end = start + size;
    mapping->is_placed = true;
}

static uint64_t place_marker(struct gperftools_file *file, const struct store *store,
                             location_id marker)
{
    const struct function *function = function_at(store, location_outer_function(store, marker));
    struct gperftools_mapping mapping = {
        .marker = marker, .end = PAGE, .path = xstrdup(text_at(store, function->name))};
    place(file, &mapping);
    vector_push(&file->mappings, mapping);
    return mapping.start;
}

static uint64_t place_code(struct gperftools_file *file, const struct location *location)
{
    vector_for_each (mapping, &file->mappings) {
        uint64_t address = location->address + mapping->bias;
        if (mapping->module == location->module && address >= mapping->start &&
            address < mapping->end) {
            if (!mapping->is_placed)
                place(file, mapping);
            return location->address + mapping->bias;
        }
    }
    return 0;
}

static uint64_t address_of(struct gperftools_file *file, struct store *store, location_id id)
{
    uint64_t address = map_value(&file->addresses, id);
    if (address)
        return address;
    const struct location *location = location_at(store, id);
    bool is_marker = !location->module && !location->address;
    address = is_marker          ? place_marker(file, store, id)
              : location->module ? place_code(file, location)
                                 : 0;
    if (!address) {
        location_id unknown = location_of_marker(store, MARKER_UNKNOWN);
        address = map_value(&file->addresses, unknown);
        address = address ? address : place_marker(file, store, unknown);
        map_insert(&file->addresses, unknown)->value = address;
    }
    return map_insert(&file->addresses, id)->value = address;
}

/* gperftools charges the kernel's time to the code that called it. */
static bool is_kernel(struct store *store, location_id id)
{
    return module_at(store, location_at(store, id)->module)->kind == MODULE_KERNEL ||
           id == location_of_marker(store, MARKER_KERNEL);
}

static void shorten(struct gperftools_stack *frames, uint64_t truncated)
{
    size_t kept = 1;
    for (size_t i = 1; i < frames->count; i++)
        if (frames->items[i] != frames->items[kept - 1])
            frames->items[kept++] = frames->items[i];
    frames->count = LESSER(kept, LONGEST_STACK);
    if (kept > LONGEST_STACK)
        *vector_last(frames) = truncated;
}

static void list_frames(struct gperftools_file *file, struct store *store, stack_id stack,
                        struct gperftools_stack *frames)
{
    while (stack_at(store, stack)->caller && is_kernel(store, stack_at(store, stack)->location))
        stack = stack_at(store, stack)->caller;
    frames->count = 0;
    for (; stack; stack = stack_at(store, stack)->caller)
        vector_push(frames, address_of(file, store, stack_at(store, stack)->location));
    if (frames->count > LONG_STACK)
        shorten(frames, address_of(file, store, location_of_marker(store, MARKER_TRUNCATED)));
}

static void append_words(const struct gperftools_file *file, struct buffer *bytes,
                         const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_append(bytes, &words[i], file->is_narrow ? sizeof(uint32_t) : sizeof(uint64_t));
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const stack_id *)left, *(const stack_id *)right);
}

/* What rounding takes from one stack goes to the next, so that the counts add up to the time. */
static void append_stacks(struct gperftools_file *file, struct store *store, struct buffer *bytes)
{
    AUTO(vector_free) struct VECTOR(stack_id) stacks = {0};
    AUTO(vector_free) struct gperftools_stack frames = {0};
    map_for_each (entry, &file->weights)
        vector_push(&stacks, (stack_id)entry->key);
    vector_sort(&stacks, compare_ids);
    uint64_t carried = file->period_ns / 2;
    vector_for_each (stack, &stacks) {
        carried += map_value(&file->weights, *stack);
        uint64_t count = carried / file->period_ns;
        carried %= file->period_ns;
        if (!count)
            continue;
        list_frames(file, store, *stack, &frames);
        for (size_t i = 1; i < frames.count; i++) /* readers step back from a return address */
            frames.items[i]++;
        append_words(file, bytes, (uint64_t[]){count, frames.count}, 2);
        append_words(file, bytes, frames.items, frames.count);
    }
}

/* In the order in which they came, because readers take the first for the program. */
static void append_mappings(const struct gperftools_file *file, struct buffer *bytes)
{
    vector_for_each (mapping, &file->mappings)
        if (mapping->is_placed)
            buffer_printf(
                bytes, "%08" PRIx64 "-%08" PRIx64 " %s %08" PRIx64 " %02x:%02x %" PRIu64 " %.*s\n",
                mapping->start, mapping->end, mapping->marker ? "---p" : "r-xp", mapping->offset,
                major(mapping->device), minor(mapping->device), mapping->inode,
                (int)strcspn(mapping->path, "\n"), mapping->path);
}

void gperftools_file_encode(struct gperftools_file *file, struct store *store, struct buffer *bytes)
{
    append_words(file, bytes, (uint64_t[]){0, 3, 0, file->period_ns / MICROSECOND, 0}, 5);
    append_stacks(file, store, bytes);
    append_words(file, bytes, (uint64_t[]){0, 1, 0}, 3);
    append_mappings(file, bytes);
}

void gperftools_file_free(struct gperftools_file *file)
{
    vector_for_each (mapping, &file->mappings)
        free(mapping->path);
    vector_free(&file->mappings);
    map_free(&file->addresses);
    map_free(&file->weights);
}
