/* The timeline's lanes: of the threads that live in the selected runs and time, those that the
 * query keeps and then those that run most. */
#include "analysis/lanes/activity.h"
#include "analysis/lanes/lane_marks.h"
#include "analysis/lanes/lane_waits.h"
#include "store/tables/waits/wakeup.h"

enum {
    MOST_ARROWS = 150,
    NAMED_WAITS_ACROSS = 20, /* a narrower one has no room for its name */
};

struct lane_claim {
    thread_id thread;
    float claim;
};

static int strongest_first(const void *left, const void *right)
{
    const struct lane_claim *a = left, *b = right;
    return a->claim != b->claim ? COMPARE(b->claim, a->claim) : COMPARE(a->thread, b->thread);
}

/* Returns how many live then. */
static size_t choose_threads(const struct plot_request *request, struct time_bins window,
                             bool *shown)
{
    const struct query *query = request->query;
    thread_id end = thread_end(query->store);
    AUTO_FREE uint32_t *rows = xcalloc(end, sizeof *rows);
    for (thread_id id = 1; id < end; id++)
        rows[id] = query_keeps_run(query, thread_run(query->store, id)) ? id : NO_ROW;
    window.count = 1;
    AUTO_FREE struct activity_bin *use = activity_of(query->store, &window, rows, end);
    AUTO(vector_free) struct VECTOR(struct lane_claim) claims = {0};
    for (thread_id id = 1; id < end; id++)
        if (use[id].alive > 0)
            vector_push(&claims,
                        (struct lane_claim){id, use[id].running +
                                                    (query_keeps_thread(query, id) ? 2.0F : 0)});
    vector_sort(&claims, strongest_first);
    for (size_t i = 0; i < LESSER(claims.count, (size_t)request->lanes); i++)
        shown[claims.items[i].thread] = true;
    return claims.count;
}

/* `owner_of` gives each thread's lane by an id below `owners`, and 0 for none. */
static json_t *lanes_json(const struct store *store, const struct time_bins *bins,
                          const uint32_t *owner_of, uint32_t owners)
{
    AUTO_FREE uint32_t *rows = xcalloc(thread_end(store), sizeof *rows),
                       *row_of_owner = xcalloc(owners, sizeof *rows);
    uint32_t count = 0;
    for (thread_id id = 1; id < thread_end(store); id++) {
        if (owner_of[id] && !row_of_owner[owner_of[id]])
            row_of_owner[owner_of[id]] = ++count;
        rows[id] = owner_of[id] ? row_of_owner[owner_of[id]] - 1 : NO_ROW;
    }
    AUTO_FREE struct activity_bin *all = activity_of(store, bins, rows, count);
    json_t *lanes = json_array();
    for (uint32_t owner = 1; owner < owners; owner++)
        if (row_of_owner[owner])
            json_array_append_new(
                lanes, json_pack("[io]", owner,
                                 activity_json(&all[(row_of_owner[owner] - 1) * bins->count],
                                               bins->count)));
    return lanes;
}

static void add_activity(const struct query *query, const struct time_bins *bins, const bool *shown,
                         json_t *answer)
{
    const struct store *store = query->store;
    thread_id end = thread_end(store);
    AUTO_FREE uint32_t *owners = xcalloc(end, sizeof *owners);
    AUTO_FREE bool *has_lane = xcalloc(process_end(store), sizeof *has_lane);
    for (thread_id id = 1; id < end; id++) {
        owners[id] = shown[id] ? id : 0;
        has_lane[thread_at(store, id)->process] |= shown[id];
    }
    json_put(answer, "threads", lanes_json(store, bins, owners, end));
    for (thread_id id = 1; id < end; id++)
        owners[id] = has_lane[thread_at(store, id)->process] ? thread_at(store, id)->process : 0;
    json_put(answer, "processes", lanes_json(store, bins, owners, process_end(store)));
    for (thread_id id = 1; id < end; id++)
        owners[id] = query_keeps_thread(query, id);
    json_put(answer, "all", lanes_json(store, bins, owners, 2));
}

static void add_wakeups(const struct query *query, const struct time_bins *bins, json_t *answer)
{
    json_t *list = json_put(answer, "wakeups", json_array());
    json_int_t count = 0;
    table_for_each (wakeup, wakeup, query->store)
        if (wakeup->time_ns >= bins->from_ns && wakeup->time_ns < bins->to_ns &&
            (query_keeps_thread(query, wakeup->waker) ||
             query_keeps_thread(query, wakeup->woken)) &&
            ++count <= MOST_ARROWS)
            json_array_append_new(list,
                                  json_pack("{si si sI}", "from", wakeup->waker, "to",
                                            wakeup->woken, "time", (json_int_t)wakeup->time_ns));
    json_put(answer, "wakeupCount", json_integer(count));
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    struct time_bins bins = plot_bins(request);
    AUTO_FREE bool *shown = xcalloc(thread_end(query->store), sizeof *shown);
    json_put(answer, "window",
             json_pack("[oo]", json_of_number((double)bins.from_ns),
                       json_of_number((double)bins.to_ns)));
    json_put(answer, "living", json_integer((json_int_t)choose_threads(request, bins, shown)));
    add_activity(query, &bins, shown, answer);
    add_wakeups(query, &bins, answer);
    json_put(answer, "counters", lane_counters_json(query, &bins));

    AUTO(vector_free) struct whole_waits waits = {0};
    whole_waits_find(query->store, NULL, &bins, (bins.to_ns - bins.from_ns) / NAMED_WAITS_ACROSS,
                     &waits);
    json_t *list = json_put(answer, "waits", json_array());
    vector_for_each (wait, &waits)
        if (shown[wait->thread])
            json_array_append_new(list, wait_json(query->store, wait));
    return lane_marks_add(query, &bins, shown, json_put(answer, "marks", json_array()));
}

const struct plot page_lanes = {"lanes", build};
