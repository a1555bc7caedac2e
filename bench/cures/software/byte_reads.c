/* A file is read in pieces of 16 bytes. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
#ifdef FIXED
    static unsigned char piece[1 << 16];
#else
    static unsigned char piece[16];
#endif
    int file = open("/dev/zero", O_RDONLY);
    unsigned hash = 1;
    for (long left = 24 << 20; left > 0; left -= (long)sizeof piece) {
        if (read(file, piece, sizeof piece) < 0) /* cure: batch-calls */
            return 1;
        for (size_t i = 0; i < sizeof piece; i++)
            hash = hash * 31 + piece[i];
    }
    printf("%u\n", hash);
}
