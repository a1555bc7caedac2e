/* A long text is built by strcat. */
#include <stdio.h>
#include <string.h>

int main(void)
{
    static char text[1 << 20];
    const char *words[] = {"alpha ", "beta ", "gamma "};
    char *end = text;
    for (int i = 0; i < 80000; i++)
#ifdef FIXED
        end = stpcpy(end, words[i % 3]);
#else
        strcat(end, words[i % 3]); /* cure: hoist */
#endif
    printf("%zu\n", strlen(text));
}
