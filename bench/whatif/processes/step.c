/* A step of a build or a script: `step NAME MILLISECONDS`. With a third number it is a stage of a
 * pipeline, which spreads its time over that many blocks. Other arguments are ignored. */
#include "work.h"

#include <stdio.h>

COMPUTES(generate)
COMPUTES(compile)
COMPUTES(optimise)
COMPUTES(link_all)
COMPUTES(unpack)
COMPUTES(filter)
COMPUTES(tally)

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*function)(double);
    } steps[] = {{"generate", generate}, {"compile", compile}, {"optimise", optimise},
                 {"link_all", link_all}, {"unpack", unpack},   {"filter", filter},
                 {"tally", tally}};
    static char block[16384];
    size_t step = 0;
    while (strcmp(steps[step].name, arguments[1]) != 0)
        step++;
    int is_stage = count > 3 && atoi(arguments[3]), blocks = is_stage ? atoi(arguments[3]) : 1;
    for (int i = 0; i < blocks; i++) {
        if (is_stage && !fread(block, sizeof block, 1, stdin))
            return 1;
        steps[step].function(atof(arguments[2]) * 1000 / blocks);
        if (is_stage && write(1, block, sizeof block) < 0)
            return 1;
    }
}
