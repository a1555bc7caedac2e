/* A cipher's loop measures the message again for each letter. */
#include "../common.h"

APART static void encipher(char *message, int shift)
{
#ifdef FIXED
    for (size_t i = 0, length = strlen(message); i < length; i++)
#else
    for (size_t i = 0; i < strlen(message); i++) /* cure: hoist */
#endif
        if (message[i] != ' ')
            message[i] = 'a' + (message[i] - 'a' + shift) % 26;
}

APART static long coincidences(const char *message)
{
    long counts[128] = {0}, pairs = 0;
    for (; *message; message++)
        pairs += counts[(int)*message]++;
    return pairs;
}

int main(void)
{
    char message[1201] = {0};
    long total = 0;
    for (int round = 0; round < 18000; round++) {
        for (int i = 0; i < 1200; i++)
            message[i] = i % 6 ? 'a' + scramble(round * 1200 + i) % 26 : ' ';
        encipher(message, round % 26);
        total += coincidences(message) + message[1];
    }
    printf("%ld\n", total);
}
