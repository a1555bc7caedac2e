#include "analysis/causes/software/habit_groups.h"

#include "analysis/causes/software/stack_habits.h"

#include <math.h>

/* Of the CPU time: less stays with the function that has it. */
#define WORTH_A_GROUP 0.02
#define WORTH_A_GROUP_OF_CALLS 0.1
/* Of a function's time. */
#define LEFT_OVER 0.2
#define MUCH_OF_FUNCTION 0.4
#define NEARLY_ALL 0.8
/* A habit takes in another of its function that is up to this many times as large. */
#define MOST_ABSORBED 6

enum {
    NEARBY_LINES = 3
};

/* The time under one line or function, or in the whole program. */
struct habit_sums {
    double ns[HABIT_COUNT], allocating_ns[HABIT_COUNT], all_ns;
    double formats_moving_ns; /* of HABIT_FORMAT's, that in memcpy and page faults */
    double text_ns[HABIT_COUNT];
    double line_ns[HABIT_COUNT]; /* of its heaviest stack */
    site_id line[HABIT_COUNT];
};

/* The habit that a stack's time counts for, and how much of it the cure removes. */
struct habit_choice {
    enum habit habit;
    struct saving removed;
};

struct habit_grouper {
    const struct store *store;
    const double *cpu_ns;
    struct stack_habit *habits;
    struct map of_routine; /* struct habit_sums */
    struct map of_line;    /* struct habit_sums too */
    struct habit_sums whole;
    bool refaults;
};

static bool only_follows(enum habit habit)
{
    return habit == HABIT_NONE || habit == HABIT_NEEDED || habit == HABIT_RELEASE ||
           habit == HABIT_FAULT;
}

static uint64_t line_key(const struct store *store, site_id id)
{
    const struct site *site = site_at(store, id);
    return site->line ? map_key_pair(site->file, site->line) : map_key_pair(site->function, 0);
}

static void sums_add(struct habit_sums *sums, const struct stack_habit *stack, double ns)
{
    sums->all_ns += ns;
    sums->ns[stack->habit] += ns;
    sums->allocating_ns[stack->habit] += stack->is_in_allocator ? ns : 0;
    if (stack->habit == HABIT_FORMAT && (stack->moves_bytes || stack->is_in_kernel))
        sums->formats_moving_ns += ns;
    sums->text_ns[stack->habit] += stack->handles_text ? ns : 0;
    if (ns > sums->line_ns[stack->habit]) {
        sums->line_ns[stack->habit] = ns;
        sums->line[stack->habit] = stack->site;
    }
}

static struct habit_sums *sums_of(struct map *all, uint64_t key)
{
    struct map_entry *entry = map_insert(all, key);
    return entry->pointer = entry->pointer ?: xcalloc(1, sizeof(struct habit_sums));
}

static void sums_free(struct map *all)
{
    map_for_each (entry, all)
        free(entry->pointer);
    map_free(all);
}

static void sum_stacks(struct habit_grouper *grouper)
{
    for (stack_id id = 1; id < stack_end(grouper->store); id++) {
        const struct stack_habit *stack = &grouper->habits[id];
        if (!stack->site)
            continue;
        sums_add(sums_of(&grouper->of_routine, stack->routine), stack, grouper->cpu_ns[id]);
        sums_add(&grouper->whole, stack, grouper->cpu_ns[id]);
        if (!only_follows(stack->habit) && site_at(grouper->store, stack->site)->line)
            sums_add(sums_of(&grouper->of_line, line_key(grouper->store, stack->site)), stack,
                     grouper->cpu_ns[id]);
    }
}

