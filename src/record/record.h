/* Records one program, or a running one for a while. */
#pragma once

#include "base/error.h"
#include "job/front.h"
#include "record/sinks/trigger.h"
#include "store/store.h"

struct sink;

/* Makes a sink (sinks/sink.h) in the recorder's process, which later closes it. */
struct sink_opener {
    struct error *(*open)(void *context, const char *path, struct sink **sink);
    void *context;
};

struct record_options {
    const char *output; /* NULL: profile.dwell */
    char *const *command;
    long pid;
    const char *cgroup;
    bool all;
    bool alone; /* child processes are not followed */
    double duration_s, keep_last_s;
    struct sink_opener sink;        /* zero: a file, which is a ring where keep_last_s is set */
    struct trigger_options trigger; /* of that ring */

    long frequency;     /* 0: 1000 Hz */
    const char *source; /* NULL: auto */
    long repeat;
    const char *label;
    bool paused, no_waits;
    bool no_arguments; /* the run's command is kept as the program alone */

    const struct collector_use *collectors; /* up to one without hooks; may be NULL */
    /* The caller is a process of its own already, so the work needs no other: see job/front.h. */
    bool in_this_process;

    /* For commands that run many programs: where the program's output goes. NULL leaves it. */
    const char *stdout_path, *stderr_path;
    bool more_follow;

    struct display *display; /* see job/display.h; may be NULL */
    const char *report;      /* a path that the caller will write afterwards, or NULL */
};

struct record_outcome {
    int status;  /* the program's, as a shell gives it; 126 or 127 when it could not start */
    char *path;  /* the file that was written, which the caller frees */
    bool ranked; /* one of several ranks of a job */
    uint32_t rank;
    bool interrupted;
};

/* The names of the sources, up to a NULL. */
const char *record_source_name(size_t index);

/* Whether the options go together. record() asks this too. */
MUST_USE struct error *record_check(const struct record_options *options);

struct job_rank;
/* The file that a run is to write. The caller frees the text. */
char *record_path(const struct record_options *options, const struct job_rank *rank);

struct front_options record_front_options(const struct record_options *options);

/* The work is done in a process of its own: see job/front.h. An error means that dwell failed;
 * `status` is then 125, 126 or 127. */
MUST_USE struct error *record(const struct record_options *options, struct record_outcome *outcome);
