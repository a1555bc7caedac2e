#include "analysis/code/listing/annotation.h"

#include "analysis/code/listing/line_tree.h"
#include "query/select/function_choice.h"
#include "store/profile/calls.h"

struct annotator {
    struct code_index *index;
    struct annotation *annotation;
    struct line_tree tree;
    struct VECTOR(struct known_routine *) routines;
    struct map place_of_address; /* in the annotation's instructions */
    bool lacks_code;
};

static void add_routine(struct annotator *annotator, location_id location)
{
    struct known_routine *known = known_routine_at(annotator->index, location);
    annotator->lacks_code |= !known;
    vector_for_each (earlier, &annotator->routines)
        if (*earlier == known)
            return;
    if (known)
        vector_push(&annotator->routines, known);
}

static int compare_routines(const void *left, const void *right)
{
    return COMPARE((*(struct known_routine *const *)left)->routine.entry,
                   (*(struct known_routine *const *)right)->routine.entry);
}

/* Those that the metric reaches, or else those that hold the function's own code. */
static void find_routines(struct annotator *annotator, const struct metric_sums *sums,
                          const struct indexes *members)
{
    const struct store *store = annotator->index->query->store;
    vector_for_each (member, members)
        add_routine(annotator, sums->sums.items[*member].location);
    for (location_id location = 1; !members->count && location < location_end(store); location++)
        if (location_outer_function(store, location) == annotator->annotation->function)
            add_routine(annotator, location);
    vector_sort(&annotator->routines, compare_routines);
}

static struct annotated_instruction describe(struct annotator *annotator,
                                             struct known_routine *known, uint32_t at)
{
    const struct instruction *instruction = &known->routine.instructions.items[at];
    const struct site *site = known_site(annotator->index, known, at);
    struct buffer text = {0};
    instruction_print(known->routine.machine, instruction, &text);
    uint64_t named = instruction->target ? instruction->target : instruction->reference;
    bool is_local =
        instruction->flow != FLOW_CALL && routine_find(&known->routine, named) != NO_INDEX;
    return (struct annotated_instruction){
        .address = instruction->address,
        .text = buffer_take_text(&text),
        .label = named && !is_local ? known_label(annotator->index, known, named) : NULL,
        .target_address = instruction->target,
        .target = instruction_jumps(instruction) && is_local ? 0 : -1,
        .function = site->function ? function_name(known->names, site->function)
                                   : function_name(annotator->index->query->store, known->function),
        .file = site->file ? text_at(known->names, site->file) : NULL,
        .line = site->line,
        .loop = known_loop(annotator->index, known, at),
        .starts_block = known->graph.blocks.items[known->graph.block_of[at]].first == at,
    };
}

/* `line_index` holds a node of the tree until the lines are listed. */
static void list_instructions(struct annotator *annotator, struct known_routine *known)
{
    struct annotation *annotation = annotator->annotation;
    const struct store *store = annotator->index->query->store;
    bool is_own = known->function == function_or_its_folding(store, annotation->function);
    bool skipped = true;
    for (uint32_t at = 0; at < known->routine.instructions.count; at++) {
        bool belongs;
        const struct site *site = known_site(annotator->index, known, at);
        uint32_t node = line_tree_add(&annotator->tree, known->names, site, &belongs);
        if (!belongs && !is_own) {
            skipped = true;
            continue;
        }
        struct annotated_instruction row = describe(annotator, known, at);
        row.line_index = (int32_t)node;
        row.follows_gap =
            annotation->instructions.count && (skipped || !routine_adjoins(&known->routine, at));
        skipped = false;
        map_insert(&annotator->place_of_address, row.address)->value =
            annotation->instructions.count;
        vector_push(&annotation->instructions, row);
    }
}

