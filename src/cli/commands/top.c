#include "cli/top/top.h"

#include "base/clock.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "cli/top/screen.h"
#include "job/inherited.h"
#include "report/views.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

enum {
    SECONDS_ON_SCREEN = 5,
    SECONDS_IN_PRINT = 1,
};

struct top_settings {
    struct recording_options record;
    struct query_options query;
    const char *view, *format;
};

#define AT(member) .offset = offsetof(struct top_settings, member)

static const struct option_group own_options = {
    "What to watch",
    (const struct option_spec[]){
        {"pid", 'p', OPTION_NUMBER, AT(record.recorder.pid), "PID",
         "A running process and its children", 1, INT32_MAX},
        {"cgroup", 0, OPTION_PATH, AT(record.recorder.cgroup), "PATH",
         "All that runs in a cgroup, such as a container"},
        {"all", 0, OPTION_FLAG, AT(record.recorder.all), NULL, "The whole machine"},
        {"duration", 0, OPTION_REAL, AT(record.recorder.duration_s), "SECONDS",
         "End after this time. The program runs on", 0.001, 31536000},
        {"keep-last", 0, OPTION_REAL, AT(record.recorder.keep_last_s), "SECONDS",
         "Show so many seconds at once, instead of 5 on the screen and 1 in print", 0.1, 600},
        {"output", 'o', OPTION_PATH, AT(record.recorder.output), "FILE",
         "Name saved windows after this file, instead of profile.dwell"},
        {"view", 0, OPTION_TEXT, AT(view), "VIEW", "Print this view of dwell report each second",
         .choice = view_name},
        {"format", 0, OPTION_TEXT, AT(format), "FORMAT", "Print in this format each second",
         .choice = print_format_name},
        {0},
    },
};

static struct error *open_screen(struct top *top)
{
    top->input = fcntl(isatty(STDIN_FILENO) ? STDIN_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    TRY(screen_open(top->output, top->input));
    AUTO_FREE char *rescue = screen_rescue_codes();
    return held_output_open(&top->held, top->output, top->has_program, rescue);
}

static bool wants_screen(struct top *top)
{
    if (top->view || top->format || !isatty(top->output))
        return false;
    AUTO_ERROR struct error *error = open_screen(top);
    if (error)
        fprintf(stderr, "dwell: %s, so a table is printed each second instead\n", error->message);
    return !error;
}

static struct error *watch(struct top *top, struct recording_options *options,
                           struct record_outcome *outcome)
{
    struct record_options *recorder = &options->recorder;
    TRY(record_check(recorder));
    struct termios modes;
    bool has_screen = !tcgetattr(top->output, &modes) && wants_screen(top);
    if (!recorder->keep_last_s)
        recorder->keep_last_s = has_screen ? SECONDS_ON_SCREEN : SECONDS_IN_PRINT;
    TRY(feed_open(&top->feed, (uint64_t)(recorder->keep_last_s * SECOND)));
    top->display.run = has_screen ? top_run_screen : top_run_printing;
    recorder->sink = (struct sink_opener){feed_sink_open, &top->feed};
    recorder->display = &top->display;
    struct error *error = recording_run(options, outcome);
    if (top->display.is_running) {
        /* The terminal or the pipe takes nothing, and dwell was told to end. */
        if (top->display.has_terminal)
            tcsetattr(top->output, TCSANOW, &modes);
        return error;
    }
    top_window_free(&top->window);
    if (top->error && !error)
        outcome->status = STATUS_DWELL_FAILED;
    return error ? error : top->error;
}

static int run(void *parsed, char **operands)
{
    /* A display that is stuck outlives this call. */
    static struct top top;
    struct top_settings *settings = parsed;
    const char *path = settings->record.recorder.output;
    inherited_note();
    top = (struct top){
        .output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
        .query = settings->query,
        .view = settings->view,
        .format = settings->format,
        .printer = terminal_of(stdout, NULL),
        .path = path ? path : DEFAULT_RECORDING,
        .has_program = operands[0],
    };
    settings->record.recorder.command = operands;
    struct record_outcome outcome = {.status = STATUS_DWELL_FAILED};
    struct error *error = watch(&top, &settings->record, &outcome);
    free(outcome.path);
    return error ? error_report(error, outcome.status) : outcome.status;
}

const struct command command_top = {
    .name = "top",
    .topic = TOPIC_MEASURE,
    .summary = "Watch where the time goes, live",
    .usage = "[OPTION...] (-p PID | --cgroup PATH | --all) [--duration SECONDS]\n"
             "[OPTION...] -- PROGRAM [ARGUMENT...]",
    .description =
        "Shows the verdict, hot functions, waits, threads and memory of the last seconds, and "
        "renews them each second. Into a pipe it prints a table each second.\n"
        "\n"
        "  Enter  The callers of a function      p  Pause\n"
        "  1..9   Other pages                    s  Save these seconds as a recording\n"
        "  ?      All keys                       q  Quit, and leave the program running\n"
        "\n"
        "What a program writes to the terminal is on page 9, and is printed when the view closes.",
    .options = {{&own_options, 0},
                {&sampling_option_group, offsetof(struct top_settings, record)},
                {&query_option_group, offsetof(struct top_settings, query)}},
    .settings_size = sizeof(struct top_settings),
    .takes_program = true,
    .passes_on_status = true,
    .run = run,
};
