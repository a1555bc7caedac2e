/* Makes the files of a large job from one real recording. Each rank gets its own random draw of
 * that recording's CPU samples. Usage: make_ranks RECORDING RANKS SAMPLES */
#include "base/random.h"
#include "base/vector.h"
#include "import/load.h"
#include "store/file/writer.h"

enum {
    RANKS_ON_A_HOST = 64
};

struct samples VECTOR(struct sample);

static struct error *write_rank(struct store *store, const struct samples *pool, uint32_t rank,
                                long count)
{
    AUTO_FREE char *host = xformat("node%u", rank / RANKS_ON_A_HOST);
    AUTO_FREE char *path = xformat("job.%u.dwell", rank);
    struct run *run = run_edit(store, 1);
    run->host = text_intern(store, host);
    run->rank = rank;
    run->has_rank = true;
    struct random random = {rank};
    store_clear(store, &sample_schema);
    for (long i = 0; i < count; i++) {
        struct sample sample = pool->items[random_below(&random, pool->count)];
        sample.time_ns = (uint64_t)((double)run->wall_ns * ((double)i + random_fraction(&random)) /
                                    (double)count);
        sample_add(store, &sample);
    }
    return store_save(store, path);
}

static struct error *make_ranks(const char *recording, long ranks, long count)
{
    AUTO(profile_free) struct profile profile = {0};
    TRY(profile_load((const char *[]){recording, NULL}, &(struct import_options){0}, &profile));
    AUTO(vector_free) struct samples pool = {0};
    measure_id cpu = measure_of_cpu(profile.store);
    table_for_each (sample, sample, profile.store)
        if (sample->measure == cpu)
            vector_push(&pool, *sample);
    if (!pool.count)
        return error_new("%s has no CPU sample", recording);
    for (uint32_t rank = 0; rank < ranks; rank++)
        TRY(write_rank(profile.store, &pool, rank, count));
    return NULL;
}

int main(int count, char **words)
{
    struct error *error =
        count == 4 ? make_ranks(words[1], strtol(words[2], NULL, 10), strtol(words[3], NULL, 10))
                   : error_new("usage: make_ranks RECORDING RANKS SAMPLES");
    return error ? error_report(error, 2) : 0;
}
