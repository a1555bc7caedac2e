/* Makes very many system calls, of which none waits. */
#include <fcntl.h>
#include <unistd.h>

int main(void)
{
    int sink = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 10000; i++)
        if (write(sink, "x", 1) != 1)
            return 1;
}
