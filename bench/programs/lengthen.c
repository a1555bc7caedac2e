/* Makes a long recording from a real one, as if its threads had done their work again and again.
 * Usage: lengthen RECORDING OUTPUT SAMPLES */
#include "import/load.h"
#include "store/file/writer.h"
#include "store/tables/waits/span.h"

static void stretch_lives(struct store *store, uint64_t times)
{
    struct run *run = run_edit(store, 1);
    for (thread_id id = 1; id < thread_end(store); id++) {
        struct thread *thread = thread_edit(store, id);
        thread->end_ns += (times - 1) * run->wall_ns;
        thread->running_ns *= times;
        thread->runnable_ns *= times;
        thread->blocked_ns *= times;
    }
    run->wall_ns *= times;
    run->cpu_ns *= times;
}

static void auto_writer(struct writer **writer)
{
    writer_close(*writer);
}

static struct error *lengthen(const char *recording, const char *output, uint64_t samples)
{
    AUTO(profile_free) struct profile once = {0}, again = {0};
    TRY(profile_read(recording, &once));
    TRY(profile_read(recording, &again));
    uint64_t count = 0, length_ns = run_at(once.store, 1)->wall_ns;
    table_for_each (sample, sample, once.store)
        count += measure_at(once.store, sample->measure)->wait == WAIT_NONE ? sample->count : 0;
    if (!count)
        return error_new("%s has no CPU sample", recording);
    uint64_t times = (samples + count - 1) / count;
    stretch_lives(again.store, times);

    AUTO(auto_writer) struct writer *writer = NULL;
    TRY(writer_create(output, &writer));
    for (uint64_t time = 1; time < times; time++) {
        TRY(writer_flush(writer, again.store, true));
        table_for_each (sample, sample, once.store)
            sample_edit(again.store, sample_add(again.store, sample))->time_ns += time * length_ns;
        table_for_each (span, span, once.store)
            span_edit(again.store, span_add(again.store, span))->start_ns += time * length_ns;
    }
    return writer_flush(writer, again.store, true);
}

int main(int count, char **words)
{
    struct error *error = count == 4 ? lengthen(words[1], words[2], strtoull(words[3], NULL, 10))
                                     : error_new("usage: lengthen RECORDING OUTPUT SAMPLES");
    return error ? error_report(error, 2) : 0;
}
