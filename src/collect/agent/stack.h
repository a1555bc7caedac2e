/* Unwinds the stack of a record that ends in one. */
#pragma once

#include "collect/agent/reader.h"
#include "collect/interface/host.h"

/* Leaves out the agent's own frames. */
stack_id agent_stack_unwind(const struct collector_host *host, const struct agent_message *message);
