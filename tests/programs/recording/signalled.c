/* Prints its pid, then the number of each signal that it gets. A line of input "stop N" makes it
 * raise signal N, "close N" close descriptor N; any line is answered with "done". */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void tell(int number)
{
    char line[] = {'0' + number / 10, '0' + number % 10, '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0)
        _exit(1);
}

int main(void)
{
    const int caught[] = {SIGHUP, SIGINT, SIGQUIT, SIGALRM, SIGTERM, SIGWINCH, SIGRTMIN};
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        signal(caught[i], tell);
    setlinebuf(stdout);
    printf("%d\n", getpid());
    for (char line[32]; fgets(line, sizeof line, stdin); puts("done")) {
        int number;
        if (sscanf(line, "stop %d", &number) == 1)
            raise(number);
        if (sscanf(line, "close %d", &number) == 1)
            close(number);
    }
    return 0;
}
