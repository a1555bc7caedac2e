#include "analysis/whatif/replay.h"

#include "analysis/whatif/cores.h"
#include "base/clock.h"

enum {
    PIECES_IN_A_GRAIN = 12,
    MOST_PIECES = 30000,
};

/* A thread of the job. Players are counted from 1. */
struct player {
    thread_id thread;
    uint32_t segment, precedence;
    enum {
        STEP_AWAIT,
        STEP_SLEEP,
        STEP_RUN,
        STEP_LOCK,
        STEP_SLEEP_LOCKED,
        STEP_RUN_LOCKED,
        STEP_UNLOCK,
    } step;
    bool is_blocked; /* by its precedence */
    bool holds_lock;
    unsigned pieces, pieces_left; /* of its segment */
    uint32_t next_in_line, children_ended;
    double ahead_ns; /* by how much it woke before its waker woke it, as the two were timed apart */
};

struct replayed_lock {
    unsigned room;        /* for more holders */
    uint32_t first, last; /* in line */
};

struct replay_state {
    struct schedule *schedule;
    const struct segment_work *work;
    uint8_t assumed;
    uint32_t first_segment, last_segment;
    struct player *players;
    double *began;     /* by segment from the job's first; negative until it has */
    uint32_t *awaited; /* by the same: the first player in line for it */
    struct replayed_lock locks[MOST_GRAPH_LOCKS + 1];
    double now;
    struct due_heap sleeping;
    struct cores cores;
    bool has_ended, has_removed;
};

static void wake(struct replay_state *state, uint32_t player)
{
    if (state->players[player].is_blocked)
        due_push(&state->sleeping, state->now, player);
    state->players[player].is_blocked = false;
}

/* The player of the thread's creator, or 0. */
static uint32_t parent_of(const struct replay_state *state, const struct schedule_job *job,
                          thread_id child)
{
    thread_id parent = state->schedule->graph->threads[child].birth.waker;
    size_t index = PARTITION_POINT(i, job->threads.count, job->threads.items[i] < parent);
    return index < job->threads.count && job->threads.items[index] == parent ? (uint32_t)index + 1
                                                                             : 0;
}

static void tell_parent(struct replay_state *state, const struct schedule_job *job, thread_id child)
{
    const struct store *store = state->schedule->store;
    uint32_t id = parent_of(state, job, child);
    if (!id || !thread_is_main(store, thread_at(store, child)))
        return;
    struct player *player = &state->players[id];
    player->children_ended++;
    if (player->is_blocked && !state->schedule->precedences.items[player->precedence].first)
        wake(state, id);
}

/* Whether the player may begin its segment now. If not, it will be woken. */
static bool await_precedences(struct replay_state *state, uint32_t id)
{
    struct player *player = &state->players[id];
    for (; player->precedence < state->schedule->precedences.count; player->precedence++) {
        const struct precedence *rule = &state->schedule->precedences.items[player->precedence];
        if (rule->then != player->segment)
            break;
        if (!(rule->holds & state->assumed))
            continue;
        if (!rule->first) {
            if ((player->is_blocked = player->children_ended < rule->children))
                return false;
            continue;
        }
        if (rule->first < state->first_segment || rule->first > state->last_segment)
            continue;
        uint32_t first = rule->first - state->first_segment;
        if ((player->is_blocked = state->began[first] < 0)) {
            player->next_in_line = state->awaited[first];
            state->awaited[first] = id;
            return false;
        }
        if (state->began[first] + rule->lag_ns > state->now) {
            due_push(&state->sleeping, state->began[first] + rule->lag_ns, id);
            return false;
        }
        if (state->began[first] == state->now)
            player->ahead_ns = fmax(player->ahead_ns, -rule->lag_ns);
    }
    uint32_t own = player->segment - state->first_segment;
    state->began[own] = state->now;
    for (uint32_t other = state->awaited[own]; other; other = state->players[other].next_in_line)
        wake(state, other);
    return true;
}

