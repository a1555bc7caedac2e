/* usage: echo MILLISECONDS
 * Two processes answer each other over a socket, until the first has had that much CPU time. Now
 * and then it also copies a block from /dev/zero, in a call that never blocks. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int count, char **arguments)
{
    static char block[4 << 20];
    int ends[2], zero = open("/dev/zero", O_RDONLY);
    if (count != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return 2;
    if (!fork()) {
        close(ends[0]);
        while (recv(ends[1], block, 1, 0) == 1 && send(ends[1], block, 1, 0) == 1)
            continue;
        return 0;
    }
    double copying = 0, budget = 1000 * strtod(arguments[1], NULL);
    while (cpu_microseconds() < budget) {
        for (int i = 0; i < 20; i++)
            if (send(ends[0], block, 1, 0) != 1 || recv(ends[0], block, 1, 0) != 1)
                return 1;
        double start = cpu_microseconds();
        if (pread(zero, block, sizeof block, 0) != sizeof block)
            return 1;
        copying += cpu_microseconds() - start;
    }
    close(ends[0]);
    wait(NULL);
    printf("truth copying %.0f\n", copying);
}
