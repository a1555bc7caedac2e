/* Transfers that block midway, where a pending signal makes them return the part that is done. */
#include "channels.h"
#include "vectors.h"

#include <termios.h>

static int with_reader(int descriptor)
{
    peer_start(peer_reads);
    return descriptor;
}

static int with_writer(int descriptor)
{
    memset(trial->buffer, 0, SIZE);
    peer_start(peer_writes);
    return descriptor;
}

/* These two make up for a short transfer, so that the peer can finish. */
static void expect_sent(long sent)
{
    EXPECT(sent, trial->size);
    write_pattern(trial->near, sent < 0 ? 0 : sent, trial->size);
    peer_finish();
    EXPECT(drain(trial->far), 0);
}

static void expect_received(long received)
{
    if (EXPECT(received, trial->size))
        EXPECT(memcmp(trial->buffer, pattern, received), 0);
    expect_pattern(trial->near, received < 0 ? 0 : received, trial->size);
}

CASE(send_write_pipe)
{
    expect_sent(CALL(write, with_reader(pipe_to_peer()), pattern, SIZE));
}

CASE(send_write_unix)
{
    expect_sent(CALL(write, with_reader(unix_stream()), pattern, SIZE));
}

CASE(send_write_terminal)
{
    trial->size = SIZE / 8;
    expect_sent(CALL(write, with_reader(terminal()), pattern, trial->size));
}

CASE(send_writev)
{
    struct pieces pieces = pieces_of(pattern);
    expect_sent(CALL(writev, with_reader(pipe_to_peer()), &pieces, PIECES));
    expect_unchanged(&pieces, pattern);
}

CASE(send_pwritev2)
{
    struct pieces pieces = pieces_of(pattern);
    expect_sent(CALL(pwritev2, with_reader(unix_stream()), &pieces, PIECES, -1, -1, 0));
    expect_unchanged(&pieces, pattern);
}

CASE(send_tcp)
{
    expect_sent(CALL(sendto, with_reader(tcp_stream()), pattern, SIZE, 0, NULL, 0));
}

