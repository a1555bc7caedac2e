/* What `record --ssh` starts on the host. It is no command for people, so help leaves it out. */
#include "cli/command.h"
#include "remote/server.h"

static struct error *serve(void *settings __attribute__((unused)), char **operands)
{
    return operands[0] ? remote_serve(operands[0], cli_run)
                       : error_new("ssh_host is for `dwell record --ssh` to start");
}

const struct command command_ssh_host = {
    .name = "ssh_host",
    .usage = "FOLDER",
    .description = "Records for dwell record --ssh, which starts it.",
    .perform = serve,
};