/* Whether most page faults come after memory was given back to the kernel, at length. */
static bool finds_refaults(const struct habit_grouper *grouper, const struct query *query)
{
    uint64_t first = UINT64_MAX;
    double returning_ns = 0, before = 0, after = 0;
    table_for_each (sample, sample, query->store) {
        const struct stack_habit *stack = &grouper->habits[sample->stack];
        if (stack->habit == HABIT_RELEASE && stack->is_in_kernel) {
            first = LESSER(first, sample->time_ns);
            returning_ns += (double)query_kept_weight(query, sample);
        }
    }
    if (!returning_ns)
        return false;
    table_for_each (sample, sample, query->store) {
        const struct stack_habit *stack = &grouper->habits[sample->stack];
        if (stack->is_in_kernel && stack->habit != HABIT_RELEASE)
            *(sample->time_ns < first ? &before : &after) +=
                (double)query_kept_weight(query, sample);
    }
    return after > before && 30 * returning_ns > after;
}

/* The habit that makes most of the objects which are freed there; HABIT_NONE if too few are made.
 */
static enum habit chief_maker(const struct habit_sums *sums)
{
    enum habit chief = HABIT_NONE;
    double most = sums->ns[HABIT_RELEASE] / 20;
    for (enum habit habit = 0; habit < HABIT_COUNT; habit++) {
        bool makes = habit == HABIT_COPY || habit == HABIT_ALLOCATE || habit == HABIT_TEMPORARY;
        double making = fmax(sums->allocating_ns[habit], makes ? sums->ns[habit] / 2 : 0);
        if (!only_follows(habit) && making > most) {
            chief = habit;
            most = making;
        }
    }
    return chief;
}

/* The heaviest habit of a function that takes this one in, which may be itself. */
static enum habit absorber(const struct habit_sums *sums, enum habit habit)
{
    enum habit chief = habit;
    for (enum habit other = 0; other < HABIT_COUNT; other++) {
        bool is_mutual = habit_kind(habit)->absorbs & HABIT_BIT(other);
        double least =
            chief != habit || is_mutual ? sums->ns[chief] : sums->ns[habit] / MOST_ABSORBED;
        if (habit_kind(other)->absorbs & HABIT_BIT(habit) && sums->ns[other] > least)
            chief = other;
    }
    return chief;
}

static enum habit heaviest_habit(const struct habit_sums *sums)
{
    enum habit chief = HABIT_NONE;
    for (enum habit habit = 0; habit < HABIT_COUNT; habit++)
        if (!only_follows(habit) && sums->ns[habit] > (chief ? sums->ns[chief] : 0))
            chief = habit;
    return chief;
}

static bool is_nearby(const struct store *store, site_id one, site_id other)
{
    const struct site *a = site_at(store, one), *b = site_at(store, other);
    return a->function == b->function && a->line <= b->line + NEARBY_LINES &&
           b->line <= a->line + NEARBY_LINES;
}

static struct habit_choice choice_of(enum habit habit, double part)
{
    return (struct habit_choice){habit, saving_scale(habit_kind(habit)->removed, part)};
}

/* For time in the function's own instructions, or in library work that is no habit. */
static struct habit_choice choose_for_plain(const struct habit_grouper *grouper,
                                            const struct stack_habit *stack,
                                            const struct habit_sums *sums, enum habit on_line)
{
    enum habit chief = heaviest_habit(sums);
    unsigned traits = habit_kind(chief)->traits;
    double plain_ns = sums->ns[HABIT_NONE] + sums->ns[HABIT_NEEDED];
    /* The compiler fills a Fortran temporary with a loop of its own, on the same line. */
    if (on_line == HABIT_TEMPORARY)
        return choice_of(on_line, 0.6);
    if (on_line == HABIT_THROW)
        return choice_of(on_line, 0.9);
    /* Code that touches fresh pages finds them in no cache. */
    if (grouper->refaults && sums->ns[HABIT_FAULT] > plain_ns)
        return choice_of(chief_maker(&grouper->whole) ?: HABIT_ALLOCATE, 0.4);
    if (on_line == chief && habit_kind(chief)->cure == CURE_INLINE)
        return choice_of(chief, 1);
    if (traits & TRAIT_LAST_RESORT)
        return choice_of(sums->ns[chief] >= MUCH_OF_FUNCTION * sums->all_ns ? chief : HABIT_NONE,
                         0);
    if (traits & TRAIT_IS_LOOP && sums->ns[chief] >= MUCH_OF_FUNCTION * plain_ns &&
        (is_nearby(grouper->store, stack->site, sums->line[chief]) ||
         !site_at(grouper->store, stack->site)->line))
        return choice_of(chief, 0.9);
    return choice_of(plain_ns <= LEFT_OVER * sums->all_ns ? chief : HABIT_NONE,
                     on_line == chief ? 0.7 : 0.35);
}

