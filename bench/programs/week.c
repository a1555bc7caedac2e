/* week DAYS: replays so many days of a restless server under --keep-last, in the current folder. At
 * the end of each it prints the recorder's resident size and the file's size, in kB. */
#include "support/churn.h"

#include "process/procfs.h"

#include <sys/stat.h>
#include <unistd.h>

#define HOUR (3600 * SECOND)

int main(int count, char **words)
{
    AUTO(churn_close)
    struct churn *churn = churn_open(".", clock_now() + HOUR, CHURN_EVICTS_AS_USUAL);
    for (long hour = 1; count > 1 && hour <= 24 * strtol(words[1], NULL, 10); hour++) {
        struct stat file = {0};
        churn_play(churn, HOUR / CHURN_ROUND);
        stat(churn_save(churn), &file);
        if (hour % 24 == 0)
            printf("%ld %ld\n", procfs_status_number((uint32_t)getpid(), "VmRSS"),
                   (long)file.st_size / 1000);
        fflush(stdout);
    }
}
