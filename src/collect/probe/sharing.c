#include "collect/probe/sharing.h"

enum {
    RECENT_TURNS = 40,
    /* A single handover is also seen where one thread takes over from another for good. */
    ENOUGH_HANDOVERS = 2,
};

void sharing_check(struct sharing *sharing, struct trace *trace, thread_id thread)
{
    uint32_t turn = ++sharing->turn;
    vector_for_each (line, &trace->lines) {
        struct watched_line *watched = &sharing->lines[hash_mix(0, line->address) % WATCHED_LINES];
        bool is_recent = watched->address && turn - watched->latest.turn <= RECENT_TURNS;
        if (watched->address != line->address || !is_recent) {
            if (is_recent && watched->handovers)
                continue;
            *watched = (struct watched_line){.address = line->address, .latest.thread = thread};
        }
        bool changes_hands = watched->latest.thread != thread;
        if (changes_hands) {
            watched->handovers += line->written || watched->latest.written;
            watched->other = watched->latest;
        }
        watched->latest = (struct line_user){thread, turn, line->read, line->written};
        /* A thread that comes to it for the first time may be tidying up after the others. */
        bool has_returned = watched->users >> thread % 64 & 1;
        watched->users |= UINT64_C(1) << thread % 64;
        watched->is_contended = changes_hands ? has_returned : watched->is_contended;
        if (watched->is_contended && watched->handovers >= ENOUGH_HANDOVERS &&
            turn - watched->other.turn <= RECENT_TURNS && (line->written || watched->other.written))
            line->rival = &watched->other;
    }
}