/* Whether the phase takes any time. */
static bool start_phase(struct replay_state *state, uint32_t id, enum phase phase)
{
    struct player *player = &state->players[id];
    double length_ns = state->work[player->segment].ns[phase] / player->pieces - player->ahead_ns;
    player->ahead_ns = fmax(-length_ns, 0);
    if (length_ns <= 0)
        return false;
    const struct segment *segment = &state->schedule->segments.items[player->segment];
    if (phase == PHASE_RUN || phase == PHASE_RUN_LOCKED)
        cores_run(&state->cores, state->now, id, length_ns,
                  segment->partner && !segment->takes_turns ? WORK_FITFUL
                  : segment->is_pooled                      ? WORK_POOLED
                                                            : WORK_STEADY);
    else
        due_push(&state->sleeping, state->now + length_ns, id);
    return true;
}

static bool take_lock(struct replay_state *state, struct replayed_lock *lock, uint32_t id)
{
    if (lock->room) {
        lock->room--;
        return true;
    }
    state->players[id].next_in_line = 0;
    *(lock->first ? &state->players[lock->last].next_in_line : &lock->first) = id;
    lock->last = id;
    return false;
}

static void release_lock(struct replay_state *state, struct replayed_lock *lock)
{
    lock->room += !lock->first;
    if (lock->first) {
        due_push(&state->sleeping, state->now, lock->first);
        lock->first = state->players[lock->first].next_in_line;
    }
}

/* A critical section that was cut into segments is not interrupted between them. */
static bool section_goes_on(const struct replay_state *state, const struct player *player)
{
    const struct segment *segment = &state->schedule->segments.items[player->segment];
    const struct segment *next = segment + 1;
    const double *ns = state->work[player->segment + 1].ns;
    return next->lock == segment->lock && next->lock_ns == 0 &&
           next->held_running_ns + next->held_outside_ns >= next->running_ns + next->outside_ns &&
           ns[PHASE_SLEEP_LOCKED] + ns[PHASE_RUN_LOCKED] > 0 &&
           next->first_precedence == next[1].first_precedence;
}

/* A segment that goes in and out of a lock is played in pieces, as far as there is time for that.
 * In one piece it would keep the others out for too long, and then leave the lock idle. Pieces of
 * unlike sizes would do the same. */
static unsigned count_pieces(const struct replay_state *state, uint32_t at)
{
    const struct segment *segment = &state->schedule->segments.items[at];
    if (!segment->lock || !segment->is_interleaved)
        return 1;
    uint64_t in_a_grain = LESSER(MOST_PIECES / state->schedule->segments.count, PIECES_IN_A_GRAIN);
    double grains = (segment->running_ns + segment->outside_ns) / (double)state->schedule->grain_ns;
    return (unsigned)GREATER(lround((double)in_a_grain * fmin(grains, 1)), 1);
}

/* Takes a player on until it has to wait, or ends. */
static void advance(struct replay_state *state, size_t job, uint32_t id)
{
    struct player *player = &state->players[id];
    for (bool goes_on = true; goes_on;) {
        const double *ns = state->work[player->segment].ns;
        struct replayed_lock *lock =
            &state->locks[state->schedule->segments.items[player->segment].lock];
        bool locks = ns[PHASE_SLEEP_LOCKED] + ns[PHASE_RUN_LOCKED] > 0;
        switch (player->step++) {
        case STEP_AWAIT:
            if (!await_precedences(state, id)) {
                player->step = STEP_AWAIT;
                return;
            }
            if (player->segment == state->schedule->strands[player->thread].first)
                cores_fork(&state->cores,
                           parent_of(state, &state->schedule->jobs[job], player->thread), id);
            if (player->segment == state->schedule->strands[player->thread].last) {
                state->has_ended |= player->thread == state->schedule->graph->jobs.items[job].last;
                tell_parent(state, &state->schedule->jobs[job], player->thread);
                return;
            }
            player->pieces_left = player->pieces = count_pieces(state, player->segment);
            break;
        case STEP_SLEEP:
            goes_on = !start_phase(state, id, PHASE_SLEEP);
            break;
        case STEP_RUN:
            goes_on = !start_phase(state, id, PHASE_RUN);
            break;
        case STEP_LOCK:
            goes_on = !locks || player->holds_lock || take_lock(state, lock, id);
            player->holds_lock = locks;
            break;
        case STEP_SLEEP_LOCKED:
            goes_on = !start_phase(state, id, PHASE_SLEEP_LOCKED);
            break;
        case STEP_RUN_LOCKED:
            goes_on = !start_phase(state, id, PHASE_RUN_LOCKED);
            break;
        case STEP_UNLOCK:
            player->pieces_left--;
            if (locks && (player->pieces_left || !section_goes_on(state, player))) {
                release_lock(state, lock);
                player->holds_lock = false;
            }
            player->segment += !player->pieces_left;
            player->step = player->pieces_left ? STEP_SLEEP : STEP_AWAIT;
            break;
        }
    }
}

