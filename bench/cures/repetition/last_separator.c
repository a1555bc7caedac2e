/* The end of a path is searched for again at each character. */
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static void flatten(char *path)
{
#ifdef FIXED
    const char *last = strrchr(path, '/');
    for (char *at = path; at < last; at++)
#else
    for (char *at = path; at < strrchr(path, '/'); at++) /* cure: hoist */
#endif
        *at = *at == '/' ? '_' : *at;
}

int main(void)
{
    static char path[4000];
    long sum = 0;
    for (int turn = 0; turn < 2500; turn++) {
        memset(path, 'a' + turn % 20, sizeof path - 1);
        path[turn] = path[3990] = '/';
        flatten(path);
        sum += path[turn];
    }
    printf("%ld\n", sum);
    return 0;
}
