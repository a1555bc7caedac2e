#include "analysis/code/listing/line_tree.h"

#include "analysis/code/listing/source_lines.h"
#include "process/source_files.h"

void line_tree_free(struct line_tree *tree)
{
    vector_free(&tree->nodes);
    string_map_free(&tree->node_of_key);
    string_map_free(&tree->order_of_key);
}

void annotation_warn(struct annotation *annotation, const char *sentence)
{
    vector_for_each (earlier, &annotation->warnings)
        if (strcmp(*earlier, sentence) == 0)
            return;
    vector_push(&annotation->warnings, xstrdup(sentence));
}

static uint32_t child_for(struct line_tree *tree, uint32_t parent, const struct store *names,
                          const struct site *site)
{
    if (!tree->nodes.count)
        vector_push(&tree->nodes, (struct line_node){.place = -1});
    const char *function = function_name(names, site->function), *file = text_at(names, site->file);
    AUTO_FREE char *both = xformat("%s%s", function, file);
    uint64_t order =
        string_map_intern(&tree->order_of_key, TEXT_KEY(both, strlen(function), parent));
    struct map_entry *entry = string_map_insert(&tree->node_of_key, NUMBERS_KEY(order, site->line));
    if (!entry->value) {
        entry->value = tree->nodes.count;
        uint32_t depth = parent ? tree->nodes.items[parent].line.depth + 1 : 0;
        vector_push(&tree->nodes, (struct line_node){parent, (uint32_t)order,
                                                     .line = {function, file, .number = site->line,
                                                              .depth = depth, .has_code = true}});
    }
    return (uint32_t)entry->value;
}

/* Sites of code that was read from disk are in a store of their own, where ids differ. */
static bool is_annotated(const struct line_tree *tree, const struct store *names,
                         function_id function)
{
    const struct store *store = tree->index->query->store;
    return names == store
               ? function == tree->function
               : strcmp(function_name(names, function), function_name(store, tree->function)) == 0;
}

uint32_t line_tree_add(struct line_tree *tree, const struct store *names, const struct site *site,
                       bool *belongs)
{
    AUTO(vector_free) struct VECTOR(const struct site *) chain = {0};
    for (; site->function; site = site_at(names, site->inlined_at))
        vector_push(&chain, site);
    while (chain.count && !is_annotated(tree, names, (*vector_last(&chain))->function))
        chain.count--;
    *belongs = chain.count > 0;
    uint32_t node = 0;
    for (; chain.count && (*vector_last(&chain))->line; chain.count--) {
        node = child_for(tree, node, names, *vector_last(&chain));
        if (tree->index->query->options.no_inline)
            break;
    }
    return node;
}

void line_tree_charge(struct line_tree *tree, uint32_t node, const struct stack_sums *sums,
                      uint32_t index)
{
    for (; node; node = tree->nodes.items[node].parent)
        group_sum_add(&tree->nodes.items[node].sum, sums, index);
}

struct lister {
    struct line_tree *tree;
    const struct source_search *search;
    struct annotation *annotation;
    const struct function *function;
    struct VECTOR(struct line_node *) sorted;
    struct map first_child; /* in `sorted`, by parent */
};

static int compare_nodes(const void *left, const void *right)
{
    const struct line_node *a = *(struct line_node *const *)left;
    const struct line_node *b = *(struct line_node *const *)right;
    return a->parent != b->parent ? COMPARE(a->parent, b->parent)
           : a->order != b->order ? COMPARE(a->order, b->order)
                                  : COMPARE(a->line.number, b->line.number);
}

static void list_line(struct lister *lister, struct annotated_line line)
{
    const char *doubt;
    line.text = source_line(
        source_lines_of(lister->tree->index, lister->function->module, line.file, lister->search),
        line.number, &doubt);
    /* Nobody misses the headers of a library's inlined functions. */
    if (doubt && line.has_code && (line.text || !line.depth))
        annotation_warn(lister->annotation, doubt);
    if (line.text || line.has_code)
        vector_push(&lister->annotation->lines, line);
}

static void list_context(struct lister *lister, const struct annotated_line *line, uint64_t from,
                         uint64_t to)
{
    if (!from || from >= to || to - from > SOURCE_LONGEST_GAP)
        return;
    for (uint64_t number = from; number < to; number++)
        list_line(lister,
                  (struct annotated_line){line->function, line->file, .number = (uint32_t)number});
}

/* Recurs as deep as calls are inlined, which a checked profile bounds. */
static void list_children(struct lister *lister, uint32_t parent)
{
    const struct map_entry *first = map_find(&lister->first_child, parent);
    const struct line_node *before = NULL;
    for (size_t i = first ? first->value : SIZE_MAX;
         i < lister->sorted.count && lister->sorted.items[i]->parent == parent; i++) {
        struct line_node *node = lister->sorted.items[i];
        const char *declared_in =
            text_at(lister->tree->index->query->store, lister->function->file);
        if (!parent && before && before->order == node->order)
            list_context(lister, &node->line, before->line.number + UINT64_C(1), node->line.number);
        else if (!parent && strcmp(declared_in, node->line.file) == 0)
            list_context(lister, &node->line, lister->function->line, node->line.number);
        node->place = (int32_t)lister->annotation->lines.count;
        node->line.self = node->sum.self;
        node->line.total = node->sum.total;
        list_line(lister, node->line);
        list_children(lister, (uint32_t)(node - lister->tree->nodes.items));
        before = node;
    }
}

void line_tree_list(struct line_tree *tree, const struct source_search *search,
                    struct annotation *annotation)
{
    struct lister lister = {tree, search, annotation,
                            .function = function_at(tree->index->query->store, tree->function)};
    for (size_t i = 1; i < tree->nodes.count; i++)
        vector_push(&lister.sorted, &tree->nodes.items[i]);
    vector_sort(&lister.sorted, compare_nodes);
    for (size_t i = lister.sorted.count; i-- > 0;)
        map_insert(&lister.first_child, lister.sorted.items[i]->parent)->value = i;
    list_children(&lister, 0);
    vector_free(&lister.sorted);
    map_free(&lister.first_child);
}
