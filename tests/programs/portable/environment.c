/* env -i for a root that has no tools. Usage: environment [NAME=VALUE...] [PROGRAM [ARGUMENT...]]
 * Without arguments it prints its own. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern char **environ;

int main(int argc, char **argv)
{
    if (argc == 1) {
        for (char **entry = environ; *entry; entry++)
            puts(*entry);
        return 0;
    }
    char *environment[argc], **next = environment;
    for (argv++; argv[1] && strchr(*argv, '='); argv++)
        *next++ = *argv;
    *next = NULL;
    execve(*argv, argv, environment);
    perror(*argv);
    return 127;
}
