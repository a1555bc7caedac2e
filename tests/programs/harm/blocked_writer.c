/* Prints its pid and the reading end of a pipe, and writes more than that holds. SIGUSR1 has a
 * handler with SA_RESTART. It prints whether it wrote all, or the part that the pipe holds. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static void do_nothing(int signal)
{
    (void)signal;
}

int main(void)
{
    static char bytes[4 << 20];
    int ends[2];
    if (pipe(ends))
        return 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would keep dwell from attaching */
    dprintf(STDOUT_FILENO, "%d %d\n", getpid(), ends[0]);
    long written = write(ends[1], bytes, sizeof bytes);
    puts(written == sizeof bytes                   ? "all"
         : written == fcntl(ends[1], F_GETPIPE_SZ) ? "part"
                                                   : "wrong");
}
