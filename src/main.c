#include "base/system/title.h"
#include "cli/command.h"
#include "job/front.h"

#include <locale.h>

int main(int argc, char **argv)
{
    /* Only the character set: numbers are written and read the same way everywhere. */
    setlocale(LC_CTYPE, "");
    char **arguments = title_prepare(argv);
    int status = cli_run(argc > 0 ? arguments + 1 : arguments);
    front_end_by_signal(status);
    return status;
}
