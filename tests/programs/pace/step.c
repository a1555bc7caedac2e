/* `step FILE MILLISECONDS` takes that much CPU time, and writes a block for each millisecond. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    static char block[8192];
    for (long done = 1; count == 3 && done <= atol(arguments[2]); done++) {
        while (clock() < done * (CLOCKS_PER_SEC / 1000))
            for (volatile int turn = 0; turn < 20000; turn++)
                ;
        if (write(1, block, sizeof block) < 0)
            return 1;
    }
}
