#include "cli/push/pushing.h"

#include "base/clock.h"
#include "cli/command.h"
#include "cli/push/sink.h"

enum {
    DEFAULT_EVERY_S = 15,
    DEFAULT_FREQUENCY = 100,
};

const struct option_group push_option_group = {
    "Continuous profiling",
    (const struct option_spec[]){
        {"push", 0, OPTION_TEXT, offsetof(struct push_options, url), "URL",
         .help = "Send profiles to this Pyroscope server while recording, at 100 Hz unless -F is "
                 "given. The file keeps only the last period"},
        {"name", 0, OPTION_TEXT, offsetof(struct push_options, name), "NAME",
         .help = "The service's name for --push, with any labels: app{env=prod}"},
        {"every", 0, OPTION_REAL, offsetof(struct push_options, every_s), "SECONDS",
         .help = "Send this often, instead of every 15 seconds", .minimum = 1, .maximum = 1800},
        {0},
    },
};

struct error *record_and_push(const struct recording_options *options,
                              const struct push_options *push, struct record_outcome *outcome)
{
    *outcome = (struct record_outcome){.status = STATUS_DWELL_FAILED};
    if (!push->url)
        return push->name || push->every_s ? error_new("--name and --every need --push URL")
                                           : recording_run(options, outcome);
    if (!push->name)
        return error_new("--push needs the service's name: add --name NAME");
    if (options->recorder.repeat > 1)
        return error_new("--repeat and --push do not go together");
    struct sender *sender;
    TRY(sender_open(push->url, push->name, &sender));

    double every_s = push->every_s ? push->every_s : DEFAULT_EVERY_S;
    struct recording_options light = *options;
    light.recorder.keep_last_s =
        options->recorder.keep_last_s ? options->recorder.keep_last_s : every_s;
    /* The recorder's process sends and closes its own copy of the sender. */
    struct push_sink_options sink = {sender, (uint64_t)(every_s * SECOND),
                                     (uint64_t)(light.recorder.keep_last_s * SECOND),
                                     recording_trigger(options)};
    light.recorder.sink = (struct sink_opener){push_sink_open, &sink};
    light.recorder.frequency =
        options->recorder.frequency ? options->recorder.frequency : DEFAULT_FREQUENCY;
    light.probe.disabled = light.code.no_source = true;
    struct error *error = recording_run(&light, outcome);
    sender_close(sender);
    return error;
}
