#include "store/rows.h"

#include "base/buffer.h"

location_id location_of_marker(struct store *store, const char *marker)
{
    struct function function = {.name = text_intern(store, marker), .kind = FUNCTION_MARKER};
    return location_of_function(store, function_intern(store, &function));
}

location_id location_of_function(struct store *store, function_id function)
{
    site_id site = site_intern(store, &(struct site){.function = function});
    module_id module = function_at(store, function)->module;
    return location_intern(store, &(struct location){.module = module, .site = site});
}

function_id site_outer_function(const struct store *store, site_id site)
{
    while (site_at(store, site)->inlined_at)
        site = site_at(store, site)->inlined_at;
    return site_at(store, site)->function;
}

function_id location_outer_function(const struct store *store, location_id location)
{
    return site_outer_function(store, location_at(store, location)->site);
}

stack_id stack_push(struct store *store, stack_id caller, location_id location)
{
    return stack_intern(store, &(struct stack){caller, location});
}

stack_id stack_push_marker(struct store *store, stack_id caller, const char *marker)
{
    return stack_push(store, caller, location_of_marker(store, marker));
}

metric_id metric_named(struct store *store, const char *name, enum metric_unit unit,
                       enum metric_quality quality)
{
    return metric_intern(store, &(struct metric){text_intern(store, name), unit, quality});
}

metric_id metric_find(const struct store *store, const char *name)
{
    for (metric_id id = 1; id < metric_end(store); id++)
        if (!strcmp(text_at(store, metric_at(store, id)->name), name))
            return id;
    return 0;
}

measure_id measure_of_metric(struct store *store, metric_id metric)
{
    return measure_intern(store, &(struct measure){.metric = metric});
}

measure_id measure_of_cpu(struct store *store)
{
    return measure_of_metric(store,
                             metric_named(store, METRIC_CPU, UNIT_NANOSECONDS, QUALITY_SAMPLED));
}

measure_id measure_of_wait(struct store *store, enum wait_kind kind, const char *object,
                           uint64_t address)
{
    metric_id metric = metric_named(store, METRIC_WAIT, UNIT_NANOSECONDS, QUALITY_SAMPLED);
    return measure_intern(
        store, &(struct measure){metric, kind, text_intern(store, object), .address = address});
}

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = "none",
        [WAIT_UNKNOWN] = "unknown",
        [WAIT_RUNNABLE] = "runnable",
        [WAIT_LOCK] = "lock",
        [WAIT_CONDITION] = "condition",
        [WAIT_SLEEP] = "sleep",
        [WAIT_FILE] = "file",
        [WAIT_PIPE] = "pipe",
        [WAIT_SOCKET] = "socket",
        [WAIT_CHILD] = "child",
        [WAIT_PAGE_FAULT] = "page fault",
        [WAIT_POLL] = "poll",
        [WAIT_STOPPED] = "stopped",
        [WAIT_OTHER] = "other",
    };
    return names[(unsigned)kind < WAIT_KIND_COUNT ? kind : WAIT_UNKNOWN];
}

void run_warn(struct store *store, run_id run, const char *format, ...)
{
    AUTO(buffer_free) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    warning_intern(store, &(struct warning){run, text_intern(store, buffer_text(&text))});
}

run_id thread_run(const struct store *store, thread_id thread)
{
    return process_at(store, thread_at(store, thread)->process)->run;
}

bool thread_is_main(const struct store *store, const struct thread *thread)
{
    return thread->tid == process_at(store, thread->process)->pid;
}
