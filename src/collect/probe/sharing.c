#include "collect/probe/sharing.h"

enum {
    RECENT_TURNS = 40,
    /* One would also be seen where a thread takes over from another for good. */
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
        if (watched->latest.thread != thread) {
            watched->handovers += line->written || watched->latest.written;
            watched->other = watched->latest;
        }
        watched->latest = (struct line_user){thread, turn, line->read, line->written};
        if (watched->handovers >= ENOUGH_HANDOVERS && turn - watched->other.turn <= RECENT_TURNS &&
            (line->written || watched->other.written))
            line->rival = &watched->other;
    }
}
