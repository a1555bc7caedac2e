/* The order of a build's jobs: how many run at a time, and which need the results of others. */
#include "analysis/whatif/inference/ordering.h"
#include "base/clock.h"
#include "base/string_map.h"
#include "base/text/lines.h"
#include "store/profile/commands.h"
#include "store/profile/profile.h"

enum {
    RESPAWN_NS = 3 * MILLISECOND
};

static bool is_named(const struct store *store, thread_id thread, const char *const *names)
{
    const char *name = text_at(store, process_at(store, thread_at(store, thread)->process)->name);
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

/* A shell waits for particular children, where a build tool takes whichever ends first. */
static bool is_shell(const struct store *store, thread_id thread)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash", "ksh", "zsh", "fish", NULL};
    return is_named(store, thread, shells) ||
           text_ends_with(
               text_at(store, process_at(store, thread_at(store, thread)->process)->name), ".sh");
}

/* Lets the parent go on from `from` to `to` as soon as any `count` of its children have ended. */
static void free_slot(struct ordering *ordering, uint32_t from, uint32_t to, size_t count)
{
    static const char *const without_dependencies[] = {"xargs", "parallel", NULL};
    uint8_t follows =
        is_named(ordering->schedule->store, ordering->segments[to].thread, without_dependencies)
            ? 0
            : IF_TIGHT;
    uint32_t then = to;
    for (uint32_t at = from; at < to; at++) {
        const struct graph_wait *wait = ordering->segments[at].wait;
        if (wait && wait->edge.waker && wait->edge.kind != EDGE_LOCK &&
            wait->edge.kind != EDGE_FORK) {
            ordering->edge_holds[at] = follows;
            then = at + 1;
        }
    }
    vector_push(&ordering->schedule->precedences,
                (struct precedence){then, 0, (uint32_t)count, 0, ALWAYS & ~follows});
}

/* A job needs the earlier one that wrote a file which it names. `writers` has those by file. */
static void add_inputs(struct ordering *ordering, thread_id job, uint32_t start,
                       struct string_map *writers)
{
    const struct store *store = ordering->schedule->store;
    AUTO_FREE char *command = process_command(store, thread_at(store, job)->process);
    const char *before = "";
    for (char *rest = command, *word; (word = strsep(&rest, " '\";"));) {
        if (!*word)
            continue;
        thread_id writer = (thread_id)string_map_value(writers, TEXT_KEY(word));
        if (!strcmp(before, "-o") || !strcmp(before, ">") ||
            (!writer && text_ends_with(word, ".a")))
            string_map_insert(writers, TEXT_KEY(word))->value =
                text_starts_with(word, "/dev/") ? 0 : job;
        else if (writer && ordering->threads[writer].end_ns <= ordering->threads[job].start_ns)
            require(ordering, start, end_of(ordering, writer), 0, IF_LIKELY | IF_TIGHT);
        before = word;
    }
}

/* A parent that starts a child as soon as one of the most that it ever runs has ended, as `make -j`
 * does, is waiting for a free slot. If it had one to spare, it needs the results of them all. */
void add_job_slots(struct ordering *ordering, thread_id parent, const struct thread_events *births)
{
    const struct schedule *schedule = ordering->schedule;
    AUTO(vector_free) struct thread_events ends = {0};
    vector_for_each (birth, births)
        if (thread_is_main(schedule->store, thread_at(schedule->store, birth->thread)))
            vector_push(&ends, (struct thread_event){ordering->threads[birth->thread].end_ns,
                                                     birth->thread});
    if (ends.count < 3 || is_shell(schedule->store, parent))
        return;
    vector_sort(&ends, compare_events);
    AUTO(string_map_free) struct string_map writers = {0};
    size_t slots = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        size_t born = 0, ended = 0, settled = 0;
        bool refills = false;
        uint32_t from = schedule->strands[parent].first;
        vector_for_each (birth, births) {
            if (!thread_is_main(schedule->store, thread_at(schedule->store, birth->thread)))
                continue;
            size_t before = ended;
            while (ended < born &&
                   ends.items[ended].time_ns <= ordering->threads[birth->thread].start_ns)
                ended++;
            uint32_t to = segment_from(schedule, parent, birth->time_ns);
            if (pass)
                add_inputs(ordering, birth->thread, to, &writers);
            if (ended > before)
                refills = born - before >= slots &&
                          ends.items[ended - 1].time_ns - ends.items[before].time_ns < RESPAWN_NS;
            if (pass && slots > 1 && refills) {
                free_slot(ordering, from, to, born + 1 - slots);
                for (size_t i = before; i < ended; i++)
                    ordering->is_joined[ends.items[i].thread] = true;
            } else if (pass && slots > 1 && ended > before) {
                for (; settled < ended; settled++)
                    require(ordering, to, end_of(ordering, ends.items[settled].thread), 0, ALWAYS);
            }
            born++;
            slots = GREATER(slots, born - ended);
            from = to;
        }
        for (; pass && settled < ended; settled++)
            require(ordering, end_of(ordering, parent),
                    end_of(ordering, ends.items[settled].thread), 0, ALWAYS);
    }
}
