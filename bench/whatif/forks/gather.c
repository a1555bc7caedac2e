/* A parent works, and then reads the results of two children from their pipes.
 * edits: search_disk 60, search_cache 100, rank_hits 50 */
#include "work.h"

#include <sys/wait.h>

COMPUTES(search_disk)
BLOCKS(search_cache)
COMPUTES(parse_query)
COMPUTES(rank_hits)

int main(void)
{
    for (int query = 0; query < 3; query++) {
        int results[2][2];
        char hit = 0;
        for (int child = 0; child < 2; child++) {
            if (pipe(results[child]))
                return 1;
            if (!fork()) {
                child ? search_cache(70e3) : search_disk(110e3);
                return write(results[child][1], &hit, 1) != 1;
            }
            close(results[child][1]);
        }
        parse_query(30e3);
        for (int child = 0; child < 2; child++)
            if (read(results[child][0], &hit, 1) != 1)
                return 1;
        rank_hits(35e3);
        while (wait(NULL) > 0)
            ;
    }
}
