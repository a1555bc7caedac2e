/* A call that a stop cut short ends whole, although the tracer leaves right after the stop. */
#include "source/stop/mend.h"

#include "base/memory.h"
#include "process/procfs.h"
#include "support/unit.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PART = 1 << 20,
    PARTS = 4,
};

static uint8_t data[PARTS][PART];
static struct iovec vector[PARTS];

static bool write_all(int socket)
{
    return write(socket, data, sizeof data) == sizeof data;
}

static bool write_vector(int socket)
{
    return writev(socket, vector, PARTS) == sizeof data;
}

static bool send_messages(int socket)
{
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = vector, .msg_iovlen = 3}},
                                 {.msg_hdr = {.msg_iov = vector + 3, .msg_iovlen = 1}}};
    return sendmmsg(socket, messages, 2, 0) == 2 && messages[0].msg_len == 3 * PART &&
           messages[1].msg_len == PART;
}

static void stop(pid_t child)
{
    assert_int_equal(ptrace(PTRACE_SEIZE, child, NULL, (long)PTRACE_O_TRACESYSGOOD), 0);
    assert_int_equal(ptrace(PTRACE_INTERRUPT, child, NULL, NULL), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static void assert_succeeds(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void check_whole(bool (*send_data)(int))
{
    static uint8_t received[sizeof data];
    int ends[2];
    for (size_t i = 0; i < sizeof data; i++)
        data[i / PART][i % PART] = (uint8_t)(i % 251);
    for (size_t i = 0; i < PARTS; i++)
        vector[i] = (struct iovec){data[i], PART};
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t child = fork();
    if (!child)
        _exit(!send_data(ends[1]));
    close(ends[1]);

    /* With a first byte here and no room for the rest, the stop falls inside the call. */
    assert_int_equal(recv(ends[0], received, 1, MSG_PEEK), 1);
    stop(child);
    struct mend mend = {.tid = (uint32_t)child};
    assert_true(mend_at_interruption(&mend, 0));
    assert_true(mend.is_detour);
    assert_int_equal(ptrace(PTRACE_DETACH, child, NULL, NULL), 0);

    assert_int_equal(recv(ends[0], received, sizeof received, MSG_WAITALL), sizeof received);
    assert_memory_equal(received, data, sizeof data);
    assert_succeeds(child);
    close(ends[0]);
}

TEST(a_write_ends_whole)
{
    check_whole(write_all);
}

TEST(a_vector_ends_whole)
{
    check_whole(write_vector);
}

TEST(a_batch_of_messages_ends_whole)
{
    check_whole(send_messages);
}

/* Returns a listener whose queue is full. */
static int listen_in_vain(struct sockaddr_storage *address, socklen_t *size)
{
    int listener = socket(address->ss_family, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)address, *size), 0);
    assert_int_equal(listen(listener, 0), 0);
    *size = sizeof *address;
    assert_int_equal(getsockname(listener, (struct sockaddr *)address, size), 0);
    int first = socket(address->ss_family, SOCK_STREAM, 0);
    assert_int_equal(connect(first, (struct sockaddr *)address, *size), 0);
    assert_int_equal(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1), 1);
    return listener;
}

/* Returns a child that was stopped inside `connect`, and succeeds if that ends with `error`. */
static pid_t cut_connect(const struct sockaddr_storage *address, socklen_t size,
                         struct timeval timeout, int error)
{
    pid_t child = fork();
    if (!child) {
        closefrom(STDERR_FILENO + 1);
        int client = socket(address->ss_family, SOCK_STREAM, 0);
        setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
        _exit((connect(client, (const struct sockaddr *)address, size) ? errno : 0) != error);
    }
    struct procfs_stat stat;
    while (procfs_read_stat((uint32_t)child, 0, &stat) && stat.state != 'S')
        usleep(100);
    stop(child);
    struct mend mend = {.tid = (uint32_t)child};
    assert_true(mend_at_interruption(&mend, 0));
    assert_true(mend.is_reconnecting);
    assert_int_equal(ptrace(PTRACE_DETACH, child, NULL, NULL), 0);
    return child;
}

TEST(a_connect_times_out_as_the_first_would)
{
    struct sockaddr_storage address = {.ss_family = AF_INET};
    ((struct sockaddr_in *)&address)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof(struct sockaddr_in);
    listen_in_vain(&address, &size);
    assert_succeeds(cut_connect(&address, size, (struct timeval){.tv_sec = 1}, EINPROGRESS));
}

TEST(a_connect_has_its_own_success_or_failure)
{
    struct sockaddr_storage address = {.ss_family = AF_UNIX};
    socklen_t size = sizeof address.ss_family; /* the kernel chooses a name */
    int listener = listen_in_vain(&address, &size);
    struct timeval timeout = {.tv_sec = 60};
    pid_t child = cut_connect(&address, size, timeout, 0);
    close(accept(listener, NULL, NULL));
    assert_succeeds(child);
    child = cut_connect(&address, size, timeout, ECONNREFUSED);
    close(listener);
    assert_succeeds(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_ends_whole),
        cmocka_unit_test(a_vector_ends_whole),
        cmocka_unit_test(a_batch_of_messages_ends_whole),
        cmocka_unit_test(a_connect_times_out_as_the_first_would),
        cmocka_unit_test(a_connect_has_its_own_success_or_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
