/* The tree of --view tree or --view callers, as far as a flame graph that is zoomed to `path` shows
 * it. A step of the path is twice a function's id, and one more where it is inlined. */
#include "analysis/hotspots/outline.h"
#include "query/select/function_choice.h"
#include "query/sums/whole_tree.h"
#include "table/page/plot.h"

enum {
    NARROWEST = 2000, /* as a part of the zoomed frame */
    MOST_ROWS = 150,
};

/* Callers are found by walking all stacks from leaf to root together. This is one of those walks.
 */
struct climber {
    uint32_t at, call;
    double weight;
};

/* The climbers that have passed the same calls, and so make one frame of the picture. */
struct party {
    uint32_t call, first, end;
    double weight;
};

struct flame {
    struct weighed_tree tree;
    struct plot_path path;
    bool *found; /* by function, with --search */
    json_t *nodes;
    struct VECTOR(struct climber) climbers;
    struct climber *spare;
    uint32_t *party_of_call; /* one more than an index; all 0 between uses */
};

static void flame_free(struct flame *flame)
{
    weighed_tree_free(&flame->tree);
    vector_free(&flame->path);
    vector_free(&flame->climbers);
    free(flame->found);
    free(flame->spare);
    free(flame->party_of_call);
}

/* The time of the stacks that hold a function which the search finds. */
static double search(struct flame *flame, const struct query *query)
{
    flame->found = xcalloc(function_end(query->store), sizeof *flame->found);
    if (!query->options.search)
        return 0;
    AUTO(pattern_free) struct pattern pattern = {0};
    pattern_compile(&pattern, query->options.search);
    for (function_id id = 1; id < function_end(query->store); id++)
        flame->found[id] = search_finds(&pattern, function_name(query->store, id));
    const struct whole_node *nodes = flame->tree.nodes;
    double sum = 0;
    for (uint32_t at = 1; at < flame->tree.count;) {
        bool is_found = flame->found[nodes[at].call / 2];
        sum += is_found ? weighed_total(&flame->tree, at) : 0;
        at = is_found ? nodes[at].end : at + 1;
    }
    return sum;
}

struct flame_frame {
    uint32_t call;
    double total, self;
    /* Its children that are too narrow to show. */
    int smaller_count;
    double smaller;
};

/* Returns its index, which the frames that follow it take as their parent. */
static size_t add_frame(struct flame *flame, size_t parent, struct flame_frame frame)
{
    json_array_append_new(
        flame->nodes, json_pack("[iiooiob]", (int)parent, frame.call, json_of_number(frame.total),
                                json_of_number(frame.self), frame.smaller_count,
                                json_of_number(frame.smaller), flame->found[frame.call / 2]));
    return json_array_size(flame->nodes) - 1;
}

static bool is_shown(struct flame_frame *parent, double total, double least)
{
    bool is_smaller = total > 0 && total < least;
    parent->smaller_count += is_smaller;
    parent->smaller += is_smaller ? total : 0;
    return total > 0 && !is_smaller;
}

static struct flame_frame callee_frame(const struct weighed_tree *tree, uint32_t node)
{
    return (struct flame_frame){tree->nodes[node].call, weighed_total(tree, node),
                                .self = weighed_self(tree, node)};
}

static void add_callees(struct flame *flame, size_t parent, uint32_t node, double least, int rows)
{
    const struct whole_node *nodes = flame->tree.nodes;
    struct flame_frame frame = callee_frame(&flame->tree, node);
    AUTO(vector_free) struct VECTOR(uint32_t) shown = {0};
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
        if (is_shown(&frame, weighed_total(&flame->tree, child), least) && rows)
            vector_push(&shown, child);
    size_t index = add_frame(flame, parent, frame);
    vector_for_each (child, &shown)
        add_callees(flame, index, *child, least, rows - 1);
}

/* The filters may have left only a part of the path, here and upward. */
static void draw_downward(struct flame *flame)
{
    const struct weighed_tree *tree = &flame->tree;
    uint32_t node = 0;
    size_t parent = 0;
    vector_for_each (step, &flame->path) {
        uint32_t child = node + 1, end = tree->nodes[node].end;
        while (child < end && tree->nodes[child].call != *step)
            child = tree->nodes[child].end;
        if (child == end || !(weighed_total(tree, child) > 0))
            break;
        parent = add_frame(flame, parent, callee_frame(tree, node));
        node = child;
    }
    add_callees(flame, parent, node, weighed_total(tree, node) / NARROWEST, MOST_ROWS + 1);
}

struct parties VECTOR(struct party);

