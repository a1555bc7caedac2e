/* The function is run once in the order of its addresses, up to the loop, taking no branch. What a
 * skipped or repeated piece of code may change becomes unknown there, and a general register
 * gets its sampled value once nothing is left that writes it. Three trips through the loop then
 * show what grows evenly, and a counter shows how many trips were really made. */
#include "collect/probe/vectors.h"

#include "base/vector.h"

enum {
    LONGEST_FUNCTION = 8192,
    TRIPS = 3
};

struct path_point {
    const struct decoded_instruction *decoded;
    uint64_t forgotten; /* on arrival here */
    uint64_t changing;  /* still to be written before the sample */
};

struct listing {
    struct VECTOR(struct path_point) places;
    size_t sample, head, tail; /* the last two bound the innermost loop around the first */
    bool is_straight;          /* that loop has one path */
};

static uint64_t writes_of(const struct decoded_instruction *decoded)
{
    return decoded->operation->kind == OPERATION_CALL ? UINT64_MAX : decoded->operation->writes;
}

static uint64_t writes_within(const struct listing *listing, size_t first, size_t last)
{
    uint64_t writes = 0;
    for (size_t i = first; i <= last; i++)
        writes |= writes_of(listing->places.items[i].decoded);
    return writes;
}

static int compare_place(const void *address, const void *place)
{
    return COMPARE(*(const uint64_t *)address,
                   ((const struct path_point *)place)->decoded->address);
}

/* SIZE_MAX outside the function. */
static size_t index_of(const struct listing *listing, uint64_t address)
{
    const struct path_point *place = bsearch(&address, listing->places.items, listing->places.count,
                                             sizeof *place, compare_place);
    return place ? (size_t)(place - listing->places.items) : SIZE_MAX;
}

static size_t target_of(const struct listing *listing, size_t index)
{
    const struct decoded_instruction *decoded = listing->places.items[index].decoded;
    bool jumps =
        decoded->operation->kind == OPERATION_BRANCH || decoded->operation->kind == OPERATION_JUMP;
    return jumps && !decoded->operation->is_indirect ? index_of(listing, decoded_target(decoded))
                                                     : SIZE_MAX;
}

static bool find_loop(struct listing *listing)
{
    for (size_t i = listing->sample; i < listing->places.count; i++) {
        listing->head = target_of(listing, i);
        listing->tail = i;
        if (listing->head <= listing->sample)
            return true;
    }
    return false;
}

static void note_jump(struct listing *listing, size_t from, size_t to)
{
    struct path_point *places = listing->places.items;
    if (from == listing->tail || to > listing->tail)
        return;
    if (to > listing->head) {
        listing->is_straight = false;
        return;
    }
    uint64_t writes = writes_within(listing, LESSER(from, to), GREATER(from, to));
    places[to].forgotten |= writes;
    if (to == listing->head)
        listing->is_straight = false;
    for (size_t i = 0; from > listing->tail && i < to; i++)
        places[i].changing |= writes;
}

static bool list(struct listing *listing, struct instruction_cache *instructions,
                 struct address_range function, uint64_t pc)
{
    for (uint64_t at = function.start; at < function.end;
         at = decoded_end(vector_last(&listing->places)->decoded))
        vector_push(&listing->places,
                    (struct path_point){instruction_cache_at(instructions, at), 0, 0});
    listing->sample = index_of(listing, pc);
    if (!find_loop(listing))
        return false;
    listing->is_straight = true;
    uint64_t changing = 0;
    for (size_t i = listing->tail + 1; i-- > 0;) {
        const struct decoded_instruction *decoded = listing->places.items[i].decoded;
        listing->places.items[i].changing = changing |= writes_of(decoded);
        if (i >= listing->head && i < listing->tail && operation_transfers(decoded->operation))
            listing->is_straight = false;
    }
    for (size_t i = 0; i < listing->places.count; i++) {
        const struct operation *operation = listing->places.items[i].decoded->operation;
        if (operation->kind == OPERATION_JUMP && operation->is_indirect)
            return false;
        note_jump(listing, i, target_of(listing, i));
    }
    return true;
}

static void forget(struct emulator *emulator, uint64_t slots)
{
    static const struct slot_value unknown;
    for (slots &= low_bits(SLOT_COUNT); slots; slots &= slots - 1)
        emulator_set(emulator, (unsigned)__builtin_ctzll(slots), &unknown);
}

