#include "base/text/lines.h"
#include "record/recorder.h"

const struct record_options *recorder_options(const struct recorder *recorder)
{
    return recorder->options;
}

const struct target *recorder_target(const struct recorder *recorder)
{
    return &recorder->target;
}

struct store *recorder_store(struct recorder *recorder)
{
    return recorder->store;
}

run_id recorder_run(const struct recorder *recorder)
{
    return recorder->run;
}

struct modules *recorder_modules(struct recorder *recorder)
{
    return recorder->modules;
}

struct event_queue *recorder_queue(struct recorder *recorder)
{
    return recorder->queue;
}

uint64_t recorder_time(const struct recorder *recorder, uint64_t monotonic)
{
    monotonic = LESSER(monotonic, recorder->end);
    return monotonic - LESSER(monotonic, recorder->start);
}

void recorder_set_environment(struct recorder *recorder, const char *name, const char *value)
{
    vector_push(&recorder->environment, xformat("%s=%s", name, value));
}

void recorder_preload(struct recorder *recorder, const char *library)
{
    const char *before = getenv("LD_PRELOAD");
    vector_for_each (setting, &recorder->environment)
        if (text_starts_with(*setting, "LD_PRELOAD="))
            before = strchr(*setting, '=') + 1;
    AUTO_FREE char *all = before && *before ? xformat("%s:%s", before, library) : xstrdup(library);
    recorder_set_environment(recorder, "LD_PRELOAD", all);
}

void recorder_set_overseer(struct recorder *recorder, struct tracer_hooks *hooks)
{
    recorder->hooks = hooks;
}

void recorder_set_relocator(struct recorder *recorder, struct relocator relocator)
{
    stacks_set_relocator(recorder->stacks, relocator);
}

uint32_t recorder_add_event(struct recorder *recorder, const struct extra_event *event,
                            measure_id measure)
{
    vector_push(&recorder->extra_events, *event);
    vector_push(&recorder->series, (struct series){.measure = measure});
    return (uint32_t)recorder->extra_events.count;
}

uint64_t recorder_running_time(const struct recorder *recorder, uint32_t series)
{
    struct source *source = recorder->source;
    return source && source->running_time ? source->running_time(source, series)
                                          : recorder->series.items[series].running_ns;
}

bool recorder_is_paused(const struct recorder *recorder)
{
    return recorder->books.paused;
}

static void pause_source(struct recorder *recorder, bool paused)
{
    if (recorder->source && recorder->source->set_paused)
        recorder->source->set_paused(recorder->source, paused);
}

void recorder_set_paused(struct recorder *recorder, bool paused, uint64_t monotonic)
{
    if (!recorder->keeps_sampling)
        pause_source(recorder, paused);
    if (monotonic <= recorder->delivered) {
        recorder_apply_pause(recorder, paused, recorder->delivered);
        return;
    }
    struct event *event = event_new(EVENT_CUSTOM, 0, 0, monotonic, 0);
    event->custom.owner = recorder;
    event->custom.size = paused;
    event_queue_push(recorder->queue, event);
}

void recorder_keep_sampling(struct recorder *recorder)
{
    recorder->keeps_sampling = true;
    pause_source(recorder, false);
}

thread_id recorder_thread(struct recorder *recorder, uint32_t pid, uint32_t tid, uint64_t monotonic)
{
    return tasks_thread(&recorder->tasks, pid, tid, recorder_time(recorder, monotonic))
        ->life.thread;
}

static const struct address_space *space_of(const struct recorder *recorder, uint32_t pid)
{
    static const struct address_space empty;
    const struct live_process *process = map_pointer(&recorder->tasks.processes, pid);
    return process ? &process->space : &empty;
}

location_id recorder_location(struct recorder *recorder, uint32_t pid, uint64_t address,
                              bool is_call)
{
    return stacks_location(recorder->stacks, space_of(recorder, pid), address, is_call);
}

stack_id recorder_stack(struct recorder *recorder, uint32_t pid, const struct thread_state *state)
{
    return stacks_intern(recorder->stacks, space_of(recorder, pid), state, NULL).stack;
}

char *recorder_data_name(struct recorder *recorder, uint32_t pid, uint64_t address)
{
    return address_space_data_name(space_of(recorder, pid), address);
}

struct elf_module *recorder_elf(struct recorder *recorder, module_id module)
{
    return modules_elf(recorder->modules, module);
}

module_id recorder_module_at(struct recorder *recorder, uint32_t pid, uint64_t address,
                             uint64_t *bias)
{
    const struct mapping *mapping = address_space_data(space_of(recorder, pid), address);
    if (!mapping)
        return 0;
    *bias = mapping->bias;
    return mapping->module->row;
}

bool recorder_module_bias(struct recorder *recorder, uint32_t pid, module_id module, uint64_t *bias)
{
    vector_for_each (mapping, &space_of(recorder, pid)->mappings) {
        *bias = mapping->bias;
        if (mapping->module->row == module)
            return true;
    }
    return false;
}
