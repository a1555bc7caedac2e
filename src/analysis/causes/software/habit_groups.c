#include "analysis/causes/software/habit_groups.h"

#include "analysis/causes/software/gains_beside.h"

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
    double hashing_ns, literal_keys_ns;              /* parts of HABIT_HASH's */
    const struct stack_class *heaviest[HABIT_COUNT]; /* that of the heaviest stack, or NULL */
};

/* The habit that a stack's time counts for, and how much of it the cure removes. */
struct habit_choice {
    enum habit habit;
    struct saving removed;
};

struct habit_grouper {
    const struct store *store;
    const double *cpu_ns;
    struct stack_habits *habits;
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

static site_id heaviest_line(const struct habit_sums *sums, enum habit habit)
{
    return sums->heaviest[habit] ? sums->heaviest[habit]->habit.site : 0;
}

static void sums_add(struct habit_sums *sums, const struct stack_class *class)
{
    const struct stack_habit *stack = &class->habit;
    double ns = class->cpu_ns;
    sums->all_ns += ns;
    sums->ns[stack->habit] += ns;
    sums->allocating_ns[stack->habit] += stack->is_in_allocator ? ns : 0;
    if (stack->habit == HABIT_FORMAT && (stack->moves_bytes || stack->is_in_kernel))
        sums->formats_moving_ns += ns;
    sums->text_ns[stack->habit] += stack->handles_text ? ns : 0;
    if (stack->habit == HABIT_HASH) {
        sums->hashing_ns += stack->hashes ? ns : 0;
        sums->literal_keys_ns += stack->has_literal_key ? ns : 0;
    }
    const struct stack_class *rival = sums->heaviest[stack->habit];
    if (!rival || (COMPARE(class->heaviest_ns, rival->heaviest_ns)
                       ?: COMPARE(rival->heaviest, class->heaviest)) > 0)
        sums->heaviest[stack->habit] = class;
}

static struct habit_sums *sums_of(struct map *all, uint64_t key)
{
    struct map_entry *entry = map_insert(all, key);
    return entry->pointer = entry->pointer ?: xcalloc(1, sizeof(struct habit_sums));
}

static void sums_free(struct map *all)
{
    map_free_with_pointers(all);
}

static void sum_stacks(struct habit_grouper *grouper)
{
    vector_for_each (class, &grouper->habits->classes) {
        const struct stack_habit *stack = &class->habit;
        if (!stack->site)
            continue;
        sums_add(sums_of(&grouper->of_routine, stack->routine), class);
        sums_add(&grouper->whole, class);
        if (!only_follows(stack->habit) && site_at(grouper->store, stack->site)->line)
            sums_add(sums_of(&grouper->of_line, site_line_key(grouper->store, stack->site)), class);
    }
}

enum kernel_work {
    KERNEL_NONE,
    KERNEL_RELEASES,
    KERNEL_OTHER,
};

/* Whether most page faults come after memory was given back to the kernel, at length. */
static bool finds_refaults(const struct habit_grouper *grouper, const struct query *query)
{
    const struct stack_habits *habits = grouper->habits;
    AUTO_FREE uint8_t *of_class = xcalloc(habits->classes.count, 1);
    for (size_t i = 0; i < habits->classes.count; i++)
        if (habits->classes.items[i].habit.is_in_kernel)
            of_class[i] = habits->classes.items[i].habit.habit == HABIT_RELEASE ? KERNEL_RELEASES
                                                                                : KERNEL_OTHER;
    if (!memchr(of_class, KERNEL_RELEASES, habits->classes.count))
        return false;
    AUTO_FREE uint8_t *work = xcalloc(stack_end(query->store), 1);
    for (stack_id id = 1; id < stack_end(query->store); id++)
        work[id] = of_class[habits->class_of_stack[id]];
    uint64_t first = UINT64_MAX;
    double released_ns = 0, other_ns = 0, before = 0;
    table_for_each (sample, sample, query->store) {
        if (work[sample->stack] == KERNEL_RELEASES)
            first = LESSER(first, sample->time_ns);
        if (work[sample->stack])
            *(work[sample->stack] == KERNEL_RELEASES ? &released_ns : &other_ns) +=
                (double)query_kept_weight(query, sample);
    }
    /* Too little was given back for even half of the faults. */
    if (30 * released_ns <= other_ns / 2)
        return false;
    table_for_each (sample, sample, query->store)
        if (sample->time_ns < first && work[sample->stack] == KERNEL_OTHER)
            before += (double)query_kept_weight(query, sample);
    double after = other_ns - before;
    return after > before && 30 * released_ns > after;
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
        bool is_mutual = habit_absorbs(habit, other);
        double least =
            chief != habit || is_mutual ? sums->ns[chief] : sums->ns[habit] / MOST_ABSORBED;
        if (habit_absorbs(other, habit) && sums->ns[other] > least)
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
    if (chief == HABIT_STREAM && stack->call && strstr(stack->call, "getline"))
        return choice_of(chief, 0.9);
    if (chief == HABIT_RECOMPUTE)
        return choice_of(chief, 1);
    if (on_line == HABIT_THROW)
        return choice_of(on_line, 0.9);
    /* Code that touches fresh pages finds them in no cache. */
    if (grouper->refaults && sums->ns[HABIT_FAULT] > plain_ns)
        return choice_of(chief_maker(&grouper->whole) ?: HABIT_ALLOCATE, 0.4);
    if (on_line == chief && habit_kind(chief)->cure == CURE_INLINE &&
        sums->ns[chief] > plain_ns / (stack->is_in_short_body ? 20 : 10))
        return choice_of(chief, 1);
    if (traits & TRAIT_LAST_RESORT)
        return choice_of(sums->ns[chief] >= MUCH_OF_FUNCTION * sums->all_ns ? chief : HABIT_NONE,
                         0);
    if (traits & TRAIT_IS_LOOP && sums->ns[chief] >= MUCH_OF_FUNCTION * plain_ns &&
        (is_nearby(grouper->store, stack->site, heaviest_line(sums, chief)) ||
         !site_at(grouper->store, stack->site)->line))
        return choice_of(chief, 0.9);
    return choice_of(plain_ns <= LEFT_OVER * sums->all_ns ? chief : HABIT_NONE,
                     on_line == chief ? 0.7 : 0.35);
}

static bool makes_object(enum habit habit)
{
    return habit == HABIT_COPY || habit == HABIT_JOIN || habit == HABIT_SUBSTRING ||
           habit == HABIT_ALLOCATE || habit == HABIT_GROW;
}

/* Whether a habit is there only for the sake of another on the same line. */
static bool serves(enum habit habit, enum habit chief)
{
    if (habit == HABIT_BLOCK_COPY)
        return chief == HABIT_GROW || chief == HABIT_TEMPORARY;
    return chief == HABIT_THROW || (makes_object(chief) && makes_object(habit)) ||
           (chief == HABIT_JOIN && (habit == HABIT_FORMAT || habit == HABIT_HASH)) ||
           (chief == HABIT_HASH && (habit == HABIT_FORMAT || habit == HABIT_JOIN));
}

static enum habit habit_on_line(const struct habit_grouper *grouper, site_id site)
{
    const struct habit_sums *line =
        map_pointer(&grouper->of_line, site_line_key(grouper->store, site));
    enum habit chief = line ? heaviest_habit(line) : HABIT_NONE;
    /* A text that is made only to be compared is the line's fault, and not the comparison. */
    for (enum habit habit = 0; chief == HABIT_COMPARE && habit < HABIT_COUNT; habit++)
        if (makes_object(habit) && line->ns[habit] > line->ns[chief] / 2)
            return habit;
    return chief;
}

/* The greater of a habit that makes objects and one on the next line or the last that does. Such
 * lines are mostly one statement, or build one thing, which one edit does without. */
static enum habit chief_of_statement(const struct habit_grouper *grouper, site_id id,
                                     enum habit habit)
{
    const struct site *site = site_at(grouper->store, id);
    double most_ns = 0;
    for (int step = -1; site->line > 1 && step <= 1; step++) {
        const struct habit_sums *line =
            map_pointer(&grouper->of_line, map_key_pair(site->file, site->line + (uint32_t)step));
        enum habit other = line ? heaviest_habit(line) : HABIT_NONE;
        if (line && makes_object(other) && line->ns[other] > most_ns) {
            habit = other;
            most_ns = line->ns[other];
        }
    }
    return habit;
}

static enum habit habit_of_line(const struct habit_grouper *grouper, site_id site)
{
    enum habit chief = habit_on_line(grouper, site);
    return makes_object(chief) ? chief_of_statement(grouper, site, chief) : chief;
}

/* The habit that objects which a function frees count for. */
static enum habit maker_for(const struct habit_grouper *grouper, const struct habit_sums *sums)
{
    enum habit near = chief_maker(sums), far = chief_maker(&grouper->whole);
    /* A call that allocates once may be left to merge all the blocks that others freed. */
    if (!near || (sums->ns[near] < sums->ns[HABIT_RELEASE] / 4 &&
                  grouper->whole.allocating_ns[far] > 3 * sums->ns[near])) {
        /* Far from where they were made, objects are cold, and cost more to free than to make. */
        if (grouper->whole.ns[far] < sums->ns[HABIT_RELEASE] / 2)
            return HABIT_NONE;
        sums = &grouper->whole;
    }
    enum habit maker = chief_maker(sums),
               on_line = habit_of_line(grouper, heaviest_line(sums, maker));
    return maker && serves(maker, on_line) ? on_line : maker;
}

/* Keys that are texts have to be read and compared in any container, unless they are joined from
 * parts that would do. */
static bool has_text_keys(const struct habit_sums *sums, enum habit habit)
{
    return sums->text_ns[habit] > sums->ns[habit] / 20 &&
           sums->ns[HABIT_JOIN] < sums->ns[habit] / 5;
}

static struct habit_choice choose_for_hashed_text(const struct store *store,
                                                  const struct stack_habit *stack,
                                                  const struct habit_sums *sums)
{
    /* Where each key is first copied, the copy is the fault. */
    if (sums->ns[HABIT_COPY] + sums->ns[HABIT_RELEASE] > sums->ns[HABIT_HASH] / 6)
        return choice_of(HABIT_HASH_TEXT, 1);
    /* Rust's default hasher is slow by design. Another replaces it, and leaves the rest. */
    if (stack_habit_language(store, stack) == LANGUAGE_RUST)
        return (struct habit_choice){HABIT_HASH, stack->hashes ? (struct saving){0.7, 0.3, 1}
                                                               : (struct saving){0.2, 0, 0.95}};
    /* A table that hardly hashes spends its time on keys that collide. */
    bool collides = sums->hashing_ns < sums->ns[HABIT_HASH] / 30;
    return choice_of(collides || sums->literal_keys_ns > sums->ns[HABIT_HASH] / 2 ? HABIT_HASH
                                                                                  : HABIT_HASH_TEXT,
                     1);
}

/* The part of a stack's time that the edit removes, where the stack shows work that stays. */
static double part_spared(const struct stack_habit *stack, const struct habit_sums *sums,
                          enum habit habit)
{
    switch (habit) {
    case HABIT_TREE:
        return has_text_keys(sums, habit) ? 0.85 : 1;
    case HABIT_GROW:
        /* The items are still appended, but never moved again. */
        return stack->moves_bytes || stack->is_in_kernel ? 1 : 0.92;
    case HABIT_FORMAT:
    case HABIT_PARSE:
        /* The digits are still converted, and the bytes still go through the kernel. */
        return stack->is_in_kernel ? 0.4 : stack->converts_digits ? 0.75 : 0.98;
    default:
        return 1;
    }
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
    bool is_appending = habit == HABIT_NEEDED && stack->moves_bytes;
    if (habit == HABIT_RELEASE ||
        (grouper->refaults && (is_filling || is_appending) && stack->is_in_kernel)) {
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
    } else if (habit == HABIT_MATCH && sums->ns[HABIT_COMPILE] > sums->ns[habit] / 2 &&
               stack->call && strstr(stack->call, "regexec")) {
        /* regexec builds its automaton as it goes, and so anew for each fresh pattern. */
        choice = choice_of(HABIT_COMPILE, 0.9);
    } else if (habit == HABIT_COMPARE && makes_object(on_line)) {
        /* The text is still compared, but need not be waited for. */
        choice = choice_of(on_line, 0.4);
    } else if (serves(habit, on_line)) {
        choice = choice_of(on_line, 1);
    } else if (traits & TRAIT_LAST_RESORT && absorber(sums, habit) == habit &&
               sums->ns[habit] < MUCH_OF_FUNCTION * sums->all_ns) {
        return choice_of(HABIT_NONE, 0);
    } else if (habit == HABIT_UNOPTIMISED &&
               (!stack->is_in_own_code ||
                stack_habit_language(grouper->store, stack) == LANGUAGE_FORTRAN)) {
        /* Templates melt away when they are inlined, and so does Fortran's work on subscripts. */
        choice.removed = (struct saving){0.91, 0.6, 0.99};
    }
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
    if (chief == HABIT_HASH && has_text_keys(sums, chief))
        return choose_for_hashed_text(grouper->store, stack, sums);
    double spared = part_spared(stack, sums, chief);
    choice.habit = chief;
    choice.removed.likely *= spared;
    choice.removed.low *= spared;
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
    const struct stack_habit *stack = habit_of_stack(grouper->habits, id);
    double ns = grouper->cpu_ns[id];
    group->cpu_ns += ns;
    group->library_ns += stack->habit && stack->habit != HABIT_FAULT ? ns : 0;
    group->release_ns += stack->habit == HABIT_RELEASE ? ns : 0;
    group->handles_text |= stack->handles_text;
    group->fault_ns += stack->habit == HABIT_FAULT ? ns : 0;
    group->removed_ns.likely += ns * removed.likely;
    group->removed_ns.low += ns * removed.low;
    group->removed_ns.high += ns * removed.high;

