#include "remote/server.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "job/control.h"
#include "job/front.h"
#include "job/signals.h"
#include "remote/mirror.h"
#include "remote/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOOK_EVERY_MS = 100
};

#define NOTICE_AFTER (2 * SECOND)

struct remote_server {
    struct link link;
    struct mirror_sender mirror;
    int (*dwell)(char **arguments);
    sigset_t mask;
    int signals;
    pid_t front;  /* of the dwell that records, and its process group; 0 until there is one */
    int lifeline; /* a pipe that all of that dwell's processes hold open */
    int wait_status;
    int call;           /* a request of `dwell control` that is under way, or -1 */
    bool has_answer;    /* to that, which must follow the file that it names */
    uint64_t exited_at; /* 0 while it runs */
    uint64_t next_look; /* at the files */
    uint64_t interrupted_at;
    bool has_given_notice;
};

static void close_server(struct remote_server *server)
{
    link_free(&server->link);
    mirror_sender_free(&server->mirror);
    auto_close(&server->signals);
    auto_close(&server->lifeline);
    auto_close(&server->call);
}

static _Noreturn void become_dwell(struct remote_server *server, const struct link_message *run)
{
    setpgid(0, 0);
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++)
        close(server->link.streams[i].descriptor);
    sigprocmask(SIG_SETMASK, &server->mask, NULL);
    static struct strings words;
    vector_push(&words, "record");
    vector_push(&words, xformat("--output=%s/" MIRRORED_RECORDING, server->mirror.folder));
    for (size_t at = 0; at < run->size; at += strlen(*vector_last(&words)) + 1)
        vector_push(&words, xstrndup((const char *)run->body + at, run->size - at));
    vector_push(&words, NULL);
    int status = server->dwell(words.items);
    front_end_by_signal(status);
    exit(status);
}

static struct error *start_dwell(struct remote_server *server, const struct link_message *run)
{
    /* The child's ends of the three streams, and of the lifeline. */
    int ends[LINK_STREAM_COUNT + 1];
    for (int i = 0; i <= LINK_STREAM_COUNT; i++) {
        int pair[2];
        if (pipe2(pair, O_CLOEXEC))
            return error_errno("cannot start dwell on the host");
        bool is_output = i != STDIN_FILENO;
        ends[i] = pair[is_output];
        if (i == LINK_STREAM_COUNT)
            server->lifeline = pair[0];
        else
            server->link.streams[i] =
                (struct link_stream){.descriptor = pair[!is_output], .is_source = is_output};
    }
    if ((server->front = fork()) < 0)
        return error_errno("cannot start dwell on the host");
    /* Through one pipe, the two outputs stay in order. It is the one that is never closed early. */
    for (int i = 0; !server->front && i < LINK_STREAM_COUNT; i++)
        dup2(ends[run->value && i == STDOUT_FILENO ? STDERR_FILENO : i], i);
    for (size_t i = 0; i < LINK_STREAM_COUNT; i++)
        close(ends[i]);
    if (!server->front)
        become_dwell(server, run);
    close(ends[LINK_STREAM_COUNT]);
    setpgid(server->front, server->front);
    return NULL;
}

static void pass_signal(struct remote_server *server, int signal)
{
    bool is_control = signal == SIGUSR1 || signal == SIGUSR2;
    if (!server->exited_at)
        kill(is_control ? server->front : -server->front, signal);
    if (!is_control)
        server->interrupted_at = clock_now();
    link_send(&server->link, LINK_HEARD, 0, NULL, 0);
}

static void send_answer(struct remote_server *server, struct error *error, const char *path)
{
    AUTO_FREE char *word = error ? NULL : mirror_word(path_base(path));
    const char *body = error ? error->message : word ? word : "";
    link_send(&server->link, LINK_ANSWER,
              error  ? ANSWER_FAILED
              : word ? ANSWER_FILE
                     : ANSWER_DONE,
              body, strlen(body));
    error_free(error);
    auto_close(&server->call);
    server->call = -1;
    server->has_answer = false;
}