/* Whether a habit is there only for the sake of another on the same line. */
static bool serves(enum habit habit, enum habit chief)
{
    if (habit == HABIT_BLOCK_COPY)
        return chief == HABIT_GROW || chief == HABIT_TEMPORARY;
    const uint64_t making = HABIT_BIT(HABIT_COPY) | HABIT_BIT(HABIT_JOIN) |
                            HABIT_BIT(HABIT_SUBSTRING) | HABIT_BIT(HABIT_ALLOCATE) |
                            HABIT_BIT(HABIT_GROW);
    return chief == HABIT_THROW || (making & HABIT_BIT(chief) && making & HABIT_BIT(habit)) ||
           (chief == HABIT_JOIN && (habit == HABIT_FORMAT || habit == HABIT_HASH)) ||
           (chief == HABIT_HASH && (habit == HABIT_FORMAT || habit == HABIT_JOIN));
}

static enum habit habit_of_line(const struct habit_grouper *grouper, site_id site)
{
    const struct habit_sums *line = map_pointer(&grouper->of_line, line_key(grouper->store, site));
    return line ? heaviest_habit(line) : HABIT_NONE;
}

/* The habit that objects which a function frees count for. */
static enum habit maker_for(const struct habit_grouper *grouper, const struct habit_sums *sums)
{
    if (!chief_maker(sums)) {
        /* Far from where they were made, objects cost more to free than to make when they are cold.
         */
        enum habit far = chief_maker(&grouper->whole);
        if (grouper->whole.ns[far] < sums->ns[HABIT_RELEASE] / 2)
            return HABIT_NONE;
        sums = &grouper->whole;
    }
    enum habit maker = chief_maker(sums), on_line = habit_of_line(grouper, sums->line[maker]);
    return maker && serves(maker, on_line) ? on_line : maker;
}

static struct habit_choice choose(const struct habit_grouper *grouper,
                                  const struct stack_habit *stack)
{
    const struct habit_sums *sums = map_pointer(&grouper->of_routine, stack->routine);
    enum habit habit = stack->habit;
    enum habit on_line = habit_of_line(grouper, stack->site);
    unsigned traits = habit_kind(habit)->traits;
    bool is_filling = habit == HABIT_FAULT || habit == HABIT_CLEAR || habit == HABIT_BLOCK_COPY;
    struct habit_choice choice = choice_of(habit, 1);
    if (habit == HABIT_RELEASE || (grouper->refaults && is_filling && stack->is_in_kernel)) {
        bool is_made_here = habit == HABIT_RELEASE && on_line && sums->allocating_ns[on_line] > 0;
        enum habit maker = is_made_here ? on_line : maker_for(grouper, sums);
        choice = choice_of(maker ?: grouper->refaults ? HABIT_ALLOCATE : HABIT_RELEASE, 1);
    } else if (is_filling && stack->is_in_kernel) {
        /* Page faults stay with the rest of their function, and no copy that is spared spares them.
         */
        enum habit chief = heaviest_habit(sums);
        bool holds_function = habit_kind(chief)->traits & TRAIT_LAST_RESORT &&
                              sums->ns[chief] >= MUCH_OF_FUNCTION * sums->all_ns;
        return choice_of(holds_function ? chief : HABIT_NONE, 0);
    } else if (only_follows(habit)) {
        choice = choose_for_plain(grouper, stack, sums, on_line);
    } else if (habit == HABIT_SHIFT && !site_at(grouper->store, stack->site)->line &&
               sums->ns[HABIT_ALLOCATE] + sums->ns[HABIT_RELEASE] > sums->ns[habit] / 30) {
        /* Inlined code leaves only its memmove to see. With fresh memory, that fills a copy. */
        choice = choice_of(HABIT_COPY, 1);
    } else if (serves(habit, on_line)) {
        choice = choice_of(on_line, 1);
    } else if (traits & TRAIT_LAST_RESORT && absorber(sums, habit) == habit &&
               sums->ns[habit] < MUCH_OF_FUNCTION * sums->all_ns) {
        return choice_of(HABIT_NONE, 0);
    } else if (habit == HABIT_UNOPTIMISED && !stack->is_in_own_code) {
        /* Templates melt away when they are inlined. */
        choice.removed = (struct saving){0.92, 0.7, 0.99};
    }
    /* Keys that are texts have to be read and compared in any container, unless they are joined
     * from parts that would do. */
    if (sums->text_ns[choice.habit] > sums->ns[choice.habit] / 20 &&
        sums->ns[HABIT_JOIN] < sums->ns[choice.habit] / 5)
        choice.removed.likely *= choice.habit == HABIT_HASH   ? 0.6
                                 : choice.habit == HABIT_TREE ? 0.8
                                                              : 1;
    /* A format that does little but move bytes has a long text for an argument. */
    if (choice.habit == HABIT_FORMAT &&
        sums->formats_moving_ns > NEARLY_ALL * sums->ns[HABIT_FORMAT])
        choice = choice_of(HABIT_JOIN, 1);
    enum habit chief = choice.habit ? absorber(sums, choice.habit) : HABIT_NONE;
    /* A table that is given its size still has to be filled. */
    if (chief == HABIT_REHASH && choice.habit == HABIT_HASH)
        choice.removed = (struct saving){0.15, 0, 0.5};
    else if (chief != choice.habit && habit == choice.habit &&
             (habit_kind(chief)->cure == CURE_HOIST || chief == HABIT_ORDERED_TREE))
        choice = choice_of(chief, 1);
    choice.habit = chief;
    return choice;
}

