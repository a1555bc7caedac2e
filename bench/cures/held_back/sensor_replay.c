// Replays a file of sensor records. Slow: each record of 16 bytes is read by its own system call.
#include "../common.h"
#include <unistd.h>

enum {
    RECORDS = 36000,
    SENSORS = 24
};

struct record {
    uint64_t time;
    uint32_t sensor, value;
};

APART static uint64_t total_of(int fd, uint32_t sensor)
{
    uint64_t total = 0;
    lseek(fd, 0, SEEK_SET);
#ifdef FIXED
    struct record block[2048];
    ssize_t got;
    while ((got = read(fd, block, sizeof block)) > 0)
        for (size_t i = 0; i < got / sizeof *block; i++)
            if (block[i].sensor == sensor)
                total += block[i].value;
#else
    struct record one;
    while (read(fd, &one, sizeof one) == sizeof one) // cure: batch-calls, hoist
        if (one.sensor == sensor)
            total += one.value;
#endif
    return total;
}

int main(void)
{
    FILE *file = tmpfile();
    if (!file)
        return 1;
    for (uint64_t i = 0; i < RECORDS; i++) {
        struct record one = {i, scramble(i) % SENSORS, scramble(~i) % 1000};
        fwrite(&one, sizeof one, 1, file);
    }
    fflush(file);
    uint64_t highest = 0;
    for (uint32_t sensor = 0; sensor < SENSORS; sensor++) {
        uint64_t total = total_of(fileno(file), sensor);
        if (total > highest)
            highest = total;
    }
    fclose(file);
    printf("highest total %llu\n", (unsigned long long)highest);
    return 0;
}