/* All threads wait for each other. Frees the one that went on first in the recording. */
static bool break_cycle(struct replay_state *state, size_t count)
{
    const struct segment *segments = state->schedule->segments.items;
    uint32_t chosen = 0;
    for (uint32_t id = 1; id <= count; id++)
        if (state->players[id].is_blocked &&
            (!chosen || segments[state->players[id].segment].start_ns <
                            segments[state->players[chosen].segment].start_ns))
            chosen = id;
    if (!chosen)
        return false;
    struct precedence *rule =
        &state->schedule->precedences.items[state->players[chosen].precedence];
    rule->holds &= (uint8_t)~state->assumed;
    if (rule->first) {
        uint32_t *link = &state->awaited[rule->first - state->first_segment];
        while (*link != chosen)
            link = &state->players[*link].next_in_line;
        *link = state->players[chosen].next_in_line;
    }
    wake(state, chosen);
    return state->has_removed = true;
}

static void play(struct replay_state *state, size_t job)
{
    while (!state->has_ended) {
        double woken = state->sleeping.count ? state->sleeping.items->at : INFINITY;
        double run = cores_next(&state->cores);
        if (isinf(woken) && isinf(run)) {
            if (!break_cycle(state, state->schedule->jobs[job].threads.count))
                return;
            continue;
        }
        state->now = fmax(fmin(woken, run), state->now);
        uint32_t id = woken <= run ? due_pop(&state->sleeping) : cores_step(&state->cores);
        if (id)
            advance(state, job, id);
    }
}

double replay_job(struct schedule *schedule, size_t job, const struct segment_work *work,
                  enum assumptions assumptions)
{
    const struct graph_job *recorded = &schedule->graph->jobs.items[job];
    const struct schedule_job *replayed = &schedule->jobs[job];
    struct replay_state state = {
        .schedule = schedule,
        .work = work,
        .assumed = (uint8_t)(1 << assumptions),
        .first_segment = schedule->strands[replayed->threads.items[0]].first,
        .last_segment = schedule->strands[*vector_last(&replayed->threads)].last,
    };
    size_t segments = state.last_segment - state.first_segment + 1;
    AUTO_FREE struct player *players = xcalloc(replayed->threads.count + 1, sizeof *players);
    AUTO_FREE double *began = xcalloc(segments, sizeof *began);
    AUTO_FREE uint32_t *awaited = xcalloc(segments, sizeof *awaited);
    cores_open(&state.cores, (size_t)replayed->cores, replayed->threads.count,
               assumptions == ASSUME_LOOSE ? 0 : (double)MILLISECOND);
    state.players = players;
    state.began = began;
    state.awaited = awaited;
    for (size_t i = 0; i < LENGTH(state.locks); i++)
        state.locks[i].room = GREATER(schedule->graph->lock_room[i], 1);
    for (size_t i = 0; i < segments; i++)
        began[i] = -1;
    for (uint32_t id = 1; id <= replayed->threads.count; id++) {
        thread_id thread = replayed->threads.items[id - 1];
        const struct graph_thread *life = &schedule->graph->threads[thread];
        uint32_t first = schedule->strands[thread].first;
        players[id] = (struct player){
            thread, first, schedule->segments.items[first].first_precedence, .step = STEP_AWAIT};
        due_push(&state.sleeping,
                 life->birth.waker ? 0 : (double)life->start_ns - (double)recorded->start_ns, id);
    }
    play(&state, job);
    vector_free(&state.sleeping);
    cores_close(&state.cores);
    /* Threads stood still until the cycle was found. */
    if (state.has_removed)
        return replay_job(schedule, job, work, assumptions);
    return state.now +
           fmax((double)recorded->end_ns - (double)schedule->graph->threads[recorded->last].end_ns,
                0);
}
