#include "job/launch.h"

#include "base/buffer.h"
#include "base/system/passing.h"
#include "base/system/title.h"
#include "base/vector.h"
#include "job/inherited.h"
#include "process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOOK_EVERY_MS = 10
};

struct launcher_request {
    enum {
        LAUNCHER_FORK, /* a channel follows */
        LAUNCHER_CLOSE,
        LAUNCHER_PEEK_STOP,
        LAUNCHER_PEEK_END,
        LAUNCHER_REAP,
    } kind;
    pid_t pid;
};

struct launcher_answer {
    int value; /* a pid or -errno, a signal, a truth value, or a wait status */
    struct rusage usage;
};

/* A child that stays where this process was, and is the parent of each program. */
static struct {
    pid_t pid; /* 0 for none */
    int socket;
    long launches_left;
} launcher;

static struct error *open_output(const char *path, int *descriptor)
{
    if (path &&
        (*descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOFOLLOW,
                            0666)) < 0)
        return error_errno("cannot write %s", path);
    return NULL;
}

static void redirect(int output, int errors)
{
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    if (errors >= 0)
        dup2(errors, STDERR_FILENO);
}

/* An order is the settings, an empty string and the command, each with its NUL. */
static void write_order(const struct launch_options *options, struct buffer *order)
{
    for (char *const *setting = options->settings; setting && *setting; setting++)
        buffer_append(order, *setting, strlen(*setting) + 1);
    buffer_append_byte(order, 0);
    for (char *const *word = options->command; *word; word++)
        buffer_append(order, *word, strlen(*word) + 1);
}

static bool receive_all(int channel, void *data, size_t size)
{
    for (ssize_t part; size; size -= (size_t)part, data = (char *)data + part)
        if ((part = TEMP_FAILURE_RETRY(read(channel, data, size))) <= 0)
            return false;
    return true;
}

