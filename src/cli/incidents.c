#include "cli/incidents.h"

#include "analysis/waits/stalls/stalls.h"
#include "process/naming/sites.h"
#include "store/profile/commands.h"

enum {
    MOST_STALLS = 1000
};

/* The recorder may still be reading the debug information for them. */
static void name_by_address(struct store *store)
{
    for (location_id id = 1; id < location_end(store); id++) {
        struct location location = *location_at(store, id);
        if (!location.site)
            location_edit(store, id)->site =
                site_of_name(store, location.module, NULL, location.address);
    }
}

static char *describe_stall(const struct store *store, const struct stall *stall)
{
    const struct turn *turn = &stall->turn;
    return xformat("the event loop of %s stalled for %s%s%s%s%s",
                   process_label(store, thread_at(store, turn->thread)->process),
                   turn->is_cut ? "at least " : "", number_time((double)turn->length_ns).text,
                   stall->function ? " in " : "",
                   stall->function ? function_name(store, stall->function) : "",
                   turn->may_be_many ? ", unless it made many turns without a pause" : "");
}

static void add_stalls(const struct query *query, uint64_t over_ns, struct incidents *found)
{
    AUTO(event_loops_free) struct event_loops loops = {0};
    event_loops_find(&loops, query);
    bool any_is_long = false;
    vector_for_each (loop, &loops.list)
        vector_for_each (turn, &loop->turns)
            if (turn->length_ns >= over_ns)
                any_is_long = true;
            else if (turn->is_cut)
                vector_push(found, (struct incident){(int64_t)turn->start_ns,
                                                     .length_ns = turn->length_ns});
    if (!any_is_long)
        return;
    AUTO(stalls_free) struct stalls stalls = {0};
    query_stalls(query, MOST_STALLS, &stalls);
    vector_for_each (stall, &stalls.list)
        if (stall->turn.length_ns >= over_ns && !stall_is_lack_of_core(stall))
            vector_push(found, (struct incident){(int64_t)stall->turn.start_ns,
                                                 stall->turn.length_ns, !stall->turn.is_cut,
                                                 describe_stall(query->store, stall)});
}

struct idle_waits VECTOR(const struct sample *);

/* Those of an event loop that has no request to serve. */
static void list_idle_waits(const struct query *query, struct idle_waits *waits)
{
    const struct idleness *idleness = query_idleness(query);
    table_for_each (sample, sample, query->store) {
        const struct thread_home *home = &idleness->homes[sample->thread];
        if (measure_at(query->store, sample->measure)->wait && home->serves &&
            wait_way_multiplexes(home->site->way) && wait_is_at_home(idleness, sample))
            vector_push(waits, sample);
    }
}

/* As far as the window shows. */
static int64_t busy_length(const struct store *store, const struct idle_waits *waits,
                           const struct long_frame *frame)
{
    int64_t start = GREATER(frame->start_ns, 0), end = frame->start_ns + (int64_t)frame->length_ns;
    int64_t busy = end - start;
    vector_for_each (wait, waits) {
        int64_t from = (int64_t)(*wait)->time_ns, to = from + (int64_t)(*wait)->weight;
        if (from < end && to > start && thread_at(store, (*wait)->thread)->tid == frame->tid)
            busy -= LESSER(to, end) - GREATER(from, start);
    }
    return busy;
}

static void add_frames(const struct query *query, const struct long_frames *frames,
                       uint64_t over_ns, struct incidents *found)
{
    AUTO(vector_free) struct idle_waits waits = {0};
    if (frames->count)
        list_idle_waits(query, &waits);
    vector_for_each (frame, frames)
        if (busy_length(query->store, &waits, frame) >= (int64_t)over_ns)
            vector_push(found,
                        (struct incident){frame->start_ns, frame->length_ns, true,
                                          xformat("a frame '%s' took %s", frame->name,
                                                  number_time((double)frame->length_ns).text)});
}

struct error *incidents_find(struct store *window, const struct long_frames *frames,
                             uint64_t over_ns, struct incidents *found)
{
    name_by_address(window);
    AUTO(profile_free) struct profile profile = {0};
    TRY(profile_adopt(&profile, window));
    AUTO(query_close) struct query query = {0};
    TRY(query_open(&query, &profile, NULL));
    add_stalls(&query, over_ns, found);
    add_frames(&query, frames, over_ns, found);
    return NULL;
}
