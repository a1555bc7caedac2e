#include "analysis/memory/holders.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/string_map.h"
#include "base/system/file.h"
#include "query/cache.h"
#include "query/own_code.h"
#include "store/profile/labels.h"

#include <ctype.h>

/* Of a line's weight, what a caller or a wrapper must have to be named. */
#define MOST 0.7
/* A block is short-lived if it lasts no longer than either. */
#define SHORT_LIFE_NS (20.0 * MILLISECOND)
#define SHORT_OF_RUN 0.02

void heap_use_add(struct heap_use *use, const struct query *query, const struct heap_change *change)
{
    if (!query_keeps_change(query, change) ||
        !query_keeps_time(query, change->thread, change->time_ns))
        return;
    double freed = heap_blocks(change, (int64_t)change->freed).weight;
    use->freed += freed;
    use->freed_within[LESSER(change->lifetime_bits, LENGTH(use->freed_within) - 1)] += freed;
    if (!change->allocated)
        return;
    struct amount blocks = heap_blocks(change, (int64_t)change->allocated);
    use->least_size = use->blocks.weight > 0 ? LESSER(use->least_size, change->size) : change->size;
    use->most_size = GREATER(use->most_size, change->size);
    use->resized += change->kind == HEAP_RESIZED ? blocks.weight : 0;
    amount_add(&use->blocks, blocks);
    amount_add(&use->bytes, heap_bytes(change, (int64_t)change->allocated));
}

double heap_use_lifetime_ns(const struct heap_use *use, double part)
{
    double freed = 0;
    for (size_t bits = 0; bits < LENGTH(use->freed_within); bits++) {
        freed += use->freed_within[bits];
        if (freed > 0 && freed >= part * use->blocks.weight)
            return ldexp(1, (int)bits);
    }
    return INFINITY;
}

double query_short_life_ns(const struct query *query)
{
    double longest_ns = 0;
    vector_for_each (history, query_heap_histories(query))
        longest_ns = fmax(longest_ns, (double)(history->to_ns - history->from_ns));
    return fmin(SHORT_LIFE_NS, SHORT_OF_RUN * longest_ns);
}

struct number_text number_lifetime(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double step = pow(10, floor(log10(nanoseconds))), value = ceil(nanoseconds / step) * step;
    size_t unit = 0;
    for (; unit + 1 < LENGTH(units) && value >= 1000; unit++)
        value /= 1000;
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.0f %s", value, units[unit]);
    return number;
}

/* An estimate has only the digits that it can stand for. */
static double rounded(struct amount amount)
{
    double step = amount.variance >= 1 ? pow(10, floor(log10(sqrt(amount.variance)))) : 1;
    return fmax(round(amount.weight / step), 1) * step;
}

char *heap_use_describe(const struct heap_use *use)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s%s of %s", use->blocks.variance >= 100 ? "about " : "",
                  number_of(rounded(use->blocks), "block", "blocks").text,
                  number_bytes((double)use->least_size).text);
    struct number_text most = number_bytes((double)use->most_size);
    if (strcmp(most.text, number_bytes((double)use->least_size).text) != 0)
        buffer_printf(&text, " to %s", most.text);
    return buffer_take_text(&text);
}

/* Walks outward over the frames of a stack that are the program's own and are shown. */
struct own_frames {
    const struct query *query;
    stack_id stack;
    site_id site; /* 0 past the outermost */
};

static void own_frames_settle(struct own_frames *walk)
{
    const struct store *store = walk->query->store;
    const struct own_call *calls = query_own_calls(walk->query);
    while (walk->stack) {
        const struct site *site = site_at(store, walk->site);
        if (!walk->site) {
            struct own_call call = calls[stack_at(store, walk->stack)->caller];
            walk->stack = call.stack;
            walk->site = call.site;
        } else if (site_is_own(store, site) && !query_hides(walk->query, site->function) &&
                   !(site->inlined_at && walk->query->options.no_inline)) {
            return;
        } else {
            walk->site = site->inlined_at;
        }
    }
}

static struct own_frames own_frames_of(const struct query *query, stack_id stack)
{
    struct own_call call = query_own_calls(query)[stack];
    struct own_frames walk = {query, call.stack, call.site};
    own_frames_settle(&walk);
    return walk;
}

static struct own_frames own_frames_next(struct own_frames walk)
{
    walk.site = site_at(walk.query->store, walk.site)->inlined_at;
    own_frames_settle(&walk);
    return walk;
}

static function_id own_function(const struct own_frames *walk)
{
    return site_at(walk->query->store, walk->site)->function;
}

