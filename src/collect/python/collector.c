#include "collect/python/collector.h"

#include "base/system/file.h"
#include "collect/python/gil.h"
#include "collect/python/names/evaluator.h"
#include "collect/python/provider.h"
#include "collect/python/reader.h"
#include "process/procfs.h"

struct python_collector {
    struct collector_host *host;
    /* These three are NULL where no thread may be stopped. */
    struct interpreters *interpreters;
    struct script_reader *reader;
    struct python_provider *provider;
    struct gil_log gils;
};

static void note_pushed(void *interpreters, const struct event *event)
{
    interpreters_note(interpreters, event);
}

static struct error *open_python(struct collector_host *host,
                                 const void *options __attribute__((unused)), void **state)
{
    struct python_collector python = {host, .gils.host = host};
    if (host->target == TARGET_LAUNCHED || host->target == TARGET_PROCESS) {
        python.interpreters = interpreters_new();
        python.reader = host->requests.scripts = python_reader_new(python.interpreters);
        python.provider = python_provider_new(host);
        event_queue_observe(host->queue, note_pushed, python.interpreters);
        stacks_add_provider(host->stacks, python_frame_provider(python.provider));
    }
    *state = xmemdup(&python, sizeof python);
    return NULL;
}

static void note_mapping(struct python_collector *python, const struct event *event)
{
    const struct address_space *space = python->host->ops->address_space(python->host, event->pid);
    const struct mapping *mapping = space ? address_space_code(space, event->map.start) : NULL;
    if (mapping)
        python_provider_note_module(python->provider, mapping->module);
}

/* The first thread may end before the others. */
static bool ends_process(struct interpreters *interpreters, const struct event *event)
{
    AUTO(vector_free) struct ids threads = {0};
    if (event->type != EVENT_EXIT || event->tid != event->pid)
        return false;
    if (interpreters_find(interpreters, event->pid, &(struct python_interpreter){0}))
        procfs_threads(event->pid, &threads);
    return !threads.count;
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct python_collector *python = state;
    if (!python->provider)
        return;
    interpreters_note(python->interpreters, event);
    if (event->type == EVENT_MAP)
        note_mapping(python, event);
    else if (ends_process(python->interpreters, event))
        interpreters_forget(python->interpreters, event->pid);
    gil_log_note(&python->gils, event, place);
}

/* An evaluator that was sampled has a name by now. Up to 3.5 that is PyEval_EvalFrameEx. */
static void warn_of_native_stacks(const struct python_collector *python)
{
    struct collector_host *host = python->host;
    for (function_id id = 1; id < function_end(host->store); id++) {
        const struct function *function = function_at(host->store, id);
        const char *name = text_at(host->store, function->name);
        if (strcmp(name, EVALUATOR_NAME) != 0 && strcmp(name, "PyEval_EvalFrameEx") != 0)
            continue;
        const struct loaded_module *module = modules_find(host->modules, function->module);
        if (!module || !module->elf)
            continue;
        AUTO_FREE char *problem = python->provider
                                      ? interpreter_problem(module->elf)
                                      : xstrdup("--all and --cgroup stop no thread to read them");
        if (problem)
            run_warn(host->store, host->run, "The stacks of %s lack Python's frames: %s.",
                     path_base(module->path), problem);
    }
}

static void flush(void *state, bool last)
{
    struct python_collector *python = state;
    gil_log_flush(&python->gils);
    if (last)
        warn_of_native_stacks(python);
}

static void keep_rows(void *state, struct live_rows *live)
{
    gil_log_keep_rows(&((struct python_collector *)state)->gils, live);
}

static void forget_rows(void *state, const struct live_rows *live)
{
    struct python_collector *python = state;
    gil_log_forget_rows(&python->gils, live);
    if (python->provider)
        python_provider_forget_rows(python->provider, live);
}

static void close_python(void *state)
{
    struct python_collector *python = state;
    if (python->provider) {
        event_queue_observe(python->host->queue, NULL, NULL);
        python_provider_free(python->provider);
        python_reader_free(python->reader);
        interpreters_free(python->interpreters);
    }
    gil_log_free(&python->gils);
    free(python);
}

const struct collector collector_python = {
    .open = open_python,
    .event = take_event,
    .flush = flush,
    .keep_rows = keep_rows,
    .forget_rows = forget_rows,
    .close = close_python,
};
