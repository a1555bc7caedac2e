#include "import/perf/survey.h"

#include "arch/perf_registers.h"
#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "import/perf/records.h"
#include "symbols/kernel.h"

#include <sys/utsname.h>

#define KERNEL_MAPPING "[kernel.kallsyms]"

static enum machine perf_file_machine(const struct perf_file *file)
{
    if (!file->machine)
        return machine_native();
    if (!strcmp(file->machine, "aarch64"))
        return MACHINE_AARCH64;
    return !strcmp(file->machine, "x86_64") || text_ends_with(file->machine, "86")
               ? MACHINE_X86_64
               : MACHINE_UNKNOWN;
}

struct error *perf_file_decode(const struct perf_file *file, struct cursor record,
                               struct event **event)
{
    const struct perf_event *source = perf_file_event_of(file, record);
    uint32_t type = perf_header_of(record).type;
    if (!source)
        return error_new("a record belongs to no event that the file describes");
    *event = perf_record_decode(&record, &source->attributes, perf_file_machine(file));
    if (record.failed)
        return error_new("a record of type %u is shorter than its fields", type);
    if (*event && (*event)->type == EVENT_SAMPLE)
        (*event)->sample.series = (uint32_t)(source - file->events.items);
    return NULL;
}

static void note_mapping(struct perf_survey *survey, const struct map_event *map)
{
    if (text_starts_with(map->path, KERNEL_MAPPING))
        survey->kernel_text = map->offset;
    struct map_entry *entry = string_map_insert(&survey->inodes, TEXT_KEY(map->path));
    if (map->inode)
        entry->value = !entry->value || entry->value == map->inode ? map->inode : UINT64_MAX;
}

static struct error *look_at(void *context, struct cursor record)
{
    struct perf_survey *survey = context;
    uint32_t type = perf_header_of(record).type;
    survey->has_traces |= type == RECORD_TRACE;
    survey->has_deferred_chains |= type == RECORD_DEFERRED_CHAIN;
    if (type != PERF_RECORD_MMAP && type != PERF_RECORD_MMAP2 && type != PERF_RECORD_EXIT)
        return perf_file_learn(survey->file, record);
    AUTO_FREE struct event *event = NULL;
    TRY(perf_file_decode(survey->file, record, &event));
    if (event)
        survey->last_time = GREATER(survey->last_time, event->time);
    if (event && event->type == EVENT_MAP)
        note_mapping(survey, &event->map);
    return NULL;
}

struct error *perf_survey_take(struct perf_survey *survey, struct perf_file *file)
{
    survey->file = file;
    survey->last_time = file->last_sample_time;
    return perf_records_visit(file, look_at, survey);
}

void perf_survey_free(struct perf_survey *survey)
{
    string_map_free(&survey->inodes);
}

bool perf_survey_saw_replaced(const struct perf_survey *survey, const char *path)
{
    return string_map_value(&survey->inodes, TEXT_KEY(path)) == UINT64_MAX;
}

static bool has_this_kernels_id(const struct perf_file *file)
{
    const struct perf_build_id *id = perf_file_build_id(file, KERNEL_MAPPING);
    AUTO(buffer_free) struct buffer notes = {0};
    AUTO_ERROR struct error *error = id ? file_read("/sys/kernel/notes", 1 << 20, &notes) : NULL;
    return !id || error || memmem(notes.data, notes.size, id->bytes, id->size);
}

/* Where addresses are randomised, the start of the kernel's code differs for every boot. */
bool perf_survey_is_this_kernel(const struct perf_survey *survey, uint64_t written_unix_ns)
{
    const struct perf_file *file = survey->file;
    struct utsname system;
    uint64_t boot_unix_ns = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME);
    if (uname(&system) || !file->host || !file->release ||
        strcmp(file->host, system.nodename) != 0 || strcmp(file->release, system.release) != 0 ||
        (written_unix_ns && written_unix_ns < boot_unix_ns) || !has_this_kernels_id(file))
        return false;
    bool samples_kernel = false;
    vector_for_each (event, &file->events)
        samples_kernel |= !event->attributes.exclude_kernel;
    uint64_t ours = samples_kernel ? kernel_text_start(KERNEL_SYMBOLS_PATH) : 0;
    return !ours || ours == survey->kernel_text;
}
