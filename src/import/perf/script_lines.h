/* The two kinds of line that `perf script` prints. Parsing cuts a line up in place. */
#pragma once

#include "base/memory.h"

/* COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [REST] */
struct script_header {
    char *command, *event; /* `event` is NULL when it is not printed */
    char *rest;            /* the frame of a sample without a stack, or an event's own fields */
    uint32_t pid, tid;
    uint64_t time_ns, period;
    bool has_pid, has_time, has_period;
};

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)] */
struct script_frame {
    uint64_t address;
    char *symbol, *module; /* NULL when unknown */
    bool is_inlined;
    bool is_unmapped; /* perf says that the address lies in no module */
};

/* Both leave the line as it is when they fail. */
bool script_header_parse(char *line, struct script_header *header);
bool script_frame_parse(char *line, struct script_frame *frame);
