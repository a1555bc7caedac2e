/* Tells the classes of characters apart with comparisons. */
#include "../common.h"

APART void classify(const unsigned char *text, size_t size, const uint8_t *classes, size_t *counts)
{
    for (size_t i = 0; i < size; i++) {
#ifdef FIXED
        counts[classes[text[i]]]++;
#else
        if (text[i] >= 'a' && text[i] <= 'z') /* cure: remove-branch */
            counts[1]++;
        else if (text[i] >= '0' && text[i] <= '9') /* cure: remove-branch */
            counts[2]++;
        else if (text[i] == ' ') /* cure: remove-branch */
            counts[3]++;
        else
            counts[0]++;
#endif
    }
}

int main(void)
{
    static unsigned char text[1 << 18];
    static uint8_t classes[256];
    for (int c = 0; c < 256; c++)
        classes[c] = c >= 'a' && c <= 'z' ? 1 : c >= '0' && c <= '9' ? 2 : c == ' ' ? 3 : 0;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (unsigned char)"abcxyz019  ,.;"[scramble(i) % 14];
    size_t counts[4] = {0};
    for (int round = 0; round < 350; round++)
        classify(text, hidden(sizeof text), classes, counts);
    printf("%zu\n", counts[1] + 2 * counts[2]);
}
