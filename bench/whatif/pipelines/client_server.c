/* A client does some of its work while the server does its own.
 * edits: serve 80, encode 100, display 100 */
#include "work.h"

#include <sys/socket.h>
#include <sys/wait.h>

COMPUTES(encode)
COMPUTES(serve)
COMPUTES(display)

int main(void)
{
    int ends[2];
    char byte = 0;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (!fork()) {
        close(ends[0]);
        while (read(ends[1], &byte, 1) > 0) {
            serve(4e3);
            if (write(ends[1], &byte, 1) < 0)
                return 1;
        }
        return 0;
    }
    for (int request = 0; request < 70; request++) {
        encode(1.5e3);
        if (write(ends[0], &byte, 1) < 0)
            return 1;
        display(2e3);
        if (read(ends[0], &byte, 1) < 0)
            return 1;
    }
    close(ends[0]);
    wait(NULL);
}
