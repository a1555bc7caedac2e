/* Stalls that stand far above the usual turn, and that the program itself made. */
#include "analysis/waits/stalls/stalls.h"
#include "base/clock.h"
#include "table/summary_part.h"

enum {
    MOST_LOOKED_AT = 1000,
    FEWEST_SAMPLES = 12,
};

/* Below this a hypervisor, or a page that had to be fetched, is as likely a cause. */
#define SHORTEST_MENTIONED (20.0 * MILLISECOND)

static bool stands_out(const struct stalls *stalls, const struct stall *stall)
{
    const struct event_loop *loop = stall->loop;
    double length_ns = (double)stall->turn.length_ns, own_ns = length_ns - stall->turn.kept_off_ns;
    /* A stage of a pipeline polls too, and works for as long as it has input. */
    bool stands_alone =
        loop->usual_ns > 0 && !stall->turn.may_be_many &&
        4 * thread_at(stalls->loops.idleness->store, loop->thread)->blocked_ns > loop->life_ns;
    bool is_saturated = stall->turn.may_be_many && 4 * length_ns > loop->life_ns;
    bool is_thin =
        stall->turn.may_be_many &&
        (stall->turn.end - stall->turn.first < FEWEST_SAMPLES || 2 * stall->blocked_ns > own_ns);
    /* Sessions that queue for each other's locks are the verdict's matter. */
    static const char *const locking[] = {"lock", NULL};
    if (stalls->loops.list.count > 1 && 2 * stall->blocked_ns > own_ns &&
        name_has_word(function_name(stalls->loops.idleness->store, stall->function), locking))
        return false;
    return stall->function && !is_thin && own_ns >= SHORTEST_MENTIONED &&
           loop_finds_long(loop, own_ns) && !is_saturated &&
           (stalls->loops.idleness->homes[loop->thread].serves || stands_alone);
}

static void add(const struct query *query, struct result *summary)
{
    AUTO(stalls_free) struct stalls stalls = {0};
    query_stalls(query, MOST_LOOKED_AT, &stalls);
    const struct stall *worst = NULL;
    size_t count = 0, alike = 0;
    vector_for_each (stall, &stalls.list) {
        if (!stands_out(&stalls, stall))
            continue;
        worst = worst ? worst : stall;
        count++;
        alike += stall->function == worst->function;
    }
    if (!worst)
        return;
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "Its event loop stalled ");
    if (count > 1)
        buffer_printf(&text, "%s%zu times, for up to ", count == MOST_LOOKED_AT ? "at least " : "",
                      count);
    else
        buffer_printf(&text, "for %s", worst->turn.is_cut ? "at least " : "");
    buffer_printf(&text, "%s, %s%sin %s", number_time((double)worst->turn.length_ns).text,
                  alike < count ? "the longest " : "",
                  2 * worst->blocked_ns > (double)worst->turn.length_ns ? "blocked " : "",
                  function_name(query->store, worst->function));
    if (10 * worst->turn.kept_off_ns > (double)worst->turn.length_ns)
        buffer_printf(&text, " and %s of it waiting for a core",
                      number_time(worst->turn.kept_off_ns).text);
    if (worst->turn.may_be_many)
        buffer_printf(&text, ", unless it made many turns without a pause");
    if (worst->loop->usual_ns > 0)
        buffer_printf(&text, "; a usual turn takes %s", usual_turn_text(worst->loop).text);
    result_lead(summary, "%s (--view stalls).", buffer_text(&text));
}

const struct summary_part summary_stalls = {.order = 5, .add = add};
