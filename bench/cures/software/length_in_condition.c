/* A loop measures its text on every turn. */
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void shift_letters(char *text)
{
#ifdef FIXED
    for (size_t i = 0, length = strlen(text); i < length; i++)
#else
    for (size_t i = 0; i < strlen(text); i++) /* cure: hoist */
#endif
        text[i] = (char)('a' + (text[i] + 1) % 26);
}

int main(void)
{
    static char text[8000];
    memset(text, 'a', sizeof text - 1);
    for (int round = 0; round < 600; round++)
        shift_letters(text);
    printf("%.8s\n", text);
}