static struct error *take_message(struct remote_server *server, const struct link_message *message)
{
    if (!server->front)
        return message->type == LINK_RUN ? start_dwell(server, message) : NULL;
    if (message->type == LINK_SIGNAL)
        pass_signal(server, (int)message->value);
    if (message->type == LINK_CONTROL && message->value <= CONTROL_FINISH && server->call < 0) {
        struct error *error = server->exited_at
                                  ? error_new("the recording has ended")
                                  : control_ask(server->front, message->value, &server->call);
        if (error)
            send_answer(server, error, "");
    }
    return NULL;
}

/* Returns whether all that the files hold has been sent. */
static bool send_files(struct remote_server *server)
{
    bool is_urgent = server->exited_at || server->has_answer;
    if (!is_urgent && clock_now() < server->next_look)
        return false;
    if (!mirror_send(&server->mirror, &server->link))
        return false;
    server->next_look = clock_now() + LOOK_EVERY_MS * MILLISECOND;
    if (server->has_answer) {
        AUTO_FREE char *path = NULL;
        struct error *error = control_hear(server->call, &path);
        send_answer(server, error, path ? path : "");
    }
    return true;
}

/* As ssh does, this waits for all who hold the program's output, lest they die of SIGPIPE.
 * After an interrupt it waits only for what they have written, and after a later one for nothing.
 */
static bool output_may_come(struct remote_server *server)
{
    bool is_open = false, has_bytes = false;
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
        int descriptor = server->link.streams[i].descriptor, size = 0;
        is_open |= descriptor >= 0;
        has_bytes |= descriptor >= 0 && !ioctl(descriptor, FIONREAD, &size) && size;
    }
    if (server->interrupted_at)
        return has_bytes && server->interrupted_at < server->exited_at;
    bool is_late = clock_now() > server->exited_at + NOTICE_AFTER;
    if (is_open && !has_bytes && is_late && !server->has_given_notice) {
        fputs("dwell: the recording is complete, but a process on the host still holds the "
              "program's output open. Ctrl-C stops waiting for it.\n",
              stderr);
        server->has_given_notice = true;
    }
    return is_open;
}

static struct error *relay(struct remote_server *server)
{
    struct link *link = &server->link;
    for (bool has_sent_exit = false; !link->is_broken && !signals_next(server->signals);) {
        struct pollfd others[] = {{server->has_answer ? -1 : server->call, POLLIN, 0},
                                  {server->exited_at ? -1 : server->lifeline, POLLIN, 0}};
        link_wait(link, others, LENGTH(others), LOOK_EVERY_MS);
        server->has_answer |= others[0].revents != 0;
        for (struct link_message message; link_next(link, &message);)
            TRY(take_message(server, &message));
        if (others[1].revents) {
            TEMP_FAILURE_RETRY(waitpid(server->front, &server->wait_status, 0));
            server->exited_at = clock_now();
        }
        if (send_files(server) && server->exited_at && !has_sent_exit && !output_may_come(server)) {
            link_send(link, LINK_EXIT, (uint32_t)server->wait_status, NULL, 0);
            has_sent_exit = true;
        }
        if (has_sent_exit && !link_unsent(link))
            break;
    }
    return NULL;
}

/* That ends the recording and lets the program run on. The folder can go when the recorder has. */
static void kill_front(struct remote_server *server)
{
    kill(server->front, SIGKILL);
    link_free(&server->link);
    TEMP_FAILURE_RETRY(read(server->lifeline, &(char){0}, 1));
}

struct error *remote_serve(const char *folder, int (*dwell)(char **arguments))
{
    puts(SSH_GREETING);
    fflush(stdout);
    AUTO(close_server)
    struct remote_server server = {.link = link_over(STDIN_FILENO, STDOUT_FILENO),
                                   .mirror.folder = folder,
                                   .dwell = dwell,
                                   .signals = -1,
                                   .lifeline = -1,
                                   .call = -1};
    sigprocmask(SIG_BLOCK, NULL, &server.mask);
    TRY(signals_catch(&server.signals));
    TRY(relay(&server));
    if (server.front && !server.exited_at)
        kill_front(&server);
    return NULL;
}
