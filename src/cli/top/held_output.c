#include "cli/top/held_output.h"

#include "base/system/file.h"
#include "base/system/title.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

/* In memory that the holder shares with the front. */
struct held_bytes {
    _Atomic size_t size;
    bool is_mid_line; /* the terminal's cursor, after what was written last */
    char data[8 << 20];
};

/* The holder's descriptors. */
enum {
    MASTER,
    TERMINAL,
    FRONT,
};

/* False once no writer is left. */
static bool read_what_is_there(struct held_bytes *bytes)
{
    while (bytes->size < sizeof bytes->data) {
        ssize_t size = read(MASTER, bytes->data + bytes->size, sizeof bytes->data - bytes->size);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        bytes->size += (size_t)size;
    }
    return true;
}

/* Another user of the terminal may have made it non-blocking. */
static void write_out(struct held_bytes *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        ssize_t size = write(TERMINAL, bytes->data + done, bytes->size - done);
        if (size < 0 && errno != EAGAIN)
            _exit(0);
        if (size < 0)
            poll(&(struct pollfd){TERMINAL, POLLOUT, 0}, 1, -1);
        done += (size_t)GREATER(size, 0);
    }
    if (bytes->size)
        bytes->is_mid_line = bytes->data[bytes->size - 1] != '\n';
    bytes->size = 0;
}

/* Each request is one byte that says whether to hold, and is answered when it has taken effect. */
static _Noreturn void run_holder(struct held_bytes *bytes, const char *rescue)
{
    bool holds = true, has_writers = true, has_front = true;
    while (has_writers || has_front) {
        struct pollfd polled[] = {
            {has_writers && bytes->size < sizeof bytes->data ? MASTER : -1, POLLIN, 0},
            {has_front ? FRONT : -1, POLLIN, 0},
        };
        poll(polled, LENGTH(polled), -1);
        if (polled[1].revents && recv(FRONT, &holds, 1, 0) != 1) {
            if (holds)
                (void)!file_write_all(TERMINAL, rescue, strlen(rescue));
            holds = has_front = false;
        }
        /* The view leaves the cursor at the start of its line, to be written over. */
        if (holds && bytes->is_mid_line)
            bytes->is_mid_line = !file_write_all(TERMINAL, "\n", 1);
        has_writers = read_what_is_there(bytes);
        if (!holds)
            write_out(bytes);
        if (polled[1].revents)
            send(FRONT, "", 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

static _Noreturn void become_holder(const struct held_output *output, int front, const char *rescue)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    title_set("holder", NULL);
    dup2(output->master, MASTER);
    dup2(output->terminal, TERMINAL);
    dup2(front, FRONT);
    closefrom(FRONT + 1);
    run_holder(output->bytes, rescue);
}

/* The real terminal echoes what is typed, and turns line feeds into new lines. */
static int open_slave(int master, int terminal)
{
    struct termios modes;
    if (master < 0 || unlockpt(master) || tcgetattr(terminal, &modes))
        return -1;
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    modes.c_oflag &= ~(tcflag_t)OPOST;
    modes.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(slave, TCSANOW, &modes);
    return slave;
}

static bool leads_to(int descriptor, int terminal)
{
    struct stat one, other;
    return isatty(descriptor) && !fstat(descriptor, &one) && !fstat(terminal, &other) &&
           one.st_rdev == other.st_rdev;
}

struct error *held_output_open(struct held_output *output, int terminal, bool has_program,
                               const char *rescue)
{
    *output = (struct held_output){.terminal = terminal, .errors = -1, .is_held = true};
    output->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    AUTO_CLOSE int slave = open_slave(output->master, terminal);
    if (slave < 0)
        return error_errno("cannot open a pseudo-terminal");
    held_output_follow_size(output);
    output->bytes = mmap(NULL, sizeof *output->bytes, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2];
    if (output->bytes == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_errno("cannot start a process");
    output->holder = ends[0];
    AUTO_CLOSE int holders_end = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno("cannot start a process");
    if (!pid)
        become_holder(output, holders_end, rescue);

    output->takes_input = has_program && leads_to(STDIN_FILENO, terminal);
    if (leads_to(STDERR_FILENO, terminal))
        output->errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    for (int standard = has_program ? STDIN_FILENO : STDERR_FILENO; standard <= STDERR_FILENO;
         standard++)
        if (leads_to(standard, terminal))
            dup2(slave, standard);
    return NULL;
}

void held_output_hold(struct held_output *output, bool holds)
{
    if (send(output->holder, &holds, 1, MSG_NOSIGNAL) == 1)
        recv(output->holder, &(char){0}, 1, 0);
    output->is_held = holds;
}

void held_output_close(struct held_output *output)
{
    if (output->errors >= 0)
        dup2(output->errors, STDERR_FILENO);
    held_output_hold(output, false);
    close(output->holder);
}

const char *held_output_text(const struct held_output *output, size_t *size)
{
    *size = output->bytes->size;
    return output->bytes->data;
}

bool held_output_is_filling(const struct held_output *output)
{
    return output->bytes->size > sizeof output->bytes->data / 2;
}

void held_output_follow_size(const struct held_output *output)
{
    struct winsize size;
    if (!ioctl(output->terminal, TIOCGWINSZ, &size))
        ioctl(output->master, TIOCSWINSZ, &size);
}

void held_output_type(const struct held_output *output, const char *text, size_t size)
{
    struct termios modes;
    if (!size && !tcgetattr(output->master, &modes)) {
        text = (const char *)&modes.c_cc[VEOF];
        size = 1;
    }
    (void)!file_write_all(output->master, text, size);
}
