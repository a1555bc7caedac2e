#include "analysis/causes/software/describe.h"

#include "analysis/causes/software/libraries.h"
#include "base/buffer.h"
#include "base/text/lines.h"
#include "query/origin.h"
#include "query/own_code.h"

#include <math.h>

/* Of a habit's time. */
#define WORTH_LISTING 0.03
#define WORTH_A_SENTENCE 0.1
#define MUCH 0.3
/* So little shows no habit: any program sets things up once. */
#define LEAST_HABIT_NS 3e6
/* Of the time, that lost to the machine: with more, cheaper calls would gain little. */
#define HELD_UP 0.35
/* Of a sort's time, that in mispredictions: with less, its data was in order. */
#define FEW_MISPREDICTIONS 0.12
/* Of the saving, what may be gained besides, as in the caches. */
#define RIPPLE 0.08
/* Of a habit's time, the most that the code around it is expected to gain. */
#define MOST_BESIDE 0.8
#define MOST_BESIDE_SYSTEM_CALLS 0.25

enum {
    CHIEF_LINES = 5,
    MANY_THREADS = 100,
    SHORT_THREAD_NS = 1000000,
};

void habit_explains(const struct hotspot *hotspot, struct assessment *assessment)
{
    const struct habit_kind *kind = hotspot->habit ? habit_kind(hotspot->habit->habit) : NULL;
    if (!kind || hotspot->habit->habit == HABIT_UNOPTIMISED ||
        hotspot->habit->habit == HABIT_TINY_CALL)
        return;
    double *shares = assessment->shares;
    shares[CAUSE_LIBRARY] = shares[CAUSE_UNKNOWN];
    shares[CAUSE_UNKNOWN] = 0;
    if (assessment->cause == CAUSE_UNKNOWN)
        assessment->cause = CAUSE_LIBRARY;
}

bool habit_settles(const struct hotspot *hotspot)
{
    const struct habit_kind *kind = hotspot->habit ? habit_kind(hotspot->habit->habit) : NULL;
    return kind && !(kind->traits & TRAIT_LAST_RESORT) && kind->cure != CURE_INLINE;
}

/* A function, or the type that it belongs to, as the line's author would write it. */
static char *call_in_words(const char *call, bool as_type)
{
    if (!call)
        return xstrdup("code that the compiler wrote");
    AUTO_FREE char *plain = name_as_called(call);
    char *member = strrchr(plain, ':');
    bool has_type =
        member && member > plain && !(text_starts_with(plain, "std::") && member == plain + 4);
    if (as_type && has_type)
        member[-1] = 0;
    if (as_type && !has_type)
        return xformat("data, by %s", plain);
    return TAKE(plain);
}

static void list_lines(struct finding_draft *draft)
{
    const struct habit_group *group = draft->hotspot->habit;
    struct finding *finding = draft->finding;
    AUTO(buffer_free) struct buffer list = {0};
    function_id last = 0;
    vector_for_each (line, &group->lines) {
        const struct site *site = site_at(draft->store, line->site);
        double part = line->cpu_ns / group->cpu_ns;
        if (finding->lines.count == CHIEF_LINES || (finding->lines.count && part < WORTH_LISTING))
            continue;
        AUTO_FREE char *name = function_in_sentence(draft->store, site->function, line->stack);
        bool is_named = site->line && site->function == last;
        last = site->function;
        buffer_printf(&list, "%s%.0f%%%s%s%s", list.size ? ", " : "", 100 * part,
                      is_named ? "" : " in ", is_named ? "" : name,
                      at_site(draft->store, line->site).text);
        vector_push(&finding->lines,
                    (struct finding_line){function_name(draft->store, site->function),
                                          text_at(draft->store, site->file), site->line,
                                          part * finding->share});
    }
    if (group->lines.count > finding->lines.count + CHIEF_LINES)
        add_evidence(draft, BASIS_MEASURED, "That is spread over %zu places, chiefly %s",
                     group->lines.count, buffer_text(&list));
    else if (finding->lines.count > 1)
        add_evidence(draft, BASIS_MEASURED, "It divides into %s", buffer_text(&list));
}

/* A habit belongs to the function of its chief line, unless it mostly starts elsewhere. */
static void name_finding(struct finding_draft *draft)
{
    const struct habit_group *group = draft->hotspot->habit;
    function_id chief = site_at(draft->store, group->lines.items->site)->function;
    double own_ns = 0, all_ns = 0;
    vector_for_each (line, &group->lines) {
        all_ns += line->direct_ns;
        own_ns += site_at(draft->store, line->site)->function == chief ? line->direct_ns : 0;
    }
    struct finding *finding = draft->finding;
    bool is_spread = own_ns < all_ns / 2;
    free(finding->subject);
    finding->function = chief;
    finding->name = is_spread ? MANY_FUNCTIONS : function_name(draft->store, chief);
    finding->subject = is_spread
                           ? xstrdup("The program")
                           : function_in_sentence(draft->store, chief, group->lines.items->stack);
}