/* A habit that the model of the machine is asked about too stays with its function. */
static uint64_t group_key(const struct store *store, const struct stack_habit *stack,
                          enum habit habit)
{
    bool is_local = habit_kind(habit)->traits & TRAIT_LAST_RESORT || habit == HABIT_TINY_CALL;
    return map_key_pair(habit,
                        is_local ? stack->routine : function_at(store, stack->routine)->module);
}

static void group_add(struct habit_group *group, struct map *line_of_key,
                      const struct habit_grouper *grouper, stack_id id, struct saving removed)
{
    const struct stack_habit *stack = &grouper->habits[id];
    double ns = grouper->cpu_ns[id];
    group->cpu_ns += ns;
    group->library_ns += stack->habit && stack->habit != HABIT_FAULT ? ns : 0;
    group->release_ns += stack->habit == HABIT_RELEASE ? ns : 0;
    group->handles_text |= stack->handles_text;
    group->fault_ns += stack->habit == HABIT_FAULT ? ns : 0;
    group->removed_ns.likely += ns * removed.likely;
    group->removed_ns.low += ns * removed.low;
    group->removed_ns.high += ns * removed.high;

    struct map_entry *entry = map_insert(line_of_key, line_key(grouper->store, stack->site));
    if (!entry->value) {
        vector_push(&group->lines, (struct habit_line){stack->site, .routine = stack->routine});
        entry->value = group->lines.count;
    }
    struct habit_line *line = &group->lines.items[entry->value - 1];
    /* The edit is where the habit starts, and seldom where its objects end. */
    double weight = stack->habit == group->habit ? 1 : only_follows(stack->habit) ? 0.001 : 0.01;
    weight *= site_at(grouper->store, stack->site)->line ? 1 : 0.001;
    line->cpu_ns += ns;
    line->direct_ns += weight * ns;
    const struct stack_habit *best = &grouper->habits[line->stack];
    int order = COMPARE(stack->habit == group->habit, best->habit == group->habit);
    if (!line->stack || order > 0 || (!order && ns > grouper->cpu_ns[line->stack])) {
        line->stack = id;
        line->call = stack->habit == HABIT_FAULT ? NULL : stack->call;
    }
}