static void charge(struct annotator *annotator, const struct stack_sums *sums,
                   const struct indexes *members)
{
    const struct store *store = annotator->index->query->store;
    struct annotation *annotation = annotator->annotation;
    AUTO_FREE struct group_sum *groups =
        xcalloc(annotation->instructions.count + 1, sizeof *groups);
    AUTO(map_free) struct map nodes = {0}; /* by site; each holds one more than its node */
    vector_for_each (member, members) {
        const struct stack_sum *sum = &sums->items[*member];
        const struct location *location = location_at(store, sum->location);
        bool belongs;
        struct map_entry *node = map_insert(&nodes, location->site);
        if (!node->value)
            node->value = 1 + line_tree_add(&annotator->tree, store, site_at(store, location->site),
                                            &belongs);
        line_tree_charge(&annotator->tree, (uint32_t)node->value - 1, sums, *member);
        amount_add(&annotation->self, sum->self);

        const struct known_routine *known = known_routine_at(annotator->index, sum->location);
        if (!known)
            continue;
        uint32_t at = routine_find(&known->routine, location->address);
        const struct map_entry *place =
            map_find(&annotator->place_of_address, known->routine.instructions.items[at].address);
        if (place)
            group_sum_add(&groups[place->value], sums, *member);
    }
    for (size_t i = 0; i < annotation->instructions.count; i++) {
        annotation->instructions.items[i].self = groups[i].self;
        annotation->instructions.items[i].total = groups[i].total;
    }
}

static void link_rows(const struct annotator *annotator)
{
    vector_for_each (row, &annotator->annotation->instructions) {
        const struct map_entry *target =
            map_find(&annotator->place_of_address, row->target_address);
        row->target = row->target == 0 && target ? (int32_t)target->value : -1;
        row->line_index = row->line_index ? annotator->tree.nodes.items[row->line_index].place : -1;
    }
}

static void explain_missing_code(const struct annotator *annotator)
{
    const struct store *store = annotator->index->query->store;
    module_id module = function_at(store, annotator->annotation->function)->module;
    vector_for_each (warning, code_index_warnings(annotator->index))
        if (module && strstr(*warning, text_at(store, module_at(store, module)->path)))
            annotation_warn(annotator->annotation, *warning);
}

void query_annotation(struct code_index *index, const struct query_metric *metric,
                      function_id function, const struct source_search *search,
                      struct annotation *annotation)
{
    static const struct indexes none;
    const struct metric_sums *sums = known_sums(index, metric);
    const struct indexes *members = map_pointer(&sums->of_function, function);
    members = members ? members : &none;
    *annotation = (struct annotation){.function = function, .whole = sums->whole};
    struct annotator annotator = {index, annotation, .tree = {index, .function = function}};

    find_routines(&annotator, sums, members);
    vector_for_each (known, &annotator.routines)
        list_instructions(&annotator, *known);
    charge(&annotator, &sums->sums, members);
    line_tree_list(&annotator.tree, search, annotation);
    link_rows(&annotator);
    if (annotator.lacks_code)
        explain_missing_code(&annotator);

    line_tree_free(&annotator.tree);
    vector_free(&annotator.routines);
    map_free(&annotator.place_of_address);
}

void annotation_free(struct annotation *annotation)
{
    vector_for_each (instruction, &annotation->instructions)
        free(instruction->text);
    vector_free(&annotation->instructions);
    vector_free(&annotation->lines);
    strings_free(&annotation->warnings);
}

static int compare_weights(const void *left, const void *right, void *context)
{
    function_id ids[] = {*(const function_id *)left, *(const function_id *)right};
    double self[2], total[2];
    for (size_t i = 0; i < 2; i++) {
        const struct group *group = call_tree_group(context, ids[i]);
        self[i] = group ? group->self.weight : -1;
        total[i] = group ? group->total.weight : -1;
    }
    return self[0] != self[1]     ? COMPARE(self[1], self[0])
           : total[0] != total[1] ? COMPARE(total[1], total[0])
                                  : COMPARE(ids[0], ids[1]);
}

struct error *functions_matching(const struct query *query, const char *name, bool as_pattern,
                                 struct function_ids *functions)
{
    const struct store *store = query->store;
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, name);
    AUTO_FREE bool *chosen = xcalloc(function_end(store), sizeof *chosen);
    bool is_exact = !as_pattern && choose_functions_named(store, name, chosen);
    if (!is_exact)
        choose_functions_matching(store, &pattern, chosen);
    for (function_id id = 1; id < function_end(store); id++)
        if (chosen[id] && (is_exact || function_at(store, id)->kind != FUNCTION_MARKER))
            vector_push(functions, id);
    if (!functions->count)
        return error_new("no function in this profile is named or matches '%s'. `dwell report` "
                         "lists those that were seen",
                         name);
    if (functions->count == 1)
        return NULL;
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &query->metric, frame_key_function, NULL, &tree);
    qsort_r(functions->items, functions->count, sizeof *functions->items, compare_weights, &tree);
    return NULL;
}
