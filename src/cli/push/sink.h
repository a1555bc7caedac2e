/* The sink of --push: a flight recorder that also sends each period of the run to a server. It is
 * here because it joins the recording side to an exporter. */
#pragma once

#include "export/pyroscope/sender.h"
#include "record/sinks/sink.h"

struct push_sink_options {
    struct sender *sender; /* the sink closes it */
    uint64_t period_ns, keep_last_ns;
    struct trigger_options trigger;
};

/* `context` is a struct push_sink_options. */
MUST_USE struct error *push_sink_open(void *context, const char *path, struct sink **sink);
