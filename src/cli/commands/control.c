#include "job/control.h"
#include "cli/command.h"

#include <string.h>

static struct error *control(void *settings, char **operands)
{
    (void)settings;
    if (!operands[0] || !operands[1] || operands[2])
        return error_new("usage: dwell control start|stop|snapshot|finish PID");
    enum control_request request = 0;
    while (control_request_name(request) && strcmp(control_request_name(request), operands[0]) != 0)
        request++;
    if (!control_request_name(request))
        return error_new("'%s' is not start, stop, snapshot or finish", operands[0]);
    char *end;
    long pid = strtol(operands[1], &end, 10);
    if (*end || pid <= 0 || pid > INT32_MAX)
        return error_new("'%s' is not a process id", operands[1]);
    AUTO_FREE char *answer = NULL;
    AUTO_CLOSE int connection = -1;
    TRY(control_ask((pid_t)pid, request, &connection));
    TRY(control_hear(connection, &answer));
    if (*answer)
        puts(answer);
    return NULL;
}

const struct command command_control = {
    .name = "control",
    .topic = TOPIC_MEASURE,
    .summary = "Start, stop or snapshot a recording that is under way",
    .usage = "start|stop|snapshot|finish PID",
    .description = "PID is that of dwell, and not of the program. It returns when the request has "
                   "taken effect.\n\n"
                   "  start     Record from now on, as SIGUSR1 does\n"
                   "  stop      Pause, as SIGUSR2 does\n"
                   "  snapshot  Save what is there now, and print the name of the file\n"
                   "  finish    End the recording, and leave the program running",
    .perform = control,
};