/* What a system call does to the caches is soon made good, however long the code after it runs. */
static double gained_beside_ns(const struct habit_group *group)
{
    bool enters_kernel = group->habit == HABIT_FLUSH || group->habit == HABIT_TRANSFER;
    return fmin(group->beside_ns,
                (enters_kernel ? MOST_BESIDE_SYSTEM_CALLS : MOST_BESIDE) * group->cpu_ns);
}

static void add_times(struct finding_draft *draft)
{
    const struct habit_group *group = draft->hotspot->habit;
    AUTO_FREE char *call = call_in_words(group->lines.items->call, false);
    double direct_ns = group->library_ns - group->release_ns;
    if (group->habit == HABIT_UNOPTIMISED)
        add_evidence(
            draft, BASIS_MEASURED,
            "%s of CPU time is in code that keeps every variable in memory, and inlines nothing",
            number_time(group->cpu_ns).text);
    else if (direct_ns > 0)
        add_evidence(draft, BASIS_MEASURED, "%s of CPU time is in %s%s",
                     number_time(direct_ns).text, call,
                     group->lines.count > 1 ? " and its like" : "");
    if (group->release_ns >= WORTH_A_SENTENCE * group->cpu_ns)
        add_evidence(draft, BASIS_MEASURED, "%s goes to destroying and freeing objects",
                     number_time(group->release_ns).text);
    if (group->fault_ns >= WORTH_A_SENTENCE * group->cpu_ns)
        add_evidence(
            draft, BASIS_ESTIMATED,
            "%s goes to page faults, as freed memory returns to the kernel and is got anew",
            number_time(group->fault_ns).text);
    if (habit_kind(group->habit)->cure && group->beside_ns >= WORTH_A_SENTENCE * group->cpu_ns)
        add_evidence(draft, BASIS_ESTIMATED,
                     "Without that, the code around it should also take %s less",
                     number_time(gained_beside_ns(group)).text);
}

/* Few would edit every line of a habit that is spread thin. */
static struct saving part_removed(const struct habit_group *group)
{
    double chief = 0;
    for (size_t i = 0; i < LESSER(group->lines.count, 2 * CHIEF_LINES); i++)
        chief += group->lines.items[i].cpu_ns / group->cpu_ns;
    struct saving removed = saving_scale(group->removed_ns, 1 / group->cpu_ns);
    return (struct saving){removed.likely * (1 + chief) / 2, removed.low * chief, removed.high};
}

static bool sorts_sorted_data(const struct assessment *assessment)
{
    return assessment->probes >= FEWEST_PROBES &&
           assessment->user[CAUSE_BRANCHES] + assessment->user[CAUSE_UNKNOWN] < FEW_MISPREDICTIONS;
}

/* Without debug information, the library that a line calls tells its language. */
static enum language language_of_line(const struct store *store, const struct habit_line *line)
{
    text_id file = site_at(store, line->site)->file;
    const char *call = line->call ?: "";
    if (file)
        return language_of_file(text_at(store, file));
    if (*call == '<' || text_starts_with(call, "alloc::") || text_starts_with(call, "core::"))
        return LANGUAGE_RUST;
    return text_starts_with(call, "_gfortran_") ? LANGUAGE_FORTRAN : LANGUAGE_CPP;
}

static struct prescription prescription_for(const struct finding_draft *draft)
{
    const struct habit_group *group = draft->hotspot->habit;
    const struct habit_line *chief = group->lines.items;
    const struct habit_kind *kind = habit_kind(group->habit);
    struct saving removed = part_removed(group);
    if ((group->habit == HABIT_SORT || group->habit == HABIT_SORT_FOR_PART ||
         group->habit == HABIT_SORT_BY_POINTER) &&
        !group->handles_text && sorts_sorted_data(draft->assessment)) {
        kind = habit_kind(HABIT_SORT_AGAIN);
        removed = kind->removed;
    }
    enum language language = language_of_line(draft->store, chief);
    AUTO_FREE char *call = call_in_words(chief->call, kind->traits & TRAIT_NAMES_TYPE);
    int before = (int)strcspn(kind->verdict, "%");
    const char *cost =
        group->fault_ns > MUCH * group->cpu_ns ? ", and pays for that in page faults" : "";
    /* Most programs need what they work out, and without a line nothing speaks against that. */
    bool is_doubtful = group->habit == HABIT_POWER && !site_at(draft->store, chief->site)->line;
    const char *advice = kind->advice[language] ?: kind->advice[0];
    return (struct prescription){is_doubtful ? CURE_NONE : kind->cure, chief->site, removed,
                                 .verdict = xformat("%.*s%s%s%s", before, kind->verdict, call,
                                                    kind->verdict + before + 2, cost),
                                 .advice = advice ? xstrdup(advice) : NULL};
}

/* Adds the error of sampling, and what the code around a habit gains: without the calls, its values
 * stay in registers and its data in the caches. */