CASE(send_before_timeout)
{
    struct timeval timeout = {.tv_sec = 100};
    setsockopt(unix_stream(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    expect_sent(CALL(sendto, with_reader(trial->near), pattern, SIZE, 0, NULL, 0));
}

CASE(send_sendmsg)
{
    struct pieces pieces = pieces_of(pattern);
    struct msghdr message = {.msg_iov = pieces.vector, .msg_iovlen = PIECES};
    expect_sent(CALL(sendmsg, with_reader(tcp_stream()), &message, 0));
    expect_unchanged(&pieces, pattern);
    EXPECT(message.msg_iov == pieces.vector && message.msg_iovlen == PIECES, true);
}

static void count_descriptors(void)
{
    nap(trial->delay);
    for (long total = 0, got = 1; got > 0 && total < SIZE; total += got) {
        union rights rights;
        struct msghdr message = {.msg_iov = &(struct iovec){trial->buffer + total, SIZE - total},
                                 .msg_iovlen = 1,
                                 .msg_control = &rights,
                                 .msg_controllen = sizeof rights};
        got = recvmsg(trial->far, &message, 0);
        trial->word += got > 0 ? close_received(&message) : 0;
    }
    EXPECT(memcmp(trial->buffer, pattern, SIZE), 0);
}

CASE(send_descriptor_once)
{
    union rights rights;
    struct pieces pieces = pieces_of(pattern);
    struct msghdr message = {.msg_iov = pieces.vector, .msg_iovlen = PIECES};
    attach_descriptor(&message, &rights, empty_file());
    unix_stream();
    peer_start(count_descriptors);
    expect_sent(CALL(sendmsg, trial->near, &message, 0));
    EXPECT(trial->word, 1);
}

static void as_messages(struct pieces *pieces, struct mmsghdr messages[PIECES])
{
    for (int i = 0; i < PIECES; i++)
        messages[i] = (struct mmsghdr){{.msg_iov = &pieces->vector[i], .msg_iovlen = 1}, 0};
}

static long total_length(const struct mmsghdr *messages, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += messages[i].msg_len;
    return total;
}

CASE(send_sendmmsg_stream)
{
    struct pieces pieces = pieces_of(pattern);
    struct mmsghdr messages[PIECES];
    as_messages(&pieces, messages);
    long sent = CALL(sendmmsg, with_reader(unix_stream()), messages, PIECES, 0);
    EXPECT(sent, PIECES);
    expect_sent(total_length(messages, sent));
    expect_unchanged(&pieces, pattern);
}

enum {
    DATAGRAM = 1 << 14,
    DATAGRAMS = SIZE / DATAGRAM,
};

struct datagrams {
    struct iovec pieces[DATAGRAMS];
    struct mmsghdr messages[DATAGRAMS];
};

static struct mmsghdr *as_datagrams(struct datagrams *all, unsigned char *bytes)
{
    for (int i = 0; i < DATAGRAMS; i++) {
        all->pieces[i] = (struct iovec){bytes + i * DATAGRAM, DATAGRAM};
        all->messages[i] = (struct mmsghdr){{.msg_iov = &all->pieces[i], .msg_iovlen = 1}, 0};
    }
    return all->messages;
}

CASE(send_sendmmsg_datagrams)
{
    struct datagrams all;
    int socket = with_reader(unix_datagrams());
    long sent = CALL(sendmmsg, socket, as_datagrams(&all, pattern), DATAGRAMS, 0);
    EXPECT(sent, DATAGRAMS);
    EXPECT(total_length(all.messages, sent), SIZE);
    for (long i = sent < 0 ? 0 : sent; i < DATAGRAMS; i++)
        write_pattern(socket, i * DATAGRAM, (i + 1) * DATAGRAM);
}

CASE(send_sendfile)
{
    int file = pattern_file();
    expect_sent(CALL(sendfile, with_reader(unix_stream()), file, NULL, SIZE));
    EXPECT(lseek(file, 0, SEEK_CUR), SIZE);
}

CASE(send_sendfile_at_offset)
{
    int file = pattern_file();
    off_t offset = 0;
    expect_sent(CALL(sendfile, with_reader(tcp_stream()), file, &offset, 2 * SIZE));
    EXPECT(offset, SIZE);
}

CASE(send_splice)
{
    int to = pipe_to_peer(), from = trial->far;
    trial->size = fcntl(to, F_SETPIPE_SZ, SIZE / 2);
    write_pattern(to, 0, trial->size);
    expect_sent(CALL(splice, from, NULL, with_reader(unix_stream()), NULL, SIZE, 0));
}

CASE(receive_all_unix)
{
    int socket = with_writer(unix_stream());
    expect_received(CALL(recvfrom, socket, trial->buffer, SIZE, MSG_WAITALL, NULL, NULL));
}

CASE(receive_all_tcp)
{
    int socket = with_writer(tcp_stream());
    expect_received(CALL(recvfrom, socket, trial->buffer, SIZE, MSG_WAITALL, NULL, NULL));
}

CASE(receive_all_recvmsg)
{
    struct pieces pieces = pieces_of(trial->buffer);
    struct msghdr message = {.msg_iov = pieces.vector, .msg_iovlen = PIECES};
    expect_received(CALL(recvmsg, with_writer(unix_stream()), &message, MSG_WAITALL));
    expect_unchanged(&pieces, trial->buffer);
    EXPECT(message.msg_iov == pieces.vector && message.msg_iovlen == PIECES, true);
}

static void write_then_pass_descriptor(void)
{
    union rights rights;
    struct msghdr message = {.msg_iov = &(struct iovec){pattern + SIZE / 2, 1}, .msg_iovlen = 1};
    attach_descriptor(&message, &rights, STDOUT_FILENO);
    write_pattern(trial->far, 0, SIZE / 2);
    nap(trial->delay);
    EXPECT(sendmsg(trial->far, &message, 0), 1);
}

/* The descriptor comes last, and ends the call although it asked for more. */
CASE(receive_all_with_descriptor)
{
    union rights rights;
    struct pieces pieces = pieces_of(trial->buffer);
    struct msghdr message = {.msg_iov = pieces.vector,
                             .msg_iovlen = PIECES,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    unix_stream();
    trial->size = SIZE / 2 + 1;
    peer_start(write_then_pass_descriptor);
    expect_received(CALL(recvmsg, trial->near, &message, MSG_WAITALL));
    EXPECT(close_received(&message), 1);
    EXPECT(message.msg_flags, 0);
}

CASE(receive_all_peeking)
{
    trial->size = 800;
    int socket = with_writer(tcp_stream());
    EXPECT(CALL(recvfrom, socket, trial->buffer, 800, MSG_WAITALL | MSG_PEEK, NULL, NULL), 800);
    EXPECT(memcmp(trial->buffer, pattern, 800), 0);
}

CASE(receive_low_water_mark)
{
    trial->size = 800;
    setsockopt(unix_stream(), SOL_SOCKET, SO_RCVLOWAT, &(int){800}, sizeof(int));
    expect_received(CALL(read, with_writer(trial->near), trial->buffer, SIZE));
}

CASE(receive_terminal_minimum)
{
    struct termios modes;
    tcgetattr(terminal(), &modes);
    modes.c_cc[VMIN] = trial->size = 40;
    tcsetattr(trial->near, TCSANOW, &modes);
    expect_received(CALL(read, with_writer(trial->near), trial->buffer, SIZE));
}

static void write_datagrams(void)
{
    for (long i = 0; i < 8; i++) {
        if (i == 3)
            nap(trial->delay);
        write_pattern(trial->far, i * DATAGRAM, (i + 1) * DATAGRAM);
    }
}

/* Cut short, this call also leaves its error in the socket, for the next call to return. */
CASE(receive_recvmmsg)
{
    struct datagrams all;
    int socket = unix_datagrams(), error = 0;
    peer_start(write_datagrams);
    long received = CALL(recvmmsg, socket, as_datagrams(&all, trial->buffer), 8, 0, NULL);
    EXPECT(received, 8);
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    EXPECT(error, 0);
    trial->size = 8 * DATAGRAM;
    expect_received(total_length(all.messages, received));
}
