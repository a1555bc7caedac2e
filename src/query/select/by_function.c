/* --focus, --ignore and --hide. */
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
    AUTO_FREE uint8_t *of_site = xcalloc(site_end(store), 1);
    for (site_id id = 1; id < site_end(store); id++) {
        const struct site *site = site_at(store, id);
        of_site[id] = of_site[site->inlined_at] | of_function[site->function];
    }
    AUTO_FREE uint8_t *of_stack = xcalloc(stack_end(store), 1);
    bool *kept = xcalloc(stack_end(store), sizeof *kept);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        of_stack[id] = of_stack[stack->caller] | of_site[location_at(store, stack->location)->site];
        kept[id] = (of_stack[id] & (FOCUSED | IGNORED)) == wanted;
    }
    return kept;
}

struct error *select_frames(const struct query *query, struct selection *selection)
{
    const struct store *store = query->store;
    const struct query_options *options = &query->options;
    AUTO_FREE uint8_t *flags = xcalloc(function_end(store), 1);
    TRY(flag_functions(store, "focus", options->focus, FOCUSED, flags));
    TRY(flag_functions(store, "ignore", options->ignore, IGNORED, flags));
    TRY(flag_functions(store, "hide", options->hide, HIDDEN, flags));

    if (options->focus || options->ignore) {
        selection->keeps_stack = choose_stacks(store, flags, options->focus ? FOCUSED : 0);
        selection->narrowed = true;
    }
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
