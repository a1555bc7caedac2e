/* Waits once in each way, for about 0.25 s. Usage: wait_kinds FIFO */
#include "workloads/truth.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;

static void write_later(int descriptor)
{
    if (!fork()) {
        usleep(250000);
        _exit(write(descriptor, "x", 1) != 1);
    }
}

REAL void on_condition(void)
{
    uint64_t end = clock_ns(CLOCK_REALTIME) + 250 * MS;
    pthread_mutex_lock(&guard);
    pthread_cond_timedwait(&ready, &guard,
                           &(struct timespec){end / (1000 * MS), end % (1000 * MS)});
}

REAL void on_socket(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server, (void *)&address, size) || listen(server, 1) ||
        getsockname(server, (void *)&address, &size) || connect(client, (void *)&address, size))
        abort();
    truth("port", ntohs(address.sin_port));
    write_later(accept(server, NULL, NULL));
    recv(client, &(char){0}, 1, 0);
}

REAL void on_fifo(const char *path)
{
    mkfifo(path, 0600);
    int fifo = open(path, O_RDWR);
    write_later(fifo);
    if (read(fifo, &(char){0}, 1) != 1)
        abort();
}

REAL void on_child(void)
{
    write_later(open("/dev/null", O_WRONLY));
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    on_condition();
    on_socket();
    on_fifo(argv[argc - 1]);
    on_child();
    return 0;
}
