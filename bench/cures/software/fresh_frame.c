/* A large buffer is got from the kernel and given back for each frame. */
#include <stdio.h>
#include <stdlib.h>

enum {
    PIXELS = 10 << 20
};

__attribute__((noinline)) unsigned draw(unsigned *pixels, unsigned frame)
{
    for (unsigned i = 0; i < PIXELS; i += 16)
        pixels[i] = i ^ frame; /* cure: reuse-allocation, huge-pages */
    return pixels[frame * 16];
}

int main(void)
{
    unsigned total = 0, *pixels = NULL;
    for (unsigned frame = 0; frame < 20; frame++) {
        if (!pixels)
            pixels = malloc(PIXELS * sizeof *pixels);
        total += draw(pixels, frame);
#ifndef FIXED
        free(pixels); /* cure: reuse-allocation */
        pixels = NULL;
#endif
    }
    printf("%u\n", total);
}
