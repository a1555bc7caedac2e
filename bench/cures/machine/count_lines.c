/* Counts one character in a text.
 * slow flags: -fno-tree-vectorize
 * fixed flags: -O3 -mavx2 */
#include "common.h"

APART unsigned count(const char *text, size_t size)
{
    unsigned lines = 0;
    for (size_t i = 0; i < size; i++) /* cure: vectorise */
        lines += text[i] == '\n';     /* cure: vectorise */
    return lines;
}

int main(void)
{
    static char text[1 << 20];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = scramble(i) % 60 ? 'a' : '\n';
    size_t total = 0;
    for (int round = 0; round < 900; round++)
        total += count(text, hidden(sizeof text));
    printf("%zu\n", total);
}
