/* Changes GS as a WebAssembly runtime does, with no instruction in the file that uses it.
 * Usage: own_gs memory|nothing */
#include "workloads/truth.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SET_GS = 0x1001,
    FILLING = 7,
};

static unsigned char memory[1 << 20];
static long calls;

REAL void called(void)
{
    calls++;
}

int main(int argc, char **argv)
{
    memset(memory, FILLING, sizeof memory);
    syscall(SYS_arch_prctl, SET_GS,
            argc > 1 && strcmp(argv[1], "memory") == 0 ? memory + sizeof memory / 2 : NULL);
    for (int i = 0; i < 3000; i++)
        called();
    long changed = 0;
    for (size_t i = 0; i < sizeof memory; i++)
        changed += ((volatile unsigned char *)memory)[i] != FILLING;
    printf("%ld calls, %ld bytes changed\n", calls, changed);
    return 0;
}