    struct map_entry *entry = map_insert(line_of_key, site_line_key(grouper->store, stack->site));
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
    const struct stack_habit *best = habit_of_stack(grouper->habits, line->stack);
    int order = COMPARE(stack->habit == group->habit, best->habit == group->habit);
    if (!line->stack || order > 0 || (!order && ns > grouper->cpu_ns[line->stack])) {
        line->stack = id;
        line->call = stack->habit == HABIT_FAULT ? NULL : stack->call;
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
    AUTO(vector_free) struct VECTOR(struct habit_choice) choices = {0}; /* by class */
    bool any = false;
    vector_for_each (class, &grouper->habits->classes) {
        vector_push(&choices,
                    class->habit.site ? choose(grouper, &class->habit) : choice_of(HABIT_NONE, 0));
        any |= vector_last(&choices)->habit != HABIT_NONE;
    }
    for (stack_id id = 1; any && id < stack_end(grouper->store); id++) {
        const struct stack_habit *stack = habit_of_stack(grouper->habits, id);
        struct habit_choice choice = choices.items[grouper->habits->class_of_stack[id]];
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
    AUTO(stack_habits_free) struct stack_habits habits;
    stack_habits_find(&habits, store, code, cpu_ns);
    struct habit_grouper grouper = {store, cpu_ns, .habits = &habits};
    double all_ns = 0, futex_ns = 0;
    vector_for_each (class, &habits.classes) {
        all_ns += class->cpu_ns;
        futex_ns +=
            class->habit.habit == HABIT_LOCK && class->habit.is_in_kernel ? class->cpu_ns : 0;
    }
    locks_are_contended |= futex_ns > WORTH_A_GROUP_OF_CALLS * all_ns;
    vector_for_each (class, &habits.classes)
        if (locks_are_contended && class->habit.habit == HABIT_LOCK)
            class->habit.site = 0;
    sum_stacks(&grouper);
    grouper.refaults = finds_refaults(&grouper, query);
    *groups = (struct habit_groups){.group_of_stack = xcalloc(stack_end(store), sizeof(uint32_t))};
    gather(groups, &grouper);
    gains_beside_add(groups, store, &habits, cpu_ns);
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
