#include "remote/ssh.h"

#include "base/system/passing.h"
#include "base/system/progress.h"
#include "base/text/glyph.h"
#include "base/text/lines.h"
#include "job/inherited.h"
#include "job/launch.h"
#include "remote/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_CHATTER = 1 << 20,
    UPLOAD_STEP = 128 << 10,
};

/* The login shell may be of any kind, so it is only asked to start sh, which reads this from its
 * input. Each step waits for the one before, so nothing reads ahead into the next one's bytes. */
static const char script[] =
    "{\n"
    "agent_users() { grep -lsF \"$dwell_folder/\" /proc/[0-9]*/maps; }\n"
    "clean() {\n"
    "  trap '' HUP PIPE\n"
    "  rm -rf \"$dwell_folder/recordings\"\n"
    "  if [ \"$dwell_preloads\" != 1 ] || [ -z \"$(agent_users)\" ]; then\n"
    "    rm -rf \"$dwell_folder\"; return\n"
    "  fi\n"
    /* Without the agent, the loader would complain of each program that these go on to start. */
    "  { while set -- $(agent_users); [ $# != 0 ]; do\n"
    "      while grep -qsF \"$dwell_folder/\" \"$@\"; do sleep 2; done\n"
    "    done; rm -rf \"$dwell_folder\"; } </dev/null >/dev/null 2>&1 &\n"
    "}\n"
    "echo; echo \"dwell-machine $(uname -sm)\"\n"
    "read -r dwell_size dwell_preloads || exit\n"
    "trap exit HUP INT PIPE TERM\n"
    "trap clean EXIT\n"
    "for dwell_place in \"${TMPDIR:-/tmp}\" /var/tmp /dev/shm \"$HOME\"; do\n"
    "  dwell_folder=$(mktemp -d \"$dwell_place/dwell.XXXXXX\" 2>/dev/null) || continue\n"
    "  mkdir \"$dwell_folder/recordings\" && : >\"$dwell_folder/archive\" &&\n"
    "    chmod u+x \"$dwell_folder/archive\" && [ -x \"$dwell_folder/archive\" ] && break\n"
    "  rm -rf \"$dwell_folder\"; dwell_folder=\n"
    "done\n"
    "if [ -z \"$dwell_folder\" ]; then\n"
    "  echo 'dwell: the host has no folder in which I may write and run a program' >&2\n"
    "  trap - EXIT; exit\n"
    "fi\n"
    "echo dwell-has-folder\n"
    "head -c \"$dwell_size\" >\"$dwell_folder/archive\" &&\n"
    "  tar -xzomf \"$dwell_folder/archive\" -C \"$dwell_folder\" </dev/null &&\n"
    "  rm \"$dwell_folder/archive\" &&\n"
    "  \"$dwell_folder\"/*/bin/dwell ssh_host \"$dwell_folder/recordings\"\n"
    "exit\n"
    "}\n";

/* ssh stays in the job, where it can ask for a password, but the job's signals are for the program.
 * Where it shares a connection it heeds even those that are ignored, and a shell that runs its
 * ProxyCommand may unblock them, so they are both. */
static void shield_from_signals(void)
{
    static const int shielded[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH(shielded); i++) {
        signal(shielded[i], SIG_IGN);
        sigaddset(&set, shielded[i]);
    }
    sigprocmask(SIG_SETMASK, &set, NULL);
    /* Before it dies of this one, a prompt for a password gives the terminal its echo back. */
    signal(SIGALRM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGALRM);
}

static struct error *start_ssh(const char *host, struct ssh *ssh)
{
    inherited_note();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_errno("cannot start ssh");
    AUTO_CLOSE int childs_end = ends[1];
    *ssh = (struct ssh){.socket = ends[0], .error_flags = fcntl(STDERR_FILENO, F_GETFL)};
    if ((ssh->pid = fork()))
        return ssh->pid < 0 ? error_errno("cannot start ssh") : NULL;
    inherited_restore();
    shield_from_signals();
    dup2(childs_end, STDIN_FILENO);
    dup2(childs_end, STDOUT_FILENO);
    execlp("ssh", "ssh", "-T", "--", host, "exec /bin/sh", NULL);
    _exit(error_report(error_errno("cannot run ssh"), STATUS_NOT_FOUND));
}

/* The rest of the first line that starts so, or NULL. A login may print anything before it. */
static char *await_line(const struct ssh *ssh, const char *start)
{
    AUTO(buffer_free) struct buffer line = {0};
    uint8_t byte;
    for (size_t i = 0; i < MOST_CHATTER && TEMP_FAILURE_RETRY(read(ssh->socket, &byte, 1)) == 1;
         i++)
        if (byte != '\n')
            buffer_append_byte(&line, byte);
        else if (text_starts_with(buffer_text(&line), start))
            return text_without_controls(buffer_text(&line) + strlen(start), '?', "");
        else
            line.size = 0;
    return NULL;
}

static bool hears(const struct ssh *ssh, const char *line)
{
    AUTO_FREE char *rest = await_line(ssh, line);
    return rest;
}

static bool upload(const struct ssh *ssh, const char *host, const struct buffer *archive)
{
    bool is_open = true;
    for (size_t sent = 0; is_open && sent < archive->size; sent += UPLOAD_STEP) {
        progress_show("Copying dwell to %s: %zu%%", host, sent * 100 / archive->size);
        is_open = socket_send_all(ssh->socket, archive->data + sent,
                                  LESSER(UPLOAD_STEP, archive->size - sent));
    }
    progress_end();
    return is_open;
}

struct error *ssh_connect(const struct ssh_options *options, struct ssh *ssh)
{
    const char *host = options->host;
    if (!*host || *host == '-')
        return error_new("--ssh needs a host, not '%s'. ssh's own options go in ~/.ssh/config",
                         host);
    if (options->archive && access(options->archive, R_OK))
        return error_errno("cannot open %s", options->archive);
    TRY(start_ssh(host, ssh));
    AUTO_FREE char *system = socket_send_all(ssh->socket, script, strlen(script))
                                 ? await_line(ssh, "dwell-machine ")
                                 : NULL;
    if (!system)
        return error_new("ssh got no shell on %s", host);
    if (!text_starts_with(system, "Linux "))
        return error_new("%s runs %s, and dwell needs Linux", host, system);

    AUTO(buffer_free) struct buffer archive = {0};
    TRY(archive_read(system + strlen("Linux "), options->archive, &archive));
    AUTO_FREE char *order = xformat("%zu %d\n", archive.size, options->preloads_agent);
    if (!socket_send_all(ssh->socket, order, strlen(order)) || !hears(ssh, "dwell-has-folder") ||
        !upload(ssh, host, &archive) || !hears(ssh, SSH_GREETING))
        return error_new("cannot unpack and start dwell on %s, which runs %s", host, system);
    return NULL;
}

void ssh_abort(const struct ssh *ssh)
{
    kill(ssh->pid, SIGALRM);
}

void ssh_close(struct ssh *ssh)
{
    if (!ssh->pid)
        return;
    close(ssh->socket);
    if (ssh->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(ssh->pid, NULL, 0));
    fcntl(STDERR_FILENO, F_SETFL, ssh->error_flags);
    ssh->pid = 0;
}
