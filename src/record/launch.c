#include "record/launch.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    bool noted;
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit descriptors;
} inherited;

void launch_prepare(void)
{
    if (inherited.noted)
        return;
    inherited.noted = true;
    sigprocmask(SIG_BLOCK, NULL, &inherited.mask);
    /* Were SIGCHLD ignored, the kernel would discard the exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    rlim_t most = inherited.descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

static struct error *open_output(const char *path, int *descriptor)
{
    if (path &&
        (*descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOFOLLOW,
                            0666)) < 0)
        return error_errno("cannot write %s", path);
    return NULL;
}

static _Noreturn void run_child(const struct launch_options *options, int channel, int output,
                                int errors)
{
    char go;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(STATUS_CANNOT_RUN);
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    if (errors >= 0)
        dup2(errors, STDERR_FILENO);
    for (char *const *setting = options->settings; setting && *setting; setting++)
        putenv(*setting);
    setrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    sigaction(SIGCHLD, &inherited.on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    execvp(options->command[0], options->command);
    int cause = errno;
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct error *launch_hold(const struct launch_options *options, struct launch *launch)
{
    launch_prepare();
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int errors = -1;
    TRY(open_output(options->stdout_path, &output));
    TRY(open_output(options->stderr_path, &errors));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_errno("cannot start %s", options->command[0]);
    AUTO_CLOSE int childs_end = ends[1];
    pid_t pid = fork();
    if (pid < 0) {
        struct error *error = error_errno("cannot start %s", options->command[0]);
        close(ends[0]);
        return error;
    }
    if (!pid) {
        close(ends[0]);
        run_child(options, childs_end, output, errors);
    }
    *launch = (struct launch){pid, ends[0], options->command[0]};
    return NULL;
}

struct error *launch_release(struct launch *launch)
{
    AUTO_CLOSE int channel = launch->channel;
    launch->channel = -1;
    int cause;
    if (send(channel, "", 1, MSG_NOSIGNAL) != 1 ||
        TEMP_FAILURE_RETRY(recv(channel, &cause, sizeof cause, MSG_WAITALL)) != sizeof cause)
        return NULL;
    errno = cause;
    return error_errno("cannot run %s", launch->program);
}

void launch_cancel(struct launch *launch)
{
    shutdown(launch->channel, SHUT_RDWR);
    close(launch->channel);
    launch->channel = -1;
    TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
}

int launch_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

char *launch_quote(char *const *command)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    struct buffer text = {0};
    for (char *const *word = command; *word; word++) {
        const char *quote = **word && !(*word)[strspn(*word, plain)] ? "" : "'";
        buffer_printf(&text, "%s%s", word == command ? "" : " ", quote);
        for (const char *at = *word; *at; at++)
            if (*at == '\'')
                buffer_append_text(&text, "'\\''");
            else
                buffer_append_byte(&text, (uint8_t)*at);
        buffer_append_text(&text, quote);
    }
    return buffer_take_text(&text);
}
