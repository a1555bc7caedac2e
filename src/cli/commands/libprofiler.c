/* The recorder that libprofiler starts. It is no command for people, so help leaves it out. */
#include "cli/command.h"
#include "cli/recording.h"
#include "collect/gperftools/collector.h"
#include "collect/gperftools/service.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *record_for(struct profiler_service *service, const char *recording)
{
    const struct profiler_session *session = &service->session;
    if (strcmp(session->source, "auto") != 0 && strcmp(session->source, "perf") != 0 &&
        strcmp(session->source, "ptrace") != 0)
        return error_new("CPUPROFILE_SOURCE cannot be '%s'; it is one of auto, perf, ptrace",
                         session->source);
    /* libprofiler has started this process in a session of its own, and lets only it trace. */
    struct recording_options options = {
        .recorder = {.output = recording,
                     .pid = service->pid,
                     .alone = true,
                     .frequency = session->sets_rate ? session->frequency : 0,
                     .source = session->source,
                     .in_this_process = true},
        .extra = {&collector_gperftools, &service},
    };
    struct record_outcome outcome = {0};
    struct error *error = recording_run(&options, &outcome);
    free(outcome.path);
    return error;
}

static int run(void *settings, char **operands __attribute__((unused)))
{
    struct profiler_service *service = settings;
    AUTO_ERROR struct error *error = profiler_service_open(service);
    if (error)
        return error_report(TAKE(error), STATUS_BAD_INPUT);

    const char *path = service->session.path;
    struct stat file;
    bool is_regular = fstat(PROFILER_OUTPUT, &file) == 0 && S_ISREG(file.st_mode);
    AUTO_FREE char *recording = is_regular ? xformat("%s.dwell", path) : xstrdup("/dev/null");
    error = record_for(service, recording);
    if (error && service->has_started)
        snprintf(service->trouble, sizeof service->trouble, "%s", error->message);
    else if (error)
        fprintf(stderr, "dwell: libprofiler: no profile is taken: %s\n", error->message);
    if (is_regular && service->session.forked && !service->samples) {
        unlink(path);
        unlink(recording);
    }
    profiler_service_close(service);
    return error ? STATUS_BAD_INPUT : 0;
}

const struct command command_libprofiler = {
    .name = "libprofiler",
    .usage = "",
    .description = "Records for libprofiler.so.0, which starts it.",
    .settings_size = sizeof(struct profiler_service),
    .run = run,
};
