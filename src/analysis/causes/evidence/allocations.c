#include "analysis/causes/evidence/allocations.h"

#include "analysis/memory/holders.h"

/* Parts of the blocks. */
#define MOSTLY 0.8
#define HALF 0.5

enum {
    FEWEST_BLOCKS = 50,
    FEWEST_SAMPLES = 5,
    FITS_ON_THE_STACK = 4096, /* bytes */
};

static bool is_blamed(const struct store *store, const struct finding *finding,
                      location_id location)
{
    for (site_id id = location_at(store, location)->site; id; id = site_at(store, id)->inlined_at) {
        const struct site *site = site_at(store, id);
        if (finding->line
                ? site->line == finding->line && text_at(store, site->file) == finding->file
                : site->function == finding->function)
            return true;
    }
    return false;
}

/* What the finding's line allocates, itself or through what it calls. */
static void add_up(struct heap_use *use, const struct query *query, const struct finding *finding)
{
    const struct store *store = query->store;
    AUTO_FREE bool *at_location = xcalloc(location_end(store), sizeof *at_location),
                   *under = xcalloc(stack_end(store), sizeof *under);
    for (location_id id = 1; id < location_end(store); id++)
        at_location[id] = is_blamed(store, finding, id);
    for (stack_id id = 1; id < stack_end(store); id++)
        under[id] =
            under[stack_at(store, id)->caller] || at_location[stack_at(store, id)->location];
    table_for_each (change, heap_change, store)
        if (under[change->stack])
            heap_use_add(use, query, change);
}

static void add_sentence(struct finding *finding, const struct heap_use *use, double short_ns)
{
    AUTO_FREE char *blocks = heap_use_describe(use);
    double lifetime_ns = heap_use_lifetime_ns(use, MOSTLY);
    AUTO_FREE char *life = lifetime_ns <= short_ns ? xformat(", and frees most within %s",
                                                             number_lifetime(lifetime_ns).text)
                                                   : xstrdup("");
    vector_push(&finding->evidence,
                xformat("%s allocates %s, %s in all%s (%s).", finding->line ? "That line" : "It",
                        blocks, number_bytes(use->bytes.weight).text, life,
                        basis_name(BASIS_MEASURED)));
}

/* The stacks alone do not tell one buffer that could be kept from many objects that are all needed,
 * nor the size to reserve. */
static void sharpen_reuse(struct finding *finding, const struct heap_use *use, double short_ns)
{
    AUTO_FREE char *general = finding->advice;
    struct number_text most = number_bytes((double)use->most_size);
    if (use->resized >= HALF * use->blocks.weight)
        finding->advice = xformat("%s The blocks are resized, up to %s.", general, most.text);
    else if (heap_use_lifetime_ns(use, HALF) > short_ns)
        finding->advice = xstrdup("Most of these blocks stay in use, so one cannot stand for all: "
                                  "hold them by value in one array, or take them from an arena.");
    else if (use->least_size == use->most_size)
        finding->advice =
            xformat("%s Each block has %s%s.", general, most.text,
                    use->most_size <= FITS_ON_THE_STACK ? ", which fits on the stack" : "");
    else
        finding->advice = xformat("%s The largest block that was seen has %s.", general, most.text);
}

void explanation_add_allocations(struct explanation *explanation, const struct query *query)
{
    if (!store_has_heap(query->store))
        return;
    double short_ns = query_short_life_ns(query);
    vector_for_each (finding, &explanation->findings) {
        if (finding->cure != CURE_REUSE_ALLOCATION && !finding->lines.count)
            continue;
        struct heap_use use = {0};
        add_up(&use, query, finding);
        if (use.blocks.weight < FEWEST_BLOCKS ||
            (use.blocks.count && use.blocks.count < FEWEST_SAMPLES))
            continue;
        add_sentence(finding, &use, short_ns);
        if (finding->cure == CURE_REUSE_ALLOCATION && finding->advice)
            sharpen_reuse(finding, &use, short_ns);
    }
}