/* Adds the time in a function's own code to the group of the habit that takes much of its time. */
static void add_beside(struct habit_groups *groups, const struct habit_grouper *grouper)
{
    AUTO(map_free) struct map grouped_ns = {0}, chief_group = {0};
    for (int pass = 0; pass < 2; pass++)
        for (stack_id id = 1; id < stack_end(grouper->store); id++) {
            function_id routine = grouper->habits[id].routine;
            uint32_t group = groups->group_of_stack[id];
            const struct habit_sums *sums = map_pointer(&grouper->of_routine, routine);
            if (!pass && group &&
                (double)(map_insert(&grouped_ns, map_key_pair(routine, group))->value +=
                         (uint64_t)grouper->cpu_ns[id]) > sums->all_ns / 3)
                map_insert(&chief_group, routine)->value = group;
            else if (pass && !group && map_find(&chief_group, routine))
                groups->all.items[map_value(&chief_group, routine) - 1].beside_ns +=
                    grouper->cpu_ns[id];
        }
}

static int chief_first(const void *left, const void *right)
{
    const struct habit_line *a = left, *b = right;
    return a->direct_ns != b->direct_ns ? COMPARE(b->direct_ns, a->direct_ns)
                                        : COMPARE(a->site, b->site);
}

static void gather(struct habit_groups *groups, const struct habit_grouper *grouper)
{
    AUTO(map_free) struct map group_of_key = {0};
    AUTO(vector_free) struct VECTOR(struct map) lines = {0};
    for (stack_id id = 1; id < stack_end(grouper->store); id++) {
        const struct stack_habit *stack = &grouper->habits[id];
        struct habit_choice choice =
            stack->site ? choose(grouper, stack) : choice_of(HABIT_NONE, 0);
        if (!choice.habit)
            continue;
        struct map_entry *entry =
            map_insert(&group_of_key, group_key(grouper->store, stack, choice.habit));
        if (!entry->value) {
            vector_push(&groups->all, (struct habit_group){.habit = choice.habit});
            vector_push(&lines, (struct map){0});
            entry->value = groups->all.count;
        }
        groups->group_of_stack[id] = (uint32_t)entry->value;
        group_add(&groups->all.items[entry->value - 1], &lines.items[entry->value - 1], grouper, id,
                  choice.removed);
    }
    vector_for_each (map, &lines)
        map_free(map);
    vector_for_each (group, &groups->all)
        vector_sort(&group->lines, chief_first);
}

void habit_groups_find(struct habit_groups *groups, const struct query *query,
                       struct code_index *code, const double *cpu_ns, bool locks_are_contended)
{
    const struct store *store = query->store;
    AUTO_FREE struct stack_habit *habits = stack_habits_find(store, code, cpu_ns);
    struct habit_grouper grouper = {store, cpu_ns, .habits = habits};
    double all_ns = 0;
    for (stack_id id = 1; id < stack_end(store); id++) {
        all_ns += cpu_ns[id];
        if (locks_are_contended && habits[id].habit == HABIT_LOCK)
            habits[id].site = 0;
    }
    sum_stacks(&grouper);
    grouper.refaults = finds_refaults(&grouper, query);
    *groups = (struct habit_groups){.group_of_stack = xcalloc(stack_end(store), sizeof(uint32_t))};
    gather(groups, &grouper);
    add_beside(groups, &grouper);
    for (stack_id id = 1; id < stack_end(store); id++) {
        uint32_t *index = &groups->group_of_stack[id];
        const struct habit_group *group = *index ? &groups->all.items[*index - 1] : NULL;
        bool is_of_calls = group && habit_kind(group->habit)->cure == CURE_INLINE;
        if (group &&
            group->cpu_ns < (is_of_calls ? WORTH_A_GROUP_OF_CALLS : WORTH_A_GROUP) * all_ns)
            *index = 0;
    }
    sums_free(&grouper.of_routine);
    sums_free(&grouper.of_line);
}

void habit_groups_free(struct habit_groups *groups)
{
    vector_for_each (group, &groups->all)
        vector_free(&group->lines);
    vector_free(&groups->all);
    free(groups->group_of_stack);
}
