#include "cli/command.h"
#include "cli/reading.h"
#include "export/pyroscope/spool.h"
#include "query/numbers.h"

#define DEFAULT_TIMEOUT_S 60

struct push_settings {
    const char *url, *name;
    bool now;
    double timeout_s;
    struct reading_options reading;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"url", 0, OPTION_TEXT, offsetof(struct push_settings, url), "URL",
         .help = "The Pyroscope server; there is no default"},
        {"name", 0, OPTION_TEXT, offsetof(struct push_settings, name), "NAME",
         .help = "The service's name, with any labels: app{env=prod}"},
        {"now", 0, OPTION_FLAG, offsetof(struct push_settings, now),
         .help = "Date the profile to the present, however old it is"},
        {"timeout", 0, OPTION_REAL, offsetof(struct push_settings, timeout_s), "SECONDS",
         .help = "Keep trying for this long; the default is 60", .minimum = 0.1, .maximum = 3600},
        {0},
    },
};

/* A profile that has no date of its own is dated to the present. */
static struct error *find_dates(const struct query *query, bool to_present, uint64_t *from,
                                uint64_t *until)
{
    uint64_t now = clock_read(CLOCK_REALTIME), longest = 0;
    *from = UINT64_MAX, *until = 0;
    for (run_id id = 1; id < run_end(query->store); id++) {
        const struct run *run = run_at(query->store, id);
        if (!query_keeps_run(query, id))
            continue;
        longest = GREATER(longest, run->wall_ns);
        if (run->started_unix_ns) {
            *from = LESSER(*from, run->started_unix_ns);
            *until = GREATER(*until, run->started_unix_ns + run->wall_ns);
        }
    }
    if (to_present || !*until)
        *from = now - LESSER(longest, PYROSCOPE_OLDEST_NS / 2), *until = now;
    if (*from < now - PYROSCOPE_OLDEST_NS || *until > now + PYROSCOPE_NEWEST_NS)
        return error_new("the profile is from %s, which the server would refuse. To date it to the "
                         "present, add --now",
                         *until > now ? "the future" : "more than an hour ago");
    return NULL;
}

static struct error *push(void *parsed, char **paths)
{
    const struct push_settings *settings = parsed;
    if (!settings->url || !settings->name)
        return error_new("name the server and the service: dwell push --url URL --name NAME");
    AUTO(spool_free) struct spool spool = {0};
    TRY(pyroscope_open(settings->url, settings->name, &spool.server));
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, paths));
    uint64_t from, until;
    TRY(find_dates(&reading.query, settings->now, &from, &until));
    TRY(spool_add(&spool, &reading.query, from, until));
    size_t count = spool.uploads.count, bytes = spool.bytes;
    if (!count)
        return error_new("there is no sample to send");

    double timeout_s = settings->timeout_s > 0 ? settings->timeout_s : DEFAULT_TIMEOUT_S;
    spool.deadline = clock_now() + (uint64_t)(timeout_s * SECOND);
    spool_drain(&spool, true);
    if (spool.sent < count)
        return error_new("%s; %zu of %zu profiles were sent",
                         spool.fault ? spool.fault->message : "the time ran out", spool.sent,
                         count);
    fprintf(stderr, "dwell: pushed %zu profile%s, %s.\n", count, count == 1 ? "" : "s",
            number_bytes((double)bytes).text);
    return NULL;
}

const struct command command_push = {
    .name = "push",
    .topic = TOPIC_SHARE,
    .summary = "Send profiles to a Pyroscope server",
    .usage = "--url URL --name NAME [OPTION...] [FILE...]",
    .description = "Sends CPU time, wall time and the heap, or the one --metric, split to fit the "
                   "server's limits. Credentials come from PYROSCOPE_BASIC_AUTH_USER and "
                   "PYROSCOPE_BASIC_AUTH_PASSWORD or from PYROSCOPE_AUTH_TOKEN, and the tenant "
                   "from PYROSCOPE_TENANT_ID. To profile continuously, use dwell record --push.\n"
                   "\n"
                   "  dwell push --url http://localhost:4040 --name 'app{env=test}'",
    .options = {{&own_options, 0}, READING_OPTIONS(struct push_settings, reading)},
    .settings_size = sizeof(struct push_settings),
    .perform = push,
};
