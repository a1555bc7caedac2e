/* A call that a stop cut short ends whole, although the tracer leaves right after the stop. */
#include "source/stop/mend.h"

#include "base/memory.h"
#include "support/unit.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_ends_whole),
        cmocka_unit_test(a_vector_ends_whole),
        cmocka_unit_test(a_batch_of_messages_ends_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
