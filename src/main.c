#include "base/system/bundle.h"
#include "base/system/title.h"
#include "cli/command.h"
#include "job/front.h"

int main(int argc, char **argv)
{
    bundle_start();
    char **arguments = title_prepare(argv);
    int status = cli_run(argc > 0 ? arguments + 1 : arguments);
    front_end_by_signal(status);
    return status;
}
