#include "job/rank.h"

#include "base/system/file.h"
#include "base/text/lines.h"

#include <ctype.h>
#include <envz.h>

enum {
    LONGEST_ENVIRONMENT = 16 << 20
};

#define MPI_RANK_VARIABLES "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"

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

static uint32_t number_or(const char *variable, uint32_t fallback)
{
    first_number((const char *[]){variable, NULL}, &fallback);
    return fallback;
}

/* Slurm gives rank 0 also to a batch script, to a shell, and to the only task of a step. */
static bool slurm_started_several(void)
{
    /* The steps from here on are Slurm's own: the script's, and that of salloc's shell. */
    const uint32_t first_special_step = 0xfffffff0;
    uint32_t step = number_or("SLURM_STEP_ID", getenv("SLURM_JOB_ID") ? UINT32_MAX : 0);
    return step < first_special_step && !getenv("SLURM_PTY_PORT") &&
           number_or("SLURM_STEP_NUM_TASKS", number_or("SLURM_NTASKS", 1)) > 1;
}

/* Whether rank 0 is only a batch system's number for a job of one. An MPI launcher's always counts,
 * but srun sets the variables of PMI and PMIx too. */
static bool is_alone(void)
{
    const char *space = getenv("PMIX_NAMESPACE");
    bool is_sruns = getenv("SLURM_PROCID") &&
                    (space ? text_starts_with(space, "slurm.") : getenv("PMI_JOBID") != NULL);
    if (getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_ID") || getenv("PALS_RANKID"))
        return false;
    if (getenv("FLUX_TASK_RANK"))
        return number_or("PMI_SIZE", number_or("FLUX_JOB_SIZE", 0)) == 1;
    return (is_sruns || (!getenv("PMIX_RANK") && !getenv("PMI_RANK"))) && !slurm_started_several();
}

/* Slurm comes last, because an mpirun inside an allocation passes on its variables. */
struct job_rank rank_from_environment(void)
{
    static const char *const ranks[] = {MPI_RANK_VARIABLES, "FLUX_TASK_RANK", "SLURM_PROCID", NULL};
    static const char *const local_sizes[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                              "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE", NULL};
    struct job_rank rank = {0};
    rank.is_set = first_number(ranks, &rank.number) && (rank.number || !is_alone());
    if (!rank.is_set || !first_number(local_sizes, &rank.on_this_host) || !rank.on_this_host)
        rank.on_this_host = 1;
    return rank;
}

bool rank_of_process(uint32_t pid, uint32_t *rank)
{
    static const char *const variables[] = {MPI_RANK_VARIABLES};
    AUTO_FREE char *path = xformat("/proc/%u/environ", pid);
    AUTO(buffer_free) struct buffer environment = {0};
    error_free(file_read(path, LONGEST_ENVIRONMENT, &environment));
    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *value =
            envz_get((const char *)environment.data, environment.size, variables[i]);
        if (value && isdigit((unsigned char)*value)) {
            *rank = (uint32_t)strtoul(value, NULL, 10);
            return true;
        }
    }
    return false;
}
