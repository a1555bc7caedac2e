/* dwell's stand-in for the CPU profiler of gperftools. Link with -lprofiler.
 *
 * Each function may be called from any thread, and from a signal handler. */
#ifndef DWELL_GPERFTOOLS_PROFILER_H
#define DWELL_GPERFTOOLS_PROFILER_H

#include <time.h>

#ifndef PERFTOOLS_DLL_DECL
#define PERFTOOLS_DLL_DECL __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct ProfilerOptions {
    /* Unless NULL, runs in a signal handler on the sampled thread. Nonzero keeps the sample. */
    int (*filter_in_thread)(void *argument);
    void *filter_in_thread_arg;
};

struct ProfilerState {
    int enabled; /* the rest is zero when this is */
    time_t start_time;
    char profile_name[1024];
    int samples_gathered;
};

/* Profiles every thread into `path`, and into a dwell recording at `path`.dwell. Returns 0 when a
 * profile is running already, the file cannot be written, or the process may not be sampled. */
PERFTOOLS_DLL_DECL int ProfilerStart(const char *path);
PERFTOOLS_DLL_DECL int ProfilerStartWithOptions(const char *path,
                                                const struct ProfilerOptions *options);
/* Both files are whole when it returns. It also runs at exit. */
PERFTOOLS_DLL_DECL void ProfilerStop(void);
/* Writes the samples so far to `path`. */
PERFTOOLS_DLL_DECL void ProfilerFlush(void);

PERFTOOLS_DLL_DECL int ProfilingIsEnabledForAllThreads(void);
PERFTOOLS_DLL_DECL void ProfilerGetCurrentState(struct ProfilerState *state);

/* Stores at most `max_depth` addresses, innermost first, after passing over `skip_count`, and
 * returns how many. They start where a handler's `ucontext` was interrupted, or without one in the
 * caller. */
PERFTOOLS_DLL_DECL int ProfilerGetStackTrace(void **result, int max_depth, int skip_count,
                                             const void *ucontext);

/* These do nothing: all threads are sampled from start to stop. */
PERFTOOLS_DLL_DECL void ProfilerEnable(void);
PERFTOOLS_DLL_DECL void ProfilerDisable(void);
PERFTOOLS_DLL_DECL void ProfilerRegisterThread(void);

#ifdef __cplusplus
}
#endif

#endif
