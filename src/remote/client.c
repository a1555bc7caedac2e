#include "remote/client.h"

#include "base/clock.h"
#include "job/control.h"
#include "job/front.h"
#include "job/inherited.h"
#include "job/launch.h"
#include "job/signals.h"
#include "remote/mirror.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_AFTER_SIGNAL (10 * SECOND)

struct remote_client {
    const struct remote_options *options;
    struct ssh ssh;
    struct link link;
    struct mirror_receiver mirror;
    sigset_t mask;
    int signals, listener, caller;
    int held_signal;       /* a start or stop for which the host's dwell is not ready */
    uint64_t signalled_at; /* 0 when the host has heard of every interrupt */
    struct error *mirror_error;
    int wait_status;
    bool has_exited;
};

static bool outputs_are_one_file(void)
{
    struct stat output, errors;
    return !fstat(STDOUT_FILENO, &output) && !fstat(STDERR_FILENO, &errors) &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

static void start_run(struct remote_client *client)
{
    const struct remote_options *options = client->options;
    AUTO(buffer_free) struct buffer words = {0};
    vector_for_each (word, options->arguments)
        buffer_append(&words, *word, strlen(*word) + 1);
    link_send(&client->link, LINK_RUN, outputs_are_one_file(), words.data, words.size);
    for (int i = options->has_program ? STDIN_FILENO : STDOUT_FILENO; i < LINK_STREAM_COUNT; i++)
        client->link.streams[i] = (struct link_stream){
            .descriptor = fcntl(i, F_DUPFD_CLOEXEC, LINK_STREAM_COUNT),
            .is_source = i == STDIN_FILENO,
        };
    inherited_close(options->output, options->report);
}

static void take_signals(struct remote_client *client)
{
    for (int signal; (signal = signals_next(client->signals));) {
        if (!signal_asks_for_end(signal)) {
            client->held_signal = signal;
            continue;
        }
        link_send(&client->link, LINK_SIGNAL, (uint32_t)signal, NULL, 0);
        if (!client->signalled_at)
            client->signalled_at = clock_now();
    }
    if (client->held_signal && client->mirror.has_output) {
        link_send(&client->link, LINK_SIGNAL, (uint32_t)client->held_signal, NULL, 0);
        client->held_signal = 0;
    }
}

static void take_caller(struct remote_client *client)
{
    enum control_request request;
    if ((client->caller = control_accept(client->listener, &request)) >= 0)
        link_send(&client->link, LINK_CONTROL, request, NULL, 0);
}

static void answer_caller(struct remote_client *client, const struct link_message *message)
{
    if (client->caller < 0)
        return;
    AUTO_ERROR struct error *error = message->value == ANSWER_FAILED
                                         ? error_new("%.*s", (int)message->size, message->body)
                                         : NULL;
    AUTO_FREE char *path =
        message->value == ANSWER_FILE ? mirror_path(&client->mirror, message) : NULL;
    AUTO_FREE char *full_path = path ? realpath(path, NULL) : NULL;
    control_answer(client->caller, error, full_path ? full_path : "");
    client->caller = -1;
}

static void take_message(struct remote_client *client, const struct link_message *message)
{
    if (message->type == LINK_EXIT) {
        client->has_exited = true;
        client->wait_status = (int)message->value;
    } else if (message->type == LINK_HEARD) {
        client->signalled_at = 0;
    } else if (message->type == LINK_ANSWER) {
        answer_caller(client, message);
    } else if (message->type >= LINK_FILE_BEGIN && !client->mirror_error) {
        /* As when the disk fills up under a local recorder: the program runs on. */
        if ((client->mirror_error = mirror_receive(&client->mirror, message)))
            link_send(&client->link, LINK_CONTROL, CONTROL_FINISH, NULL, 0);
    }
}

static void relay(struct remote_client *client)
{
    struct link *link = &client->link;
    /* The host closes the connection when it has cleaned up. */
    while (!link->is_broken || link_has_queued(link)) {
        bool takes_callers = client->mirror.has_output && client->caller < 0;
        struct pollfd others[] = {{client->signals, POLLIN, 0},
                                  {takes_callers ? client->listener : -1, POLLIN, 0}};
        link_wait(link, others, LENGTH(others), client->signalled_at ? 1000 : -1);
        for (struct link_message message; link_next(link, &message);)
            take_message(client, &message);
        take_signals(client);
        if (others[1].revents)
            take_caller(client);
        uint64_t silence = clock_now() - GREATER(client->signalled_at, link->heard_at);
        if (client->signalled_at && (link->is_broken || silence > PATIENCE_AFTER_SIGNAL))
            break;
    }
    if (!client->has_exited || !link->is_broken)
        ssh_abort(&client->ssh);
}

static void close_client(struct remote_client *client)
{
    link_free(&client->link);
    mirror_receiver_free(&client->mirror);
    auto_close(&client->signals);
    auto_close(&client->listener);
    auto_close(&client->caller);
    error_free(client->mirror_error);
    signals_release(&client->mask);
    ssh_close(&client->ssh);
}

static struct error *check_output(const char *path)
{
    struct stat status;
    /* Opening a pipe would wait for its reader, and closing it would end that. */
    if (!stat(path, &status) && S_ISFIFO(status.st_mode))
        return NULL;
    struct output_file file;
    TRY(output_file_create(&file, path));
    output_file_close(&file);
    return NULL;
}

struct error *remote_record(const struct remote_options *options, struct remote_outcome *outcome)
{
    *outcome = (struct remote_outcome){.status = STATUS_RECORDER_FAILED};
    TRY(check_output(options->output));
    inherited_note();
    AUTO(close_client)
    struct remote_client client = {.options = options,
                                   .link = link_over(-1, -1),
                                   .mirror.output = options->output,
                                   .listener = control_listen(),
                                   .signals = -1,
                                   .caller = -1};
    /* A start or stop may come during the login, and is kept for later. */
    sigset_t controls;
    sigemptyset(&controls);
    sigaddset(&controls, SIGUSR1);
    sigaddset(&controls, SIGUSR2);
    sigprocmask(SIG_BLOCK, &controls, &client.mask);
    TRY(ssh_connect(&options->ssh, &client.ssh));
    TRY(signals_catch(&client.signals));
    client.link = link_over(client.ssh.socket, client.ssh.socket);
    start_run(&client);
    relay(&client);

    outcome->has_output = client.mirror.has_output;
    TRY(TAKE(client.mirror_error));
    if (!client.has_exited && !outcome->has_output)
        return error_new("lost the connection to %s before anything was recorded",
                         options->ssh.host);
    if (!client.has_exited)
        return error_new("lost the connection to %s. %s has what was recorded until then",
                         options->ssh.host, options->output);
    outcome->status = launch_shell_status(client.wait_status);
    front_end_like(client.wait_status);
    return NULL;
}
