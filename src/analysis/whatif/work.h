/* What each segment has left to do after an edit. */
#pragma once

#include "analysis/whatif/edit.h"
#include "analysis/whatif/replay.h"

/* The parts of the edited code's time that go. */
struct cut_depth {
    double running, waiting;
};

static inline bool is_edited(const struct edit *edit, const struct stack_time *time)
{
    return time->is_selected && edit->stacks[time->stack];
}

/* `work` is by segment. */
void fill_work(const struct edit *edit, struct cut_depth depth, enum assumptions assumptions,
               struct segment_work *work);