static _Noreturn void run_child(int channel)
{
    size_t size;
    if (!receive_all(channel, &size, sizeof size))
        _exit(STATUS_CANNOT_RUN);
    char *text = xmalloc(size), *end = text + size;
    if (!receive_all(channel, text, size))
        _exit(STATUS_CANNOT_RUN);
    for (; *text; text += strlen(text) + 1)
        putenv(text);
    struct strings command = {0};
    for (text++; text < end; text += strlen(text) + 1)
        vector_push(&command, text);
    vector_push(&command, NULL);
    inherited_restore();
    execvp(command.items[0], command.items);
    int cause = errno;
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* What only a process's parent can find out. */
static struct launcher_answer wait_for_child(struct launcher_request request)
{
    struct launcher_answer answer = {0};
    siginfo_t info = {0};
    id_t child = (id_t)request.pid;
    if (request.kind == LAUNCHER_REAP)
        TEMP_FAILURE_RETRY(wait4(request.pid, &answer.value, 0, &answer.usage));
    else if (request.kind == LAUNCHER_PEEK_END)
        answer.value = waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
    else if (!waitid(P_PID, child, &info, WSTOPPED | WNOHANG | WNOWAIT))
        answer.value = info.si_status < NSIG ? info.si_status : SIGSTOP; /* gVisor does not say */
    return answer;
}

static int fork_child(int socket)
{
    AUTO_CLOSE int channel = descriptor_receive(socket);
    pid_t pid = channel >= 0 ? fork() : -1;
    if (!pid) {
        close(socket);
        run_child(channel);
    }
    return pid < 0 ? -errno : pid;
}

static void tell_parent(int signal)
{
    kill(getppid(), signal);
}

static _Noreturn void run_launcher(int socket)
{
    title_set("launcher", NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = tell_parent, .sa_flags = SA_RESTART},
              NULL);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGCHLD);
    sigprocmask(SIG_SETMASK, &others, NULL);
    for (struct launcher_request request; receive_all(socket, &request, sizeof request);) {
        struct launcher_answer answer = {0};
        if (request.kind == LAUNCHER_FORK) {
            answer.value = fork_child(socket);
        } else if (request.kind == LAUNCHER_CLOSE) {
            socket = dup2(socket, 0);
            closefrom(1);
        } else {
            answer = wait_for_child(request);
        }
        send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

/* False when the launcher has been killed. */
static bool ask(struct launcher_request request, int channel, struct launcher_answer *answer)
{
    if (!launcher.pid) {
        *answer = wait_for_child(request);
        return true;
    }
    send(launcher.socket, &request, sizeof request, MSG_NOSIGNAL);
    if (request.kind == LAUNCHER_FORK)
        descriptor_send(launcher.socket, channel);
    /* A SIGSTOP to the job stops the launcher too. */
    while (!poll(&(struct pollfd){launcher.socket, POLLIN, 0}, 1, LOOK_EVERY_MS))
        kill(launcher.pid, SIGCONT);
    return receive_all(launcher.socket, answer, sizeof *answer);
}

struct error *launch_reserve(long count, const char *stdout_path, const char *stderr_path)
{
    inherited_note();
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int errors = -1;
    TRY(open_output(stdout_path, &output));
    TRY(open_output(stderr_path, &errors));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_errno("cannot start a process");
    AUTO_CLOSE int launchers_end = ends[1];
    pid_t pid = fork();
    if (pid < 0) {
        struct error *error = error_errno("cannot start a process");
        close(ends[0]);
        return error;
    }
    if (!pid) {
        close(ends[0]);
        redirect(output, errors);
        run_launcher(launchers_end);
    }
    launcher.pid = pid;
    launcher.socket = ends[0];
    launcher.launches_left = count;
    return NULL;
}

void launch_end_reserve(void)
{
    if (launcher.pid)
        ask((struct launcher_request){.kind = LAUNCHER_CLOSE}, -1, &(struct launcher_answer){0});
}

void launch_end_launcher(void)
{
    if (!launcher.pid)
        return;
    kill(launcher.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(launcher.pid, NULL, 0));
    close(launcher.socket);
    launcher.pid = 0;
}

/* Returns as fork() does to the parent. */
static pid_t fork_from_launcher(int channel)
{
    struct launcher_answer answer;
    bool is_alive = ask((struct launcher_request){.kind = LAUNCHER_FORK}, channel, &answer);
    pid_t pid = is_alive ? answer.value : -ESRCH;
    if (!--launcher.launches_left)
        launch_end_reserve();
    errno = pid < 0 ? -pid : 0;
    return pid;
}

struct error *launch_hold(const struct launch_options *options, struct launch *launch)
{
    inherited_note();
    AUTO_CLOSE int log = -1;
    TRY(open_output(options->log, &log));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_errno("cannot start %s", options->command[0]);
    AUTO_CLOSE int childs_end = ends[1];
    pid_t pid = launcher.pid ? fork_from_launcher(childs_end) : fork();
    if (pid < 0) {
        struct error *error = error_errno("cannot start %s", options->command[0]);
        close(ends[0]);
        return error;
    }
    if (!pid) {
        close(ends[0]);
        redirect(log, log);
        run_child(childs_end);
    }
    *launch = (struct launch){pid, ends[0], *options};
    return NULL;
}

struct error *launch_release(struct launch *launch)
{
    AUTO_CLOSE int channel = launch->channel;
    launch->channel = -1;
    AUTO(buffer_free) struct buffer order = {0};
    write_order(&launch->options, &order);
    int cause;
    if (!socket_send_all(channel, &order.size, sizeof order.size) ||
        !socket_send_all(channel, order.data, order.size) ||
        !receive_all(channel, &cause, sizeof cause))
        return NULL;
    errno = cause;
    return error_errno("cannot run %s", launch->options.command[0]);
}

void launch_cancel(struct launch *launch)
{
    shutdown(launch->channel, SHUT_RDWR);
    close(launch->channel);
    launch->channel = -1;
    ask((struct launcher_request){LAUNCHER_REAP, launch->pid}, -1, &(struct launcher_answer){0});
}

/* Its first thread's state saves most questions to the launcher. */
static char state_of(pid_t pid)
{
    struct procfs_stat stat;
    return procfs_read_stat((uint32_t)pid, (uint32_t)pid, &stat) ? stat.state : '?';
}

/* The same for a question that comes many times a second. Opening the file is most of its cost. */
static char polled_state_of(pid_t pid)
{
    static pid_t polled;
    static int descriptor = -1;
    if (pid != polled) {
        AUTO_FREE char *path = xformat("/proc/%d/task/%d/stat", pid, pid);
        auto_close(&descriptor);
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
        polled = pid;
    }
    char text[1024] = "";
    struct procfs_stat stat;
    if (pread(descriptor, text, sizeof text - 1, 0) > 0 && procfs_parse_stat(text, &stat))
        return stat.state;
    return state_of(pid);
}

int launch_stop_signal(pid_t pid)
{
    char state = polled_state_of(pid);
    struct launcher_answer answer;
    if (strchr("RSD", state))
        return 0;
    if (ask((struct launcher_request){LAUNCHER_PEEK_STOP, pid}, -1, &answer))
        return answer.value;
    return state == 'T' ? SIGTSTP : 0;
}

bool launch_orphan_has_ended(pid_t pid)
{
    return strchr("Z?", state_of(pid)) && procfs_status_number((uint32_t)pid, "Threads") <= 1;
}

bool launch_has_ended(pid_t pid)
{
    struct launcher_answer answer;
    if (strchr("RSDTt", state_of(pid)))
        return false;
    return ask((struct launcher_request){LAUNCHER_PEEK_END, pid}, -1, &answer)
               ? answer.value
               : launch_orphan_has_ended(pid);
}

struct error *launch_reap(pid_t pid, int *wait_status, struct rusage *usage)
{
    struct launcher_answer answer;
    if (!ask((struct launcher_request){LAUNCHER_REAP, pid}, -1, &answer))
        return error_new("the program's exit status is not known, since its parent was killed");
    *wait_status = answer.value;
    *usage = answer.usage;
    return NULL;
}

int launch_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
