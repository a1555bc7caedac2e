/* --focus, --ignore and --hide. */
#include "query/memo.h"
#include "query/select/function_choice.h"
#include "query/select/selection.h"

enum {
    FOCUSED = 1,
    IGNORED = 2,
    HIDDEN = 4,
};

static struct error *flag_functions(const struct store *store, const char *option, const char *text,
                                    uint8_t flag, uint8_t *flags)
{
    if (!text)
        return NULL;
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, text);
    AUTO_FREE bool *chosen = xcalloc(function_end(store), sizeof *chosen);
    bool found = choose_functions_matching(store, &pattern, chosen);
    for (function_id id = 1; id < function_end(store); id++)
        flags[id] |= chosen[id] ? flag : 0;
    return found ? NULL : pattern_fault(&pattern, option);
}

/* Sites and stacks both come after what they refer to, so one pass over each is enough. */
static bool *choose_stacks(const struct store *store, const uint8_t *of_function, uint8_t wanted)
{
    AUTO_FREE uint8_t *of_site = xcalloc(site_end(store), 1),
                      *of_location = xcalloc(location_end(store), 1);
    for (site_id id = 1; id < site_end(store); id++) {
        const struct site *site = site_at(store, id);
        of_site[id] = of_site[site->inlined_at] | of_function[site->function];
    }
    for (location_id id = 1; id < location_end(store); id++)
        of_location[id] = of_site[location_at(store, id)->site] & (FOCUSED | IGNORED);
    const struct stack *stacks = stack_at(store, 0);
    stack_id end = stack_end(store);
    AUTO_FREE uint8_t *of_stack = xcalloc(end, 1);
    bool *kept = xcalloc(end, sizeof *kept);
    for (stack_id id = 1; id < end; id++) {
        of_stack[id] = of_stack[stacks[id].caller] | of_location[stacks[id].location];
        kept[id] = of_stack[id] == wanted;
    }
    return kept;
}

static struct error *select_stacks(const struct query *query, struct selection *selection)
{
    const struct store *store = query->store;
    const struct query_options *options = &query->options;
    AUTO_FREE char *key = memo_key((const char *[]){options->focus, options->ignore}, 2);
    void **last = memo_last(store, "kept stacks", key, free);
    if (last && *last) {
        selection->keeps_stack = xmemdup(*last, stack_end(store));
        return NULL;
    }
    AUTO_FREE uint8_t *flags = xcalloc(function_end(store), 1);
    TRY(flag_functions(store, "focus", options->focus, FOCUSED, flags));
    TRY(flag_functions(store, "ignore", options->ignore, IGNORED, flags));
    selection->keeps_stack = choose_stacks(store, flags, options->focus ? FOCUSED : 0);
    if (last)
        *last = xmemdup(selection->keeps_stack, stack_end(store));
    return NULL;
}

struct error *select_frames(const struct query *query, struct selection *selection)
{
    const struct store *store = query->store;
    const struct query_options *options = &query->options;
    if (options->focus || options->ignore) {
        TRY(select_stacks(query, selection));
        selection->narrowed = true;
    }
    AUTO_FREE uint8_t *flags = xcalloc(function_end(store), 1);
    TRY(flag_functions(store, "hide", options->hide, HIDDEN, flags));
    /* A page has one name for all that was hidden when it was made. */
    bool hides = options->hide;
    for (function_id id = 1; id < function_end(store); id++)
        if (function_is_marker(store, id, MARKER_HIDDEN)) {
            flags[id] |= HIDDEN;
            hides = true;
        }
    if (hides) {
        /* A stack without its mark would pass for a fact. */
        selection->hides_function = xcalloc(function_end(store), sizeof(bool));
        for (function_id id = 1; id < function_end(store); id++)
            selection->hides_function[id] =
                (flags[id] & HIDDEN) && !function_is_stack_mark(store, id);
    }
    return NULL;
}
