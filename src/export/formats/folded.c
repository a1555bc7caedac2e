/* Folded stacks: one stack a line, as flame graph tools read them. */
#include "base/buffer.h"
#include "base/text/glyph.h"
#include "export/exporter.h"
#include "query/sums/tree.h"
#include "store/profile/labels.h"
#include "store/script.h"

#include <math.h>
#include <string.h>

enum suffix {
    SUFFIX_NONE = 1,
    SUFFIX_INLINED,
    SUFFIX_KERNEL,
    SUFFIX_SCRIPT,
};

static enum suffix suffix_of(const struct store *store, const struct frame *frame)
{
    return function_is_kernel(store, frame->function)   ? SUFFIX_KERNEL
           : function_is_script(store, frame->function) ? SUFFIX_SCRIPT
           : frame->inlined                             ? SUFFIX_INLINED
                                                        : SUFFIX_NONE;
}

/* Functions of one name are one frame, since the format cannot tell them apart. */
static uint64_t key_of_text(void *context, const struct store *store, const struct frame *frame)
{
    (void)context;
    return map_key_pair(suffix_of(store, frame), function_label(store, frame->function));
}

/* Some readers would take "worker 2" for a name and a second weight. */
static void guard_trailing_number(char *name)
{
    char *space = strrchr(name, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
}

static char *frame_text(const struct store *store, const struct frame *frame)
{
    static const char *const suffixes[] = {
        [SUFFIX_NONE] = "", [SUFFIX_INLINED] = "_[i]", [SUFFIX_KERNEL] = "_[k]"};
    AUTO_FREE char *name = text_without_controls(function_name(store, frame->function), ' ', "");
    const char *language = function_language(store, frame->function);
    char *text = language ? xformat("%s_[%s]", name, language)
                          : xformat("%s%s", *name ? name : MARKER_UNKNOWN,
                                    suffixes[suffix_of(store, frame)]);
    for (char *at = text; *at; at++)
        if (*at == ';' || *at == '\n')
            *at = ':';
    guard_trailing_number(text);
    return text;
}

/* Whole units, as not all readers take fractions. What rounding drops goes to the next line. */
static void write_line(FILE *stream, const char *frames, double weight, double *remainder)
{
    double whole = round(weight + *remainder);
    *remainder += weight - whole;
    if (whole > 0)
        fprintf(stream, "%s %.0f\n", frames, whole);
}

static struct error *write_folded(const struct query *query, FILE *stream)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &query->metric, key_of_text, NULL, &tree);
    call_tree_sort(&tree);
    AUTO(strings_free) struct strings texts = {0};
    vector_reserve(&texts, tree.groups.count);
    vector_for_each (group, &tree.groups)
        vector_push(&texts, frame_text(query->store, &group->frame));

    double unit = query->metric.unit == UNIT_NANOSECONDS ? 1000 : 1, remainder = 0;
    AUTO(buffer_free) struct buffer line = {0};
    AUTO_FREE size_t *line_size = xcalloc(tree.nodes.count, sizeof *line_size);
    uint32_t depth = 0;
    for (uint32_t at = 0; (at = call_tree_next(&tree, at, true, &depth)) && !ferror(stream);) {
        const struct call_node *node = &tree.nodes.items[at];
        line.size = line_size[node->parent];
        if (node->parent)
            buffer_append_byte(&line, ';');
        buffer_append_text(&line, texts.items[node->group]);
        line_size[at] = line.size;
        if (node->self.weight > 0)
            write_line(stream, buffer_text(&line), node->self.weight / unit, &remainder);
    }
    if (tree.nodes.items[0].self.weight > 0)
        write_line(stream, MARKER_HIDDEN, tree.nodes.items[0].self.weight / unit, &remainder);
    return NULL;
}

const struct exporter exporter_folded = {
    .name = "folded",
    .summary = "One stack a line, for flame graph tools",
    .write = write_folded,
};