/* Of memory, only constants are believed: all else may have changed since. */
static void run(struct emulator *emulator, const struct decoded_instruction *decoded)
{
    const struct operation *operation = decoded->operation;
    struct step_effects step;
    emulator_jump(emulator, decoded->address);
    if (operation->kind > OPERATION_SHUFFLE || operation->address_reads ||
        (operation->touches_memory && !(operation->writes & VECTOR_SLOT_BITS)))
        forget(emulator, writes_of(decoded));
    else
        emulator_step(emulator, operation, &step);
}

static void run_to_loop(struct emulator *emulator, const struct listing *listing,
                        const struct slot_value *sampled)
{
    forget(emulator, UINT64_MAX);
    for (size_t i = 0;; i++) {
        const struct path_point *place = &listing->places.items[i];
        forget(emulator, place->forgotten);
        for (uint64_t rest = ~place->changing & GENERAL_SLOT_BITS; rest; rest &= rest - 1)
            if (sampled[__builtin_ctzll(rest)].known)
                emulator_set(emulator, (unsigned)__builtin_ctzll(rest),
                             &sampled[__builtin_ctzll(rest)]);
        if (i == listing->head)
            return;
        run(emulator, place->decoded);
    }
}

typedef struct slot_value state[SLOT_FLAGS];

static void save(const struct emulator *emulator, struct slot_value *values)
{
    for (unsigned slot = 0; slot < SLOT_FLAGS; slot++)
        emulator_get(emulator, slot, &values[slot]);
}

/* Whether a word of a slot is known and grows evenly, and by how much. */
static bool find_growth(state *trips, unsigned slot, unsigned word, uint64_t *growth)
{
    uint64_t known = trips[0][slot].known & trips[1][slot].known & trips[2][slot].known;
    *growth = trips[1][slot].words[word] - trips[0][slot].words[word];
    return (uint8_t)(known >> 8 * word) == UINT8_MAX &&
           trips[2][slot].words[word] - trips[1][slot].words[word] == *growth;
}

/* Negative unless every counter agrees. */
static int64_t trips_made(state *trips, const struct slot_value *sampled)
{
    int64_t made = -1;
    for (unsigned slot = 0; slot < GENERAL_SLOTS; slot++) {
        uint64_t growth;
        if (!find_growth(trips, slot, 0, &growth) || !growth || !sampled[slot].known)
            continue;
        uint64_t moved = sampled[slot].words[0] - trips[0][slot].words[0];
        int64_t count = moved == (uint64_t)INT64_MIN ? -1 : (int64_t)moved / (int64_t)growth;
        if (count < 0 || (uint64_t)count * growth != moved || (made >= 0 && count != made))
            return -1;
        made = count;
    }
    return made;
}

static void extrapolate(struct emulator *emulator, const struct listing *listing,
                        const struct slot_value *sampled, struct slot_value *deduced)
{
    state trips[TRIPS];
    for (unsigned trip = 0; trip < TRIPS; trip++) {
        for (size_t i = listing->head; i <= listing->tail; i++) {
            if (i == listing->sample)
                save(emulator, trips[trip]);
            run(emulator, listing->places.items[i].decoded);
        }
    }
    int64_t made = trips_made(trips, sampled);
    for (unsigned slot = SLOT_VECTORS; slot < SLOT_FLAGS; slot++) {
        deduced[slot].known = 0;
        for (unsigned word = 0; word < LENGTH(deduced[slot].words); word++) {
            uint64_t growth;
            if (!find_growth(trips, slot, word, &growth) || (growth && made < 0))
                continue;
            deduced[slot].words[word] = trips[0][slot].words[word] + (uint64_t)made * growth;
            deduced[slot].known |= UINT64_C(0xff) << 8 * word;
        }
    }
}

void vectors_recover(struct emulator *emulator, struct instruction_cache *instructions,
                     struct address_range function, const struct registers *registers,
                     uint64_t thread_pointer)
{
    emulator_start(emulator, registers, thread_pointer);
    AUTO(vector_free) struct listing listing = {0};
    if (function.end - function.start > LONGEST_FUNCTION ||
        !range_holds(function, registers_pc(registers)) ||
        !list(&listing, instructions, function, registers_pc(registers)))
        return;
    state sampled, deduced;
    save(emulator, sampled);
    run_to_loop(emulator, &listing, sampled);
    if (!listing.is_straight)
        forget(emulator, writes_within(&listing, listing.head, listing.tail));
    save(emulator, deduced);
    if (listing.is_straight)
        extrapolate(emulator, &listing, sampled, deduced);
    emulator_start(emulator, registers, thread_pointer);
    for (unsigned slot = SLOT_VECTORS; slot < SLOT_FLAGS; slot++)
        emulator_set(emulator, slot, &deduced[slot]);
}
