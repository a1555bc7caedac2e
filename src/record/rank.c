#include "record/rank.h"

#include <ctype.h>

static bool first_number(const char *const *variables, uint32_t *number)
{
    for (; *variables; variables++) {
        const char *text = getenv(*variables);
        if (text && isdigit((unsigned char)*text)) {
            *number = (uint32_t)strtoul(text, NULL, 10);
            return true;
        }
    }
    return false;
}

/* Slurm comes last, because an mpirun inside an allocation passes on its variables. */
struct rank rank_from_environment(void)
{
    static const char *const ranks[] = {
        "OMPI_COMM_WORLD_RANK", "PMIX_RANK",      "PMI_RANK",     "PMI_ID",
        "PALS_RANKID",          "FLUX_TASK_RANK", "SLURM_PROCID", NULL};
    static const char *const local_sizes[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                              "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE", NULL};
    struct rank rank = {0};
    rank.is_set = first_number(ranks, &rank.number);
    if (!rank.is_set || !first_number(local_sizes, &rank.on_this_host) || !rank.on_this_host)
        rank.on_this_host = 1;
    return rank;
}
