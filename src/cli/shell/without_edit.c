/* In place of prompt.c. */
#include "base/system/library.h"
#include "cli/shell/shell.h"

struct error *shell_prompt(struct shell *shell __attribute__((unused)))
{
    return library_left_out("libedit, which the prompt needs, though `dwell shell -x` does not");
}