static void widen(struct saving *saves, const struct hotspot *hotspot)
{
    double error = 1.645 * saves->likely *
                   sqrt((1 - fmin(saves->likely, 1)) / fmax((double)hotspot->samples, 1));
    saves->low = fmax(saves->low - error, 0);
    double beside = hotspot->habit->beside_ns / hotspot->cpu_ns;
    saves->high = fmin(saves->high * (1 + RIPPLE + 2 * beside) + error, 1);
    saves->likely =
        fmin(saves->likely * (1 + gained_beside_ns(hotspot->habit) / hotspot->cpu_ns), saves->high);
}

/* A loop through a container is a loop like any other. Of a block that is copied or filled, the
 * model knows more only where it sees that a part of each structure would do. */
static bool machine_knows_better(const struct finding_draft *draft)
{
    const struct finding *finding = draft->finding;
    if (draft->hotspot->habit->habit == HABIT_REDUCE)
        return finding->cure && finding->saves.likely > finding->share / 4;
    return finding->cure && finding->data.fields.count && finding->data.used_bytes;
}

/* Most of what a thread costs is in its own start and end, and in the wait for them. Without them,
 * what the program's code does is left. */
static void count_short_threads(struct finding_draft *draft)
{
    const struct attribution *attribution = draft->attribution;
    size_t threads = thread_end(draft->store) - 1;
    if (threads < MANY_THREADS || attribution->effect_ns / (double)threads > SHORT_THREAD_NS)
        return;
    double left = 0, spawning_ns = 0;
    vector_for_each (group, &attribution->habits.all)
        spawning_ns += group->habit == HABIT_SPAWN ? group->cpu_ns : 0;
    vector_for_each (hotspot, &attribution->hotspots)
        if (hotspot != draft->hotspot &&
            function_origin(draft->store, hotspot->function) == ORIGIN_PROGRAM)
            left +=
                hotspot->cpu_effect_ns / (attribution->effect_ns - attribution->runnable_effect_ns);
    add_evidence(draft, BASIS_MEASURED, "The run had %s threads, one for every %s",
                 number_count((double)threads).text,
                 number_time(attribution->effect_ns / (double)threads).text);
    struct saving *saves = &draft->finding->saves;
    saves->high = fmax(saves->high, 1 - left);
    saves->likely =
        fmax(saves->likely, 0.9 * (1 - left) * draft->hotspot->habit->cpu_ns / spawning_ns);
}

/* Batches spare both sides their locks, their sleeps and the wait to be woken. What the threads do
 * with the items is left, and so are their waits for anything but each other. */
static void count_handing_over(struct finding_draft *draft)
{
    const struct attribution *attribution = draft->attribution;
    if (attribution->idleness->is_service || thread_end(draft->store) <= 2)
        return;
    double work_ns = 0, waits_ns = 0;
    vector_for_each (hotspot, &attribution->hotspots) {
        work_ns += hotspot == draft->hotspot ? 0 : hotspot->cpu_ns;
        map_for_each (entry, &hotspot->callees)
            if (hotspot != draft->hotspot &&
                name_synchronises(function_name(draft->store, (function_id)entry->key)))
                work_ns -= (double)entry->value;
        waits_ns += hotspot->wait_effect_ns[CAUSE_IO] + hotspot->wait_effect_ns[CAUSE_SLEEP];
    }
    /* That work is quicker too, once its data no longer changes cores for each item. */
    double left_ns = (1 - draft->hotspot->cpu_ns / (draft->hotspot->cpu_ns + work_ns)) * work_ns;
    struct saving *saves = &draft->finding->saves;
    saves->likely = fmax(saves->likely, 0.97 - (left_ns + waits_ns) / attribution->effect_ns);
    saves->high = fmax(saves->high, fmin(1.5 * saves->likely, 1));
}

void describe_habit(struct finding_draft *draft)
{
    const struct habit_group *group = draft->hotspot->habit;
    const struct habit_kind *kind = habit_kind(group->habit);
    const double *user = draft->assessment->user;
    if (run_at(draft->store, 1)->frequency &&
        draft->hotspot->cpu_ns + draft->hotspot->wait_ns < LEAST_HABIT_NS)
        return;
    if (kind->traits & TRAIT_LAST_RESORT &&
        (machine_knows_better(draft) || draft->finding->cause == CAUSE_KERNEL))
        return;
    if (kind->cure == CURE_INLINE &&
        user[CAUSE_BRANCHES] + user[CAUSE_MEMORY] + user[CAUSE_SHARING] > HELD_UP)
        return;
    name_finding(draft);
    add_times(draft);
    list_lines(draft);
    if (group->habit == HABIT_TRANSFER || group->habit == HABIT_FLUSH) {
        AUTO_FREE char *call = call_in_words(group->lines.items->call, false);
        describe_system_calls(draft, call, prescription_for(draft));
    } else {
        struct prescription prescription = prescription_for(draft);
        if (prescription.cure)
            prescribe(draft, prescription);
        else
            conclude(draft, prescription.site, prescription.verdict, prescription.advice);
    }
    if (group->habit == HABIT_SPAWN)
        count_short_threads(draft);
    if ((kind->cure && draft->finding->cure == kind->cure) || draft->finding->cure == CURE_HOIST)
        widen(&draft->finding->saves, draft->hotspot);
    if (group->habit == HABIT_WAKE)
        count_handing_over(draft);
}
