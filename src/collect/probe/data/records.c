/* Finds which structure each instruction walks through, and where in it the instruction reads.
 *
 * A displacement says nothing of that, since compilers move pointers as they please. A typed
 * pointer in a register says it best. Failing that, the stride must be the size of exactly one
 * structure in sight, and the accesses must fit its members in exactly one way. */
#include "base/string_map.h"
#include "base/text/lines.h"
#include "collect/probe/data/scope.h"

#include <ctype.h>

enum {
    LARGEST_RECORD = 4096,
    MOST_WALKS = 24,
    FEWEST_VISITS = 3,
    NO_OFFSET = -1
};

/* The accesses of one instruction. */
struct record_walk {
    const struct saved_access *first;
    uint64_t low, high;
    uint64_t period; /* that all of its addresses agree in; 0 for a single one */
    float cost;
    uint32_t count;
    bool is_regular;
    struct data_type record;
    int64_t offset; /* of its addresses in the record */
};

struct walks VECTOR(struct record_walk);

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* An instruction that serves two arrays by turns, as memcpy may, makes two walks. */
static bool belongs(const struct record_walk *walk, const struct saved_access *access)
{
    return walk->first->decoded == access->decoded && walk->first->caller == access->caller &&
           (!walk->is_regular || access->address - walk->low + LARGEST_RECORD <=
                                     walk->high - walk->low + 2 * LARGEST_RECORD);
}

static void find_walks(const struct saved_trace *saved, struct walks *walks)
{
    vector_for_each (access, &saved->accesses) {
        struct record_walk *walk = NULL;
        vector_for_each (other, walks)
            walk = !walk && belongs(other, access) ? other : walk;
        if (!walk && access->caller && access->decoded->accesses && walks->count < MOST_WALKS) {
            const struct access_history *history = access->decoded->accesses;
            vector_push(walks, (struct record_walk){.first = access,
                                                    .low = access->address,
                                                    .high = access->address,
                                                    .is_regular =
                                                        history->short_steps > history->long_steps,
                                                    .offset = NO_OFFSET});
            walk = vector_last(walks);
        }
        if (!walk)
            continue;
        walk->period =
            common_divisor(walk->period, distance(access->address, walk->first->address));
        walk->low = LESSER(walk->low, access->address);
        walk->high = GREATER(walk->high, access->address);
        walk->cost += access->cost;
        walk->count++;
    }
}

/* Rust's __m128i and its kin are structures, but tell how bytes are loaded, not what they are. */
static bool is_vector_register(struct data_type type)
{
    const char *name = dwarf_diename(&type.die);
    return name && text_starts_with(name, "__m") && isdigit((unsigned char)name[strlen("__m")]);
}

/* A single byte has no layout, and fits any stride. */
static bool is_plausible(const struct data_type *type)
{
    return type_is_record(type) && type->size > 1 && type->size <= LARGEST_RECORD &&
           !is_vector_register(*type);
}

static bool forms_address(const struct data_scope *scope, const struct record_walk *walk,
                          uint64_t value)
{
    const struct registers *registers = data_scope_registers(scope, walk->first->decoded->address);
    uint64_t slots = walk->first->decoded->operation->address_reads & GENERAL_SLOT_BITS;
    for (; registers && slots; slots &= slots - 1)
        if (registers->value[slot_register_number((unsigned)__builtin_ctzll(slots))] == value)
            return true;
    return false;
}

static void place_by_pointer(struct data_scope *scope, struct record_walk *walk)
{
    vector_for_each (variable, data_scope_variables(scope, walk->first->caller)) {
        struct data_type record = type_element(variable->target);
        uint64_t start = variable->target_address, ahead = walk->first->address - start;
        if (!start || !is_plausible(&record) || record.size <= walk->record.size)
            continue;
        bool is_array = walk->period % record.size == 0;
        bool is_beside =
            variable->is_pointer && walk->is_regular && ahead + record.size < 3 * record.size;
        bool indexes = variable->is_pointer && walk->period && (int64_t)ahead >= 0 &&
                       forms_address(scope, walk, start);
        if (ahead < variable->target.size ? is_array || !walk->is_regular
                                          : is_array && (is_beside || indexes)) {
            walk->record = record;
            walk->offset = (int64_t)((ahead + record.size) % record.size);
        }
    }
}

static bool lies_in(const struct record_walk *walk, const struct saved_access *access)
{
    return access->address >= walk->low && access->address < walk->high;
}

