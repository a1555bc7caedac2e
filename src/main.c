#include "cli/command.h"

#include <locale.h>

int main(int argc, char **argv)
{
    /* Only the character set: numbers are written and read the same way everywhere. */
    setlocale(LC_CTYPE, "");
    return cli_run(argc > 0 ? argv + 1 : argv);
}
