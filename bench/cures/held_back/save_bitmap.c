/* An image is saved with one write call for each pixel. */
#include "../common.h"
#include <unistd.h>

enum {
    WIDTH = 800,
    HEIGHT = 600
};

static void shade(int x, int y, unsigned char *rgb)
{
    rgb[0] = (unsigned char)(x * 255 / WIDTH);
    rgb[1] = (unsigned char)(y * 255 / HEIGHT);
    rgb[2] = (unsigned char)(x ^ y);
}

static int save(int fd)
{
    for (int y = 0; y < HEIGHT; y++) {
#ifdef FIXED
        unsigned char row[WIDTH][3];
        for (int x = 0; x < WIDTH; x++)
            shade(x, y, row[x]);
        if (write(fd, row, sizeof row) != sizeof row)
            return -1;
#else
        for (int x = 0; x < WIDTH; x++) {
            unsigned char rgb[3];
            shade(x, y, rgb);
            if (write(fd, rgb, sizeof rgb) != sizeof rgb) // cure: batch-calls
                return -1;
        }
#endif
    }
    return 0;
}

int main(void)
{
    FILE *file = tmpfile();
    if (!file)
        return 1;
    int failed = save(fileno(file)); // cure: batch-calls
    printf("%ld bytes\n", (long)lseek(fileno(file), 0, SEEK_CUR));
    fclose(file);
    return failed != 0;
}