/* Whether the accesses among a walk's repeat after so many bytes, as they do after a record. */
static bool repeats_after(const struct saved_trace *saved, const struct record_walk *walk,
                          uint64_t size)
{
    AUTO(map_free) struct map starts = {0};
    vector_for_each (access, &saved->accesses)
        map_insert(&starts, access->address);
    size_t tried = 0, found = 0;
    map_for_each (start, &starts) {
        if (start->key < walk->low || start->key >= walk->high)
            continue;
        tried++;
        found += map_find(&starts, start->key + size) != NULL;
    }
    return 5 * found >= 4 * tried;
}

static bool is_named_in_source(struct data_scope *scope, uint64_t address,
                               const struct data_type *record, uint64_t offset)
{
    AUTO(vector_free) struct members members = {0};
    type_members(record, &members);
    struct source_position source;
    for (size_t depth = 0; address && data_scope_source(scope, address, depth, &source); depth++)
        vector_for_each (member, &members)
            if (offset - member->offset < member->type.size &&
                source_find_word(source.text, source.text, member->name))
                return true;
    return false;
}

enum fit {
    FIT_NONE,
    FIT_SIZES,
    FIT_NAMES, /* and each member that it computes with is named in the line that does so */
};

static enum fit try_offset(struct data_scope *scope, const struct record_walk *walk,
                           const struct data_type *record, uint64_t offset)
{
    uint64_t start = walk->first->address - offset,
             alignment = LESSER(record->size & -record->size, 4);
    AUTO(string_map_free) struct string_map tried = {0};
    enum fit fit = start % alignment ? FIT_NONE : FIT_NAMES;
    bool has_scalars = false;
    vector_for_each (access, &scope->saved->accesses) {
        uint64_t place =
            (access->address - start + record->size * (UINT64_C(1) << 40)) % record->size;
        bool is_its =
            walk->is_regular ? lies_in(walk, access) : access->address - start < record->size;
        if (!fit || !is_its ||
            string_map_insert(&tried, NUMBERS_KEY(place, access->decoded->address))->value++)
            continue;
        bool is_scalar = access->size <= 8 && access->use == FIELD_USED;
        has_scalars |= is_scalar;
        if (place + access->size > record->size ||
            (is_scalar && !type_has_scalar(record, place, access->size)))
            fit = FIT_NONE;
        else if (is_scalar && !is_named_in_source(scope, access->caller, record, place))
            fit = FIT_SIZES;
    }
    return has_scalars ? fit : LESSER(fit, FIT_SIZES);
}

static bool is_librarys(struct data_type record)
{
    const char *file = dwarf_decl_file(&record.die), *name = dwarf_diename(&record.die);
    return (file && strstr(file, "/include/c++/")) ||
           (name && (name[0] == '_' || name[0] == '&' || (!file && strchr(name, '<'))));
}

static void place_by_stride(struct data_scope *scope, struct record_walk *walk)
{
    AUTO(vector_free) struct data_types records = {0};
    const struct variables *variables = data_scope_variables(scope, walk->first->caller);
    for (size_t i = variables->count; i-- > 0;)
        type_reach_records(&variables->items[i].type, &records);
    enum fit best = FIT_NONE;
    unsigned types = 0, ways = 0;
    vector_for_each (record, &records) {
        if (!is_plausible(record) || is_librarys(*record) ||
            (walk->is_regular
                 ? walk->period % record->size || !repeats_after(scope->saved, walk, record->size)
                 : walk->period != record->size))
            continue;
        for (uint64_t offset = 0; offset < record->size; offset++) {
            enum fit fit = try_offset(scope, walk, record, offset);
            if (!fit || fit < best)
                continue;
            if (fit > best)
                types = ways = 0;
            types += !ways++ || walk->record.die.addr != record->die.addr;
            best = fit;
            walk->record = *record;
            walk->offset = (int64_t)offset;
        }
    }
    /* A stride alone may be that of some other array, unless it is an odd one. */
    bool is_distinctive = best == FIT_NAMES || (walk->record.size & (walk->record.size - 1));
    if (types != 1 || !is_distinctive)
        walk->record = (struct data_type){0};
    if (ways != 1)
        walk->offset = NO_OFFSET;
}

/* In an unrolled loop, the first and last instructions of a trace see too little of their records
 * to be placed alone. One that goes on where a placed walk ends is in the same array. */
static bool place_by_neighbour(const struct walks *walks, struct record_walk *walk)
{
    int64_t size = (int64_t)walk->record.size;
    if (!size || walk->offset != NO_OFFSET || !walk->is_regular)
        return false;
    vector_for_each (other, walks) {
        if (other->record.die.addr != walk->record.die.addr || other->offset == NO_OFFSET ||
            !other->is_regular || walk->low > other->high + 2 * walk->record.size ||
            other->low > walk->high + 2 * walk->record.size)
            continue;
        int64_t ahead = (int64_t)(walk->first->address - other->first->address) + other->offset;
        walk->offset = (ahead % size + size) % size;
        return true;
    }
    return false;
}

