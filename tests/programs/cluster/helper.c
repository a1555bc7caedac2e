/* A rank waits at a barrier, beside a thread that runs some of MPI's code and then sleeps.
 * With -DLIBRARY it is the stand-in for MPI. Usage: helper callback|send */
#include "workloads/truth.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

void MPI_Barrier(void);
void MPI_Send(void);
void note_progress(void);

#ifdef LIBRARY
REAL void MPI_Barrier(void)
{
    usleep(1000000);
}

REAL void MPI_Send(void)
{
    BURN_CPU(30 * MS);
}

REAL void note_progress(void)
{
    BURN_CPU(30 * MS);
}
#else
REAL void *help(void *way)
{
    if (!strcmp(way, "send"))
        MPI_Send();
    else
        note_progress();
    usleep(800000);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t helper;
    if (argc != 2 || pthread_create(&helper, NULL, help, argv[1]))
        return 1;
    MPI_Barrier();
    return pthread_join(helper, NULL);
}
#endif
