/* Makes rows of contended locks, their waiters and their holders, from what the agent reports. */
#pragma once

#include "collect/agent/client.h"

extern const struct agent_client agent_client_locks;
