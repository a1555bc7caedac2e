/* Takes what a program says through dwell.h or ITT: when to start and stop, and the begins and
 * ends that are paired into rows of frames and tasks. */
#pragma once

#include "collect/agent/client.h"

extern const struct agent_client agent_client_marks;
