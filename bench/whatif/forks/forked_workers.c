/* Three worker processes on two cores, between two serial parts.
 * edits: crawl 50, summarise 100 */
#include "work.h"

#include <sys/wait.h>

COMPUTES(plan)
COMPUTES(crawl)
COMPUTES(rank_pages)
COMPUTES(summarise)

int main(void)
{
    plan(40e3);
    for (int worker = 0; worker < 3; worker++)
        if (!fork()) {
            worker ? crawl(220e3) : rank_pages(150e3);
            return 0;
        }
    while (wait(NULL) > 0)
        ;
    summarise(70e3);
}
