#include "channels.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/mman.h>
#include <termios.h>

int keep(int descriptor)
{
    if (EXPECT_BETWEEN(descriptor, 0, INT32_MAX))
        trial->descriptors[trial->descriptor_count++] = descriptor;
    return descriptor;
}

void close_kept(int descriptor)
{
    for (int i = 0; i < trial->descriptor_count; i++)
        if (trial->descriptors[i] == descriptor)
            trial->descriptors[i] = -1;
    close(descriptor);
}

static int set_ends(int near, int far)
{
    trial->far = keep(far);
    return trial->near = keep(near);
}

int pipe_to_peer(void)
{
    int ends[2] = {-1, -1};
    EXPECT(pipe(ends), 0);
    return set_ends(ends[1], ends[0]);
}

int pipe_from_peer(void)
{
    int ends[2] = {-1, -1};
    EXPECT(pipe(ends), 0);
    return set_ends(ends[0], ends[1]);
}

static int limit_buffers(int socket)
{
    int size = SIZE / 10;
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
    setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return socket;
}

static int unix_pair(int type)
{
    int ends[2] = {-1, -1};
    EXPECT(socketpair(AF_UNIX, type, 0, ends), 0);
    return set_ends(limit_buffers(ends[0]), limit_buffers(ends[1]));
}

int unix_stream(void)
{
    return unix_pair(SOCK_STREAM);
}

int unix_datagrams(void)
{
    return unix_pair(SOCK_DGRAM);
}

int listener(int family)
{
    /* The kernel picks the port, or the name when it is given nothing but the family. */
    struct sockaddr_in address = {.sin_family = family, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = family == AF_INET ? sizeof address : sizeof address.sin_family;
    int listening = keep(limit_buffers(socket(family, SOCK_STREAM, 0)));
    EXPECT(bind(listening, (struct sockaddr *)&address, size), 0);
    EXPECT(listen(listening, 0), 0);
    return listening;
}

int client_of(int listening)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    getsockname(listening, (struct sockaddr *)&address, &size);
    int client = limit_buffers(socket(address.ss_family, SOCK_STREAM, 0));
    EXPECT(connect(client, (struct sockaddr *)&address, size), 0);
    return client;
}

int tcp_stream(void)
{
    int listening = listener(AF_INET), client = client_of(listening);
    return set_ends(client, accept(listening, NULL, NULL));
}

int terminal(void)
{
    char name[64];
    struct termios modes;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(master);
    ptsname_r(master, name, sizeof name);
    int slave = open(name, O_RDWR | O_NOCTTY);
    tcgetattr(slave, &modes);
    cfmakeraw(&modes);
    tcsetattr(slave, TCSANOW, &modes);
    return set_ends(slave, master);
}

int empty_file(void)
{
    return keep(memfd_create("case", 0));
}

int pattern_file(void)
{
    int file = empty_file();
    EXPECT(pwrite(file, pattern, SIZE, 0), SIZE);
    return file;
}

void set_timeout(int socket, int option)
{
    struct timeval timeout = {trial->delay / SECOND, trial->delay % SECOND / 1000};
    EXPECT(setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout), 0);
}

void fill(int descriptor)
{
    fcntl(descriptor, F_SETFL, O_NONBLOCK);
    while (write(descriptor, pattern, 1 << 16) > 0)
        continue;
    fcntl(descriptor, F_SETFL, 0);
}

long drain(int descriptor)
{
    char piece[1 << 14];
    long total = 0;
    fcntl(descriptor, F_SETFL, O_NONBLOCK);
    for (long size; (size = read(descriptor, piece, sizeof piece)) > 0;)
        total += size;
    fcntl(descriptor, F_SETFL, 0);
    return total;
}

void write_pattern(int descriptor, long from, long to)
{
    for (long written; from < to; from += written) {
        written = write(descriptor, pattern + from, to - from);
        if (!EXPECT_BETWEEN(written, 1, to - from))
            return;
    }
}

void expect_pattern(int descriptor, long from, long to)
{
    char piece[1 << 14];
    for (long got; from < to; from += got) {
        got = read(descriptor, piece, to - from < (long)sizeof piece ? to - from : sizeof piece);
        if (!EXPECT_BETWEEN(got, 1, to - from))
            return;
        EXPECT(memcmp(piece, pattern + from, got), 0);
    }
}

void peer_reads(void)
{
    expect_pattern(trial->far, 0, trial->size / 8);
    nap(trial->delay);
    expect_pattern(trial->far, trial->size / 8, trial->size);
}

void peer_writes(void)
{
    write_pattern(trial->far, 0, trial->size / 8);
    nap(trial->delay);
    write_pattern(trial->far, trial->size / 8, trial->size);
}

void peer_writes_a_byte(void)
{
    nap(trial->delay);
    write_pattern(trial->far, 0, 1);
}