/* Many programs allocate through functions of their own, which would then hold everything. */
enum wrapping {
    WRAPPING_UNKNOWN,
    WRAPPING_NONE,
    WRAPPING_POSSIBLE, /* it has no name, and is one if many lines call it */
    WRAPPING_LIKELY,   /* it is named like an allocator, and is one if several lines call it */
    WRAPPING_SURE,
};

enum {
    MOST_UNNAMED = 1 /* wrappers in one stack: further out, any function has many callers */
};

struct allocator_wrapper {
    enum wrapping wrapping;
    site_id callers[4]; /* the first that were seen */
};

static enum wrapping wrapping_by_name(const char *name)
{
    static const char *const sure[] = {"malloc",  "calloc", "realloc",     "strdup",
                                       "strndup", "memdup", "operator new"};
    AUTO_FREE char *plain = name_plain(name);
    for (char *at = plain; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (size_t i = 0; i < LENGTH(sure); i++)
        if (strstr(plain, sure[i]))
            return WRAPPING_SURE;
    return strstr(plain, "alloc") ? WRAPPING_LIKELY : WRAPPING_NONE;
}

static void note_caller(struct allocator_wrapper *wrapper, site_id caller)
{
    size_t enough = wrapper->wrapping == WRAPPING_LIKELY ? 2 : LENGTH(wrapper->callers);
    size_t at = 0;
    while (wrapper->callers[at] && wrapper->callers[at] != caller && at + 1 < enough)
        at++;
    wrapper->callers[at] = caller;
    if (at + 1 == enough)
        wrapper->wrapping = WRAPPING_SURE;
}

/* Looks at the frames between the allocation and the first that is surely no wrapper. */
static void judge_wrappers(struct allocator_wrapper *wrappers, struct own_frames walk)
{
    const struct store *store = walk.query->store;
    AUTO(vector_free) struct VECTOR(struct allocator_wrapper *) chain = {0};
    size_t unnamed = 0;
    for (; walk.site; walk = own_frames_next(walk)) {
        function_id function = own_function(&walk);
        struct allocator_wrapper *wrapper = &wrappers[function];
        bool is_unnamed = function_at(store, function)->kind == FUNCTION_UNNAMED;
        if (!wrapper->wrapping)
            wrapper->wrapping =
                is_unnamed ? WRAPPING_POSSIBLE : wrapping_by_name(function_name(store, function));
        if (wrapper->wrapping == WRAPPING_NONE || (is_unnamed && ++unnamed > MOST_UNNAMED))
            break;
        /* What a wrapper calls to allocate is one too. */
        for (size_t i = 0; wrapper->wrapping == WRAPPING_SURE && i < chain.count; i++)
            chain.items[i]->wrapping = WRAPPING_SURE;
        vector_push(&chain, wrapper);
    }
    vector_for_each (each, &chain)
        if (walk.site && (*each)->wrapping != WRAPPING_SURE)
            note_caller(*each, walk.site);
}

/* By function. */
static struct allocator_wrapper *find_wrappers(const struct query *query)
{
    struct allocator_wrapper *wrappers = xcalloc(function_end(query->store), sizeof *wrappers);
    AUTO_FREE bool *seen = xcalloc(stack_end(query->store), sizeof *seen);
    table_for_each (change, heap_change, query->store)
        if (!seen[change->stack]) {
            seen[change->stack] = true;
            judge_wrappers(wrappers, own_frames_of(query, change->stack));
        }
    return wrappers;
}

struct holder_search {
    const struct query *query;
    struct heap_holders *holders;
    const struct allocator_wrapper *wrappers;
    struct string_map holder_of_line;
};

static function_id named_above(const struct holder_search *search, struct own_frames walk)
{
    while (walk.site &&
           (function_at(search->query->store, own_function(&walk))->kind != FUNCTION_NAMED ||
            search->wrappers[own_function(&walk)].wrapping == WRAPPING_SURE))
        walk = own_frames_next(walk);
    return own_function(&walk);
}

static struct stack_holder find_holder(struct holder_search *search, stack_id stack)
{
    const struct store *store = search->query->store;
    struct stack_holder found = {0};
    struct own_frames walk = own_frames_of(search->query, stack), outer = own_frames_next(walk);
    while (outer.site && search->wrappers[own_function(&walk)].wrapping == WRAPPING_SURE) {
        found.wrapper = own_function(&walk);
        walk = outer;
        outer = own_frames_next(outer);
    }
    while (outer.site && own_function(&outer) == own_function(&walk))
        outer = own_frames_next(outer);
    found.caller = own_function(&outer);

