/* Draws the branches of a tree of any depth in a few columns. */
#include "table/print/printers.h"

enum {
    STEP = 2
};

static bool *find_later_siblings(const struct excerpt *excerpt, uint32_t deepest)
{
    bool *has_later = xcalloc(excerpt->rows.count, sizeof *has_later);
    AUTO_FREE bool *seen_at = xcalloc((size_t)deepest + 2, sizeof *seen_at);
    for (size_t i = excerpt->rows.count; i--;) {
        uint32_t depth = excerpt->rows.items[i]->depth;
        has_later[i] = seen_at[depth];
        seen_at[depth] = true;
        seen_at[depth + 1] = false;
    }
    return has_later;
}

/* `continues` tells for each level whether its line goes on downward. */
static char *draw(const bool *continues, size_t levels, bool branches, size_t width)
{
    struct buffer guide = {0};
    size_t first = 0;
    if (levels * STEP > width) {
        size_t shown = width / STEP > 4 ? width / STEP - 3 : 1;
        first = levels - shown;
        buffer_printf(&guide, "%4zu… ", first);
    }
    for (size_t level = first; level < levels; level++) {
        bool is_own = branches && level + 1 == levels;
        buffer_append_text(&guide,
                           continues[level] ? (is_own ? "├ " : "│ ") : (is_own ? "└ " : "  "));
    }
    return buffer_take_text(&guide);
}

bool tree_guides(const struct excerpt *excerpt, size_t width, struct strings *guides)
{
    uint32_t deepest = 0;
    vector_for_each (row, &excerpt->rows)
        deepest = GREATER(deepest, (*row)->depth);
    bool compact = (size_t)deepest * STEP > width, drew_straight = false;
    AUTO_FREE bool *has_later = find_later_siblings(excerpt, deepest);
    AUTO_FREE bool *continues = xcalloc((size_t)deepest + 1, sizeof *continues);
    AUTO_FREE size_t *levels_at = xcalloc((size_t)deepest + 1, sizeof *levels_at);
    for (size_t i = 0; i < excerpt->rows.count; i++) {
        uint32_t depth = excerpt->rows.items[i]->depth;
        bool is_only_child = i && excerpt->rows.items[i - 1]->depth < depth && !has_later[i];
        bool straight = compact && is_only_child && depth > 1;
        if (depth)
            levels_at[depth] = levels_at[depth - 1] + !straight;
        if (depth && !straight)
            continues[levels_at[depth] - 1] = has_later[i];
        drew_straight |= straight;
        vector_push(guides, draw(continues, levels_at[depth], !straight, width));
    }
    return drew_straight;
}
