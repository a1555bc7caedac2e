/* A Go thread has two stacks: its goroutine's, and the system stack, on which the scheduler and C
 * code run. The unwinder stops where the runtime changed from one to the other (unwind/go.h). This
 * frame provider goes on from where the runtime noted that it left the other stack. */
#pragma once

#include "process/frames.h"

struct frame_provider go_frame_provider(struct modules *modules);
