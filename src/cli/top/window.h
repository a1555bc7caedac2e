/* The last seconds as `dwell top` has them: a recording, and the profile that was read from it. */
#pragma once

#include "base/buffer.h"
#include "store/profile/profile.h"

struct top_window {
    struct buffer recording;
    struct profile profile; /* its store is NULL until the first has come */
};

/* Takes the recording over, in place of the one before. */
MUST_USE struct error *top_window_load(struct top_window *window, struct buffer *recording);
MUST_USE struct error *top_window_save(const struct top_window *window, const char *path);
void top_window_free(struct top_window *window);
