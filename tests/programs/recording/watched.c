/* A program to watch live. It computes a little in each round, and sleeps for the rest. It begins
 * in early_work, and the line "late" moves it to late_work; "end" ends it with 7. Its thread has a
 * hostile name. Usage: watched [BYTES]   which it first writes, before it creates the file
 * "written" */
#include "../workloads/truth.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

REAL void early_work(void)
{
    BURN_CPU(2 * MS);
}

REAL void late_work(void)
{
    BURN_CPU(2 * MS);
}

REAL void one_round(int is_late)
{
    if (is_late)
        late_work();
    else
        early_work();
}

int main(int argc, char **argv)
{
    prctl(PR_SET_NAME, "\033]0;evil\a\302\2332J");
    for (long left = argument(argc, argv, 1, 0); left > 0; left -= 64)
        printf("%063ld\n", left);
    printf("terminals: %d%d%d \033]0;own title\a\n", isatty(0), isatty(1), isatty(2));
    if (argc > 1)
        close(creat("written", 0666));
    char line[80] = "";
    for (struct pollfd input = {0, POLLIN, 0}; strcmp(line, "end\n") != 0;) {
        one_round(!strcmp(line, "late\n"));
        if (poll(&input, 1, 8) < 1)
            continue;
        if (fgets(line, sizeof line, stdin))
            printf("heard %s", line);
        else
            input.fd = -1;
    }
    return 7;
}
