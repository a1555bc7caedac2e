/* A telemetry logger writes each 32-byte frame with a system call of its own. */
#include "../common.h"
#include <unistd.h>

struct frame {
    uint32_t tick, channels[6], crc;
};

APART static uint32_t crc32(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint32_t crc = ~0u;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    }
    return ~crc;
}

int main(void)
{
    FILE *log = tmpfile();
    if (!log)
        return 1;
    for (uint32_t tick = 0; tick < 450000; tick++) {
        struct frame frame = {.tick = tick};
        for (int c = 0; c < 6; c++)
            frame.channels[c] = scramble(tick * 6 + c) & 0xfff;
        frame.crc = crc32(&frame, sizeof frame - sizeof frame.crc);
#ifdef FIXED
        if (fwrite(&frame, sizeof frame, 1, log) != 1)
#else
        if (write(fileno(log), &frame, sizeof frame) < 0) // cure: batch-calls
#endif
            return 1;
    }
    return fclose(log) != 0;
}
