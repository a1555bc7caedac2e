/* One execution of a program, or one attachment to what already runs. A recording may hold many. */
#pragma once

#include "store/schema.h"

struct run {
    text_id command, directory, host;
    text_id source;  /* "perf", "ptrace", or the name of an imported format */
    text_id machine; /* as uname gives it */
    text_id label;   /* the variant, in a sweep or a comparison */
    uint64_t started_unix_ns;
    uint64_t wall_ns; /* 0: not measured */
    uint64_t cpu_ns;  /* as the kernel counted it, whatever was sampled; 0: not measured */
    uint64_t user_ns, system_ns; /* both 0: not measured */
    uint64_t unsampled_ns;       /* CPU time that no sample covers */
    uint64_t paused_ns;          /* the part of wall_ns in which nothing was recorded */
    uint64_t lost_samples;
    uint64_t peak_memory_bytes;
    uint32_t frequency;   /* asked for, in Hz */
    uint32_t cores;       /* that the program was allowed to use */
    uint32_t stopped_ppm; /* the time in dwell's own stops, for each million of sampled CPU time */
    uint32_t rank;
    uint32_t exit_status; /* as a shell gives it */
    bool has_rank, has_exit_status;
    bool has_times;         /* samples carry the time at which they were taken */
    bool has_kernel_frames; /* otherwise the kernel's time is under the marker [kernel] */
    bool has_waits;
    bool lacks_lives;     /* nothing says when its threads and processes began and ended */
    bool times_distorted; /* it ran under a simulator, so its times are not the program's own */
    bool finished;        /* the recorder ended in good order */
};

TABLE(run, TABLE_ENTITY, FIELD_TEXT(command), FIELD_TEXT(directory), FIELD_TEXT(host),
      FIELD_TEXT(source), FIELD_TEXT(machine), FIELD_TEXT(label), FIELD_NUMBER(started_unix_ns),
      FIELD_NUMBER(wall_ns), FIELD_NUMBER(cpu_ns), FIELD_NUMBER(user_ns), FIELD_NUMBER(system_ns),
      FIELD_NUMBER(unsampled_ns), FIELD_NUMBER(paused_ns), FIELD_NUMBER(lost_samples),
      FIELD_NUMBER(peak_memory_bytes), FIELD_NUMBER(frequency), FIELD_NUMBER(cores),
      FIELD_NUMBER(rank), FIELD_NUMBER(exit_status), FIELD_NUMBER(has_rank),
      FIELD_NUMBER(has_exit_status), FIELD_NUMBER(has_times), FIELD_NUMBER(has_kernel_frames),
      FIELD_NUMBER(has_waits), FIELD_NUMBER(lacks_lives), FIELD_NUMBER(times_distorted),
      FIELD_NUMBER(finished), FIELD_NUMBER(stopped_ppm));
