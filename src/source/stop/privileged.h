/* The kernel gives a traced process none of the rights of a setuid or setgid file, or of one with
 * capabilities, unless its tracer has CAP_SYS_PTRACE. So such a file must be executed untraced. */
#pragma once

#include "source/stop/stopped_registers.h"

/* At PTRACE_EVENT_EXEC, before the new program's first instruction. If it has been denied rights,
 * has it execute its file once more and returns true. The caller then detaches it. */
bool privileged_execute_again(uint32_t tid);

/* That needs the program's memory, which is hidden when its file may be executed but not read.
 * Whether $PATH has such a file: its exec then has to be seen coming. */
bool privileged_files_are_hidden(void);
/* Whether a thread that is entering a call is about to execute one. */
bool privileged_is_executing(uint32_t tid, enum machine machine, const struct call *call);
