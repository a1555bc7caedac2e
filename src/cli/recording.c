#include "cli/recording.h"

#include "base/clock.h"
#include "cli/command.h"
#include "cli/incidents.h"
#include "collect/agent/collector.h"
#include "collect/jitdump/collector.h"
#include "collect/locks/client.h"
#include "collect/marks/client.h"
#include "collect/memory/client.h"
#include "collect/python/collector.h"
#include "collect/resident/collector.h"
#include "record/endpoints/collector.h"
#include "record/processes/collectors.h"

#define AT(member) .offset = offsetof(struct recording_options, member)
#define A_YEAR 31536000
#define USUAL_MAX_SNAPSHOTS 10

const struct option_group target_option_group = {
    "What to record",
    (const struct option_spec[]){
        {"output", 'o', OPTION_PATH, AT(recorder.output), "FILE",
         "Write this file instead of profile.dwell. One that is there becomes FILE.old"},
        {"pid", 'p', OPTION_NUMBER, AT(recorder.pid), "PID",
         "Record a running process and its children, until it ends or Ctrl-C", 1, INT32_MAX},
        {"cgroup", 0, OPTION_PATH, AT(recorder.cgroup), "PATH",
         "Record all that runs in a cgroup, such as a container"},
        {"all", 0, OPTION_FLAG, AT(recorder.all), NULL, "Record the whole machine"},
        {"duration", 0, OPTION_REAL, AT(recorder.duration_s), "SECONDS",
         "Stop recording after this time. The program runs on", 0.001, A_YEAR},
        {"repeat", 0, OPTION_NUMBER, AT(recorder.repeat), "N",
         "Run the program N times, so that dwell diff knows the spread between runs", 1, 100000},
        {"label", 0, OPTION_TEXT, AT(recorder.label), "TEXT", "Name this recording in comparisons"},
        {"paused", 0, OPTION_FLAG, AT(recorder.paused), NULL,
         "Record nothing until 'dwell control start', SIGUSR1 or dwell_start()"},
        {"keep-last", 0, OPTION_REAL, AT(recorder.keep_last_s), "SECONDS",
         "Keep only the last seconds, in bounded memory and disk", 0.01, A_YEAR},
        {"snapshot-over", 0, OPTION_REAL, AT(snapshot_over_s), "SECONDS",
         "With --keep-last, save a snapshot after a stall or a marked frame this long", 0.001,
         3600},
        {"max-snapshots", 0, OPTION_NUMBER, AT(max_snapshots), "N",
         "Let --snapshot-over save this many, instead of 10", 1, 100000},
        {0},
    },
};

const struct option_group sampling_option_group = {
    "What to measure",
    (const struct option_spec[]){
        {"frequency", 'F', OPTION_NUMBER, AT(recorder.frequency), "HZ",
         "Take about this many samples in each second of CPU time, instead of 1000", 1, 50000},
        {"source", 0, OPTION_TEXT, AT(recorder.source), "SOURCE",
         "How to sample; auto uses ptrace where perf events are refused",
         .choice = record_source_name},
        {"events", 'e', OPTION_TEXT, AT(counters.events), "EVENTS",
         "Sample on these events too, separated by commas; see 'dwell events'"},
        {"locks", 0, OPTION_FLAG, AT(locks), NULL,
         "Load dwell's agent into the program, to find who holds each contended lock"},
        {"heap", 0, OPTION_FLAG, AT(heap), NULL,
         "Sample allocations too, to find who allocates and who holds memory"},
        {"heap-interval", 0, OPTION_NUMBER, AT(heap_interval), "BYTES",
         "As --heap, with about one sample in so many bytes; 1 records every call", 1, 1 << 30},
        {"no-waits", 0, OPTION_FLAG, AT(recorder.no_waits), NULL, "Measure CPU time only"},
        {"no-counters", 0, OPTION_FLAG, AT(counters.no_automatic), NULL,
         "Do not add hardware counters where the machine has them"},
        {"no-probe", 0, OPTION_FLAG, AT(probe.disabled), NULL,
         "Do not emulate the hot code to find out why it is slow"},
        {"no-source", 0, OPTION_FLAG, AT(code.no_source), NULL,
         "Leave source text and the arguments of programs out of the recording"},
        {0},
    },
};

struct trigger_options recording_trigger(const struct recording_options *options)
{
    return (struct trigger_options){(uint64_t)(options->snapshot_over_s * SECOND),
                                    options->max_snapshots ? (unsigned)options->max_snapshots
                                                           : USUAL_MAX_SNAPSHOTS,
                                    incidents_find, options->copy};
}

struct error *recording_run(const struct recording_options *options, struct record_outcome *outcome)
{
    if (options->max_snapshots && !options->snapshot_over_s) {
        *outcome = (struct record_outcome){.status = STATUS_DWELL_FAILED};
        return error_new("--max-snapshots needs --snapshot-over SECONDS");
    }
    bool samples_heap = options->heap || options->heap_interval;
    struct live_heaps heaps = {0};
    const struct heap_options heap = {(uint64_t)options->heap_interval, &heaps};
    const struct agent_client heap_client = agent_client_heap(&heap);
    const struct agent_client *clients[4] = {&agent_client_marks}, **client = &clients[1];
    if (options->locks)
        *client++ = &agent_client_locks;
    if (samples_heap)
        *client = &heap_client;
    const struct resident_options resident = {
        samples_heap ? &heaps : NULL,
        options->recorder.command ? options->recorder.command[0] : NULL};
    const struct collector_use collectors[] = {
        {&collector_arguments, NULL},
        {&collector_ranks, NULL},
        {&collector_socket_roles, NULL},
        {&collector_endpoints, NULL},
        {&collector_resident, &resident},
        {&collector_agent, &(struct agent_options){clients}},
        {&collector_calls, &options->calls},
        {&collector_jitdump, NULL},
        {&collector_python, NULL},
        {&collector_code, &options->code},
        {&collector_counters, &options->counters},
        {&collector_probe, &options->probe},
        options->extra,
        {0},
    };
    struct record_options recorder = options->recorder;
    recorder.trigger = recording_trigger(options);
    recorder.no_arguments = options->code.no_source;
    recorder.collectors = recorder.no_arguments ? collectors + 1 : collectors;
    return record(&recorder, outcome);
}
