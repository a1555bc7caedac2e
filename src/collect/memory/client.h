/* The agent's client for --heap: it follows each sampled block from its allocation to its end. */
#pragma once

#include "collect/agent/client.h"
#include "collect/memory/blocks.h"

struct heap_options {
    uint64_t interval;        /* mean bytes between samples; 0 lets the agent choose */
    struct live_heaps *heaps; /* is left empty when the client closes */
};

/* The options must outlive the recording. */
struct agent_client agent_client_heap(const struct heap_options *options);
