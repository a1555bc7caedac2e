/* Its addresses span the last-level cache, but each block is reused while it is in level 1. */
#include "../common.h"

enum {
    BLOCK = 1024,
    BLOCKS = 1 << 13
};

APART void blur(float *image, size_t blocks)
{
    for (float *block = image; block < image + blocks * BLOCK; block += BLOCK)
        for (int round = 0; round < 200; round++)
            for (size_t i = 0; i < BLOCK; i++) /* cure: none */
                block[i] = block[i] * 0.5f + 1;
}

int main(void)
{
    static float image[BLOCKS * BLOCK];
    for (size_t i = 0; i < BLOCKS * BLOCK; i++)
        image[i] = (float)i;
    for (int pass = 0; pass < 3; pass++)
        blur(image, hidden(BLOCKS));
    printf("%.1f\n", image[9]);
}
