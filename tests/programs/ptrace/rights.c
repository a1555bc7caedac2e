/* Prints what a program that is executed twice, or without its file's rights, would get wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    char name[16];
    prctl(PR_GET_NAME, name);
    printf("user %u, group %u, %s from %s, %s:", geteuid(), getegid(), name,
           (const char *)getauxval(AT_EXECFN), getenv("GIVEN"));
    for (int i = 0; i < count; i++)
        printf(" '%s'", arguments[i]);
    putchar('\n');
    return 7;
}