    site_id id = walk.site ?: location_at(store, stack_at(store, stack)->location)->site;
    const struct site *site = site_at(store, id);
    function_id above = function_at(store, site->function)->kind == FUNCTION_UNNAMED
                            ? named_above(search, walk)
                            : 0;
    struct map_entry *entry = string_map_insert(
        &search->holder_of_line,
        NUMBERS_KEY(function_label(store, site->function), site->file, site->line, above));
    if (!entry->value) {
        vector_push(&search->holders->all, (struct heap_holder){id, walk.site, .above = above});
        entry->value = search->holders->all.count;
    }
    found.holder = (uint32_t)entry->value;
    return found;
}

static void add_change(struct heap_holder *holder, const struct query *query,
                       const struct heap_history *history, size_t index)
{
    const struct heap_change *change = history->changes[index];
    heap_use_add(&holder->use, query, change);
    amount_add(&holder->peak, heap_bytes(change, heap_held_by(history, index, MOMENT_PEAK)));
    amount_add(&holder->live, heap_bytes(change, heap_held_by(history, index, MOMENT_END)));
}

static void gather(const struct query *query, struct heap_holders *holders)
{
    holders->of_stack = xcalloc(stack_end(query->store), sizeof *holders->of_stack);
    AUTO_FREE struct allocator_wrapper *wrappers = find_wrappers(query);
    struct holder_search search = {query, holders, .wrappers = wrappers};
    vector_reserve(&holders->all, 1);
    vector_for_each (history, query_heap_histories(query))
        for (size_t i = 0; i < history->count; i++) {
            const struct heap_change *change = history->changes[i];
            if (!query_keeps_change(query, change))
                continue;
            struct stack_holder *own = &holders->of_stack[change->stack];
            if (!own->holder)
                *own = find_holder(&search, change->stack);
            add_change(&holders->all.items[own->holder - 1], query, history, i);
            add_change(&holders->whole, query, history, i);
        }
    string_map_free(&search.holder_of_line);
}

static void release(void *value)
{
    AUTO_FREE struct heap_holders *holders = value;
    vector_free(&holders->all);
    free(holders->of_stack);
}

const struct heap_holders *query_heap_holders(const struct query *query)
{
    void **place = query_place(query, release);
    if (!*place)
        gather(query, *place = xcalloc(1, sizeof(struct heap_holders)));
    return *place;
}

/* Appends the function that has most of `total`, if one has. */
static void append_chief(struct buffer *text, const struct store *store, const char *words,
                         const struct map *weights, double total)
{
    map_for_each (entry, weights)
        if (entry->key && total > 0 && (double)entry->value >= MOST * total &&
            function_at(store, (function_id)entry->key)->kind == FUNCTION_NAMED &&
            strcmp(function_name(store, (function_id)entry->key), "main") != 0) {
            AUTO_FREE char *name = function_in_sentence(store, (function_id)entry->key, 0);
            buffer_printf(text, ", %s %s", words, name);
        }
}

char *holder_describe(const struct query *query, const struct heap_holder *holder,
                      const struct map *weights)
{
    const struct store *store = query->store;
    const struct heap_holders *holders = query_heap_holders(query);
    AUTO(map_free) struct map wrappers = {0}, callers = {0};
    double total = 0;
    map_for_each (entry, weights) {
        const struct stack_holder *own = &holders->of_stack[entry->key];
        if (own->holder != (uint32_t)(holder - holders->all.items) + 1 ||
            (int64_t)entry->value <= 0)
            continue;
        map_insert(&wrappers, own->wrapper)->value += entry->value;
        map_insert(&callers, own->caller)->value += entry->value;
        total += (double)entry->value;
    }

    const struct site *site = site_at(store, holder->site);
    AUTO_FREE char *name = function_in_sentence(store, holder->above ?: site->function, 0);
    struct buffer text = {0};
    if (holder->above)
        buffer_printf(&text, "code under %s (%s)", name, function_name(store, site->function));
    else
        buffer_append_text(&text, name);
    /* A name may hold its place already, to tell it from its namesakes. */
    AUTO_FREE char *place = xformat("%s:%u", path_base(text_at(store, site->file)), site->line);
    if (site->file && site->line && !strstr(name, place))
        buffer_printf(&text, " (%s)", place);
    append_chief(&text, store, "through", &wrappers, total);
    if (function_at(store, site->function)->kind == FUNCTION_NAMED)
        append_chief(&text, store, "called from", &callers, total);
    return buffer_take_text(&text);
}
