/* Makes 10,000 system calls, of which none waits. Truth: how often it left its core unforced. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

int main(void)
{
    int sink = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 10000; i++)
        if (write(sink, "x", 1) != 1)
            return 1;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("truth switches %ld\n", usage.ru_nvcsw);
}
