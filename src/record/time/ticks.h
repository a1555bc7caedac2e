/* An ordinary user gets no sample for a tick that falls in the kernel. While a thread stays on its
 * core the ticks come at exact intervals, so the missing ones can be counted. They are charged to
 * [kernel], under the callers that the samples before and after them share. */
#pragma once

#include "record/stacks.h"
#include "record/time/books.h"

struct ticks {
    uint64_t anchor; /* the last tick, or when it got its core */
    bool is_anchored, anchor_is_tick;
    bool is_covered; /* it is sampled by stops, which see the kernel's time too */
    uint64_t missing_since;
    uint32_t missing;
    stack_id last_stack;
    uint64_t charged_ns; /* all CPU time that has a row */
};

/* What ticks_sample() needs to tell that two locations lie in one function. */
struct ticks_context {
    struct books *books;
    struct modules *modules;
    struct stacks *stacks;
};

void ticks_switch(struct ticks *ticks, const struct books *books, uint64_t time, bool out);
/* Charges a sample of the clock, and the ticks that are missing before it. */
void ticks_sample(struct ticks *ticks, const struct ticks_context *context, struct sample sample,
                  bool stopped);
/* Ticks may have been left out for another reason, such as a loss or a pause. */
void ticks_forget(struct ticks *ticks);
/* Charges the missing ticks that no sample will follow. */
void ticks_close(struct ticks *ticks, struct books *books, thread_id thread);
