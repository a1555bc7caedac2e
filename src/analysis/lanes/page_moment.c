/* What the one selected thread did in the middle of the selected time. */
#include "analysis/lanes/lane_waits.h"

enum {
    MOST_FRAMES = 7
};

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    struct time_bins bins = plot_bins(request);
    uint64_t moment = bins.from_ns + (bins.to_ns - bins.from_ns) / 2, reach = moment - bins.from_ns;
    AUTO(vector_free) struct whole_waits waits = {0};
    whole_waits_find(query->store, query, &(struct time_bins){moment, moment + 1, 1}, 0, &waits);
    const struct sample *best = waits.items;
    if (best)
        json_put(answer, "wait", wait_json(query->store, best));
    table_for_each (sample, sample, query->store) {
        uint64_t distance =
            sample->time_ns > moment ? sample->time_ns - moment : moment - sample->time_ns;
        if (distance <= reach && !waits.count && query_keeps_thread(query, sample->thread) &&
            !measure_at(query->store, sample->measure)->wait) {
            best = sample;
            reach = distance;
        }
    }
    AUTO(vector_free) struct frames frames = {0};
    query_stack_frames(query, best ? best->stack : 0, &frames);
    json_t *stack = json_put(answer, "stack", json_array());
    for (size_t i = 0; i < LESSER(frames.count, MOST_FRAMES); i++)
        json_array_append_new(stack, json_integer(frames.items[frames.count - 1 - i].function));
    json_put(answer, "depth", json_integer((json_int_t)frames.count));
    return NULL;
}

const struct plot page_moment = {"moment", build};
