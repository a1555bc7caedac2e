/* What libprofiler and its recorder say to each other. The library keeps no descriptor: it connects
 * for each request, sends one packet, and reads one back. Layouts are alike in 32 and 64 bits. */
#pragma once

#include "arch/registers.h"

/* The recorder starts with these open. */
enum {
    PROFILER_LISTENER = 3,
    PROFILER_OUTPUT = 4,
};

enum profiler_verb {
    PROFILER_START = 1, /* the first request, which a struct profiler_session follows */
    PROFILER_ASK,
    PROFILER_FLUSH,
    PROFILER_SAMPLE, /* the thread stands still until the reply, so that its stack can be copied */
    PROFILER_STOP,
};

struct profiler_request {
    uint32_t verb, tid;
    uint32_t machine, periods;
    uint64_t registers[REGISTER_COUNT]; /* up to the program counter */
};

/* Also the reply to every request but a sample. */
struct profiler_session {
    _Alignas(8) int64_t start_time;
    uint32_t samples;
    uint32_t frequency; /* of the file's samples */
    bool sets_rate;     /* of the recording too */
    bool wall_time, filtered, is_narrow;
    bool forked; /* nobody asked for this profile, so it is not kept if it stays empty */
    char source[12];
    char name[1024]; /* as the program gave it */
    char path[4096];
    char trouble[1024]; /* in the reply to a stop: why a file is not whole */
};