/* Moves each climber one frame up, and sorts them by the call that they have passed. */
static void split_party(struct flame *flame, struct party whole, struct parties *parties)
{
    vector_reserve(parties, 1);
    struct climber *first = flame->climbers.items + whole.first,
                   *end = flame->climbers.items + whole.end;
    for (struct climber *each = first; each < end; each++) {
        const struct whole_node *node = &flame->tree.nodes[each->at];
        each->call = node->call;
        each->at = node->parent;
    }
    for (const struct climber *each = first; each < end; each++) {
        uint32_t *index = &flame->party_of_call[each->call];
        if (!*index) {
            vector_push(parties, (struct party){.call = each->call});
            *index = (uint32_t)parties->count;
        }
        parties->items[*index - 1].end++;
        parties->items[*index - 1].weight += each->weight;
    }
    uint32_t place = whole.first;
    vector_for_each (party, parties) {
        party->first = place;
        place += party->end;
        party->end = parties->count > 1 ? party->first : place;
    }
    if (parties->count > 1) {
        memcpy(flame->spare, first, (whole.end - whole.first) * sizeof *first);
        for (const struct climber *each = flame->spare; each < flame->spare + (end - first); each++)
            flame->climbers.items[parties->items[flame->party_of_call[each->call] - 1].end++] =
                *each;
    }
    vector_for_each (party, parties)
        flame->party_of_call[party->call] = 0;
}

/* Only the frames at which stacks end have time of their own. */
static struct flame_frame caller_frame(const struct flame *flame, size_t parent, struct party party)
{
    return (struct flame_frame){party.call, party.weight,
                                .self = !party.call ? weighed_self(&flame->tree, 0)
                                        : parent    ? 0
                                                    : party.weight};
}

static void add_callers(struct flame *flame, size_t parent, struct party party,
                        const struct parties *callers, double least, int rows)
{
    struct flame_frame frame = caller_frame(flame, parent, party);
    AUTO(vector_free) struct parties shown = {0};
    vector_for_each (caller, callers)
        if (caller->call && is_shown(&frame, caller->weight, least) && rows)
            vector_push(&shown, *caller);
    size_t index = add_frame(flame, parent, frame);
    vector_for_each (caller, &shown) {
        AUTO(vector_free) struct parties further = {0};
        split_party(flame, *caller, &further);
        add_callers(flame, index, *caller, &further, least, rows - 1);
    }
}

static void draw_upward(struct flame *flame, const struct store *store)
{
    const struct weighed_tree *tree = &flame->tree;
    vector_reserve(&flame->climbers, tree->nodes[tree->count].tip + 1);
    for (uint32_t at = 1; at < tree->count; at++) {
        double weight = weighed_self(tree, at);
        flame->climbers.items[flame->climbers.count] = (struct climber){at, .weight = weight};
        flame->climbers.count += weight > 0;
    }
    flame->spare = xmalloc(flame->climbers.count * sizeof *flame->spare);
    flame->party_of_call = xcalloc(function_end(store), 2 * sizeof *flame->party_of_call);
    struct party party = {.end = (uint32_t)flame->climbers.count, .weight = weighed_total(tree, 0)};
    for (size_t parent = 0, depth = 0;; depth++) {
        AUTO(vector_free) struct parties callers = {0};
        split_party(flame, party, &callers);
        const struct party *next = NULL;
        vector_for_each (caller, &callers)
            if (depth < flame->path.count && caller->call &&
                caller->call == flame->path.items[depth])
                next = caller;
        if (!next) {
            add_callers(flame, parent, party, &callers, party.weight / NARROWEST, MOST_ROWS + 1);
            return;
        }
        parent = add_frame(flame, parent, caller_frame(flame, parent, party));
        party = *next;
    }
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    AUTO(flame_free) struct flame flame = {.nodes = json_put(answer, "nodes", json_array())};
    struct amount whole;
    const struct query *query = request->query;
    if (query->options.from || !query->options.keep_recursion) {
        AUTO(call_tree_free) struct call_tree tree = {0};
        TRY(outline_tree(query, request->upward ? OUTLINE_CALLERS : OUTLINE_CALLEES, &tree,
                         &whole));
        weighed_tree_of(&tree, &flame.tree);
    } else {
        query_weighed_tree(query, &flame.tree);
        whole.weight = weighed_total(&flame.tree, 0);
    }
    json_put(answer, "whole", json_of_number(whole.weight));
    json_put(answer, "found", json_of_number(search(&flame, query)));
    plot_path(request, &flame.path);
    if (request->upward)
        draw_upward(&flame, query->store);
    else
        draw_downward(&flame);
    return NULL;
}

const struct plot page_flame = {"flame", build};
