/* Offers the agent, a library that runs inside the program, to a launched program, and hands each
 * record that it writes to the client that registered its type. Unless a client forces the agent
 * in, dwell.h or an ITT stub loads it, where the program has one. */
#pragma once

#include "collect/interface/collector.h"

struct agent_client;

struct agent_options {
    const struct agent_client *const *clients; /* up to a NULL */
};

extern const struct collector collector_agent;
