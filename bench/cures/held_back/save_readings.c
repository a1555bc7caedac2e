/* Each reading is flushed to its file. */
#include <stdio.h>

struct reading {
    int sensor;
    float value;
};

int main(void)
{
    FILE *file = tmpfile();
    for (int i = 0; i < 400000; i++) {
        struct reading reading = {i % 16, (float)i};
        fwrite(&reading, sizeof reading, 1, file);
#ifndef FIXED
        fflush(file); /* cure: batch-calls */
#endif
    }
    printf("%ld\n", ftell(file));
    return 0;
}