/* Notes the use of each byte of the records that a walk visits, by any instruction. */
static void mark_uses(const struct saved_trace *saved, const struct record_walk *walk,
                      uint8_t *uses, bool *placed)
{
    int64_t size = (int64_t)walk->record.size;
    vector_for_each (visit, &saved->accesses) {
        if (!belongs(walk, visit))
            continue;
        vector_for_each (access, &saved->accesses) {
            int64_t first = (int64_t)(access->address - visit->address) + walk->offset;
            for (int64_t at = GREATER(first, 0);
                 first < size && at < LESSER(first + access->size, size); at++) {
                uses[at] = GREATER(uses[at], access->use);
                placed[access - saved->accesses.items] = true;
            }
        }
    }
}

/* A member that was only seen going into a vector is used if the line of that load names it. */
static bool is_named_by_any(struct data_scope *scope, const struct walks *walks,
                            const struct data_type *record, uint64_t offset)
{
    vector_for_each (walk, walks)
        if (is_named_in_source(scope, walk->first->caller, record, offset))
            return true;
    return false;
}

static void add_fields(struct data_scope *scope, const struct walks *walks,
                       const struct data_type *record, data_layout_id layout, const uint8_t *uses)
{
    AUTO(vector_free) struct members members = {0};
    type_members(record, &members);
    vector_for_each (member, &members) {
        if (member->offset >= record->size || member->type.size > record->size - member->offset)
            continue;
        AUTO_FREE char *type = type_name(&member->type);
        struct data_field field = {layout,
                                   text_intern(scope->store, member->name),
                                   text_intern(scope->store, type),
                                   (uint32_t)member->offset,
                                   (uint32_t)member->type.size,
                                   0,
                                   FIELD_UNTOUCHED};
        for (uint32_t at = field.offset; at < field.offset + field.size; at++) {
            field.use = GREATER(field.use, uses[at]);
            field.used_bytes += uses[at] >= FIELD_LOADED;
        }
        if (field.use == FIELD_LOADED && is_named_by_any(scope, walks, record, field.offset))
            field.use = FIELD_USED;
        data_field_intern(scope->store, &field);
    }
}

static void add_record(struct data_scope *scope, const struct walks *walks,
                       const struct data_type *record)
{
    const struct saved_trace *saved = scope->saved;
    AUTO_FREE uint8_t *uses = xcalloc(record->size, 1);
    AUTO_FREE bool *placed = xcalloc(saved->accesses.count, sizeof *placed);
    float cost = 0;
    vector_for_each (walk, walks) {
        cost += walk->record.die.addr == record->die.addr ? walk->cost : 0;
        if (walk->record.die.addr == record->die.addr && walk->offset != NO_OFFSET)
            mark_uses(saved, walk, uses, placed);
    }
    /* Only between two visits of one instruction does a trace hold all that is done to a record. */
    bool is_whole = false;
    vector_for_each (walk, walks)
        is_whole |= walk->record.die.addr == record->die.addr &&
                    walk->high - walk->low >= 2 * record->size && walk->count >= FEWEST_VISITS;
    vector_for_each (walk, walks)
        if (walk->record.die.addr == record->die.addr && walk->first->use >= FIELD_LOADED)
            is_whole &= placed[walk->first - saved->accesses.items];
    if (cost < 1)
        return;
    AUTO_FREE char *name = type_name(record);
    data_layout_id layout = data_layout_intern(
        scope->store, &(struct data_layout){.stack = saved->stack,
                                            .type = text_intern(scope->store, name),
                                            .size = (uint32_t)record->size,
                                            .weight = (uint32_t)cost});
    if (is_whole && memchr(placed, true, saved->accesses.count))
        add_fields(scope, walks, record, layout, uses);
}

void data_scope_add_records(struct data_scope *scope)
{
    AUTO(vector_free) struct walks walks = {0};
    find_walks(scope->saved, &walks);
    vector_for_each (walk, &walks) {
        if (walk->cost == 0 && !walk->period)
            continue;
        place_by_pointer(scope, walk);
        if (!walk->record.size && walk->period && walk->count >= 3)
            place_by_stride(scope, walk);
    }
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        vector_for_each (walk, &walks)
            goes_on |= place_by_neighbour(&walks, walk);
    }
    AUTO(map_free) struct map added = {0};
    vector_for_each (walk, &walks)
        if (walk->record.size && !map_insert(&added, (uintptr_t)walk->record.die.addr)->value++)
            add_record(scope, &walks, &walk->record);
}
