#include "collect/python/provider.h"

#include "collect/python/interpreters.h"
#include "collect/python/names/evaluator.h"
#include "collect/python/names/scripts.h"
#include "collect/python/walk/snapshot.h"
#include "store/script.h"

/* The script's frames that one call of the evaluator runs. */
struct python_segment {
    size_t native; /* the index of that call's frame, or one past the last if it was cut off */
    size_t first, count;
};

struct python_provider {
    struct collector_host *host;
    struct python_scripts scripts;
    struct map evaluators; /* by module; NULL for one that is no interpreter */
    bool has_interpreter;
    location_id unread, collection;

    struct VECTOR(location_id) locations; /* these three are scratch space */
    struct VECTOR(struct python_segment) segments;
    struct VECTOR(struct stack_frame) merged;
};

void python_provider_note_module(struct python_provider *provider,
                                 const struct loaded_module *module)
{
    if (!module->elf || map_find(&provider->evaluators, module->row))
        return;
    bool is_interpreter = interpreter_is_readable(module->elf);
    map_insert(&provider->evaluators, module->row)->pointer =
        is_interpreter ? evaluator_new(provider->host->store, module) : NULL;
    provider->has_interpreter |= is_interpreter;
}

static bool is_evaluator(const struct python_provider *provider, const struct stack_frame *frame)
{
    const struct evaluator *evaluator = map_pointer(&provider->evaluators, frame->module);
    return evaluator && !frame->location && evaluator_holds(evaluator, frame->address);
}

/* The native frame whose memory holds an address, sought from `from` on; SIZE_MAX if none does. */
static size_t find_joint(const struct python_provider *provider, const struct frame_list *list,
                         uint64_t joint, size_t from)
{
    const struct stack_frame *frames = list->frames.items;
    size_t count = list->frames.count;
    for (size_t tried = 0; tried < count; tried++) {
        size_t i = (from + tried) % count;
        if (i + 1 < count && frames[i].sp && frames[i].sp <= joint && joint < frames[i + 1].sp &&
            map_pointer(&provider->evaluators, frames[i].module))
            return i;
    }
    return count && list->end != UNWIND_WHOLE ? count : SIZE_MAX;
}

static const char *take_text(struct cursor *records, size_t size)
{
    const char *text = (const char *)cursor_bytes(records, size);
    return text && size && !text[size - 1] ? text : "";
}

static void add_segment(struct python_provider *provider, const struct frame_list *list,
                        uint64_t joint, size_t first)
{
    size_t from = provider->segments.count ? vector_last(&provider->segments)->native : 0;
    size_t native = find_joint(provider, list, joint, from);
    if (native < list->frames.count) {
        const struct stack_frame *frame = &list->frames.items[native];
        evaluator_note_frame(map_pointer(&provider->evaluators, frame->module), frame->address);
    }
    /* Else the thread is on another stack, from which those frames are no callers. */
    if (native != SIZE_MAX)
        vector_push(&provider->segments,
                    (struct python_segment){native, first, provider->locations.count - first});
}

static int compare_segments(const void *left, const void *right)
{
    const struct python_segment *a = left, *b = right;
    return a->native != b->native ? COMPARE(a->native, b->native) : COMPARE(a->first, b->first);
}

/* The agent's snapshots come from the program, so nothing in one is trusted. */
static void read_segments(struct python_provider *provider, const struct sampled_thread *thread,
                          const struct frame_list *list, bool has_plain_names)
{
    struct cursor records = cursor_over(thread->state->script.bytes, thread->state->script.size);
    cursor_bytes(&records, sizeof(struct python_snapshot));
    struct python_script *script = NULL;
    size_t first = 0;
    struct python_record record;
    for (const uint8_t *next; (next = cursor_bytes(&records, sizeof record));) {
        memcpy(&record, next, sizeof record);
        if (record.joint) {
            add_segment(provider, list, record.joint, first);
            first = provider->locations.count;
            continue;
        }
        const char *name = take_text(&records, record.name_size);
        if (record.file_size || !script)
            script = python_scripts_find(&provider->scripts, thread->space->pid,
                                         take_text(&records, record.file_size));
        vector_push(&provider->locations, python_script_location(script, name, has_plain_names,
                                                                 record.first_line, record.line));
    }
    /* Each interpreter that the thread has entered brings segments of its own. */
    vector_sort(&provider->segments, compare_segments);
}

static void add_marker(struct python_provider *provider, location_id *known, const char *name)
{
    if (!*known)
        *known = location_of_marker(provider->host->store, name);
    vector_push(&provider->merged, (struct stack_frame){.location = *known});
}

static void merge(struct python_provider *provider, const struct frame_list *list,
                  bool collects_garbage)
{
    const struct python_segment *segment = provider->segments.items,
                                *end = segment + provider->segments.count;
    /* A call of the evaluator that is only beginning or ending runs no frame. */
    bool may_be_idle = segment != end, follows_unread = false;
    provider->merged.count = 0;
    for (size_t i = 0; i <= list->frames.count; i++) {
        bool is_joint = segment != end && segment->native == i;
        for (; segment != end && segment->native == i; segment++) {
            /* The evaluator itself may be running a finalizer, but collects nothing. */
            if (collects_garbage && i)
                add_marker(provider, &provider->collection, MARKER_GARBAGE_COLLECTION);
            collects_garbage = may_be_idle = follows_unread = false;
            for (size_t k = 0; k < segment->count; k++)
                vector_push(&provider->merged,
                            (struct stack_frame){
                                .location = provider->locations.items[segment->first + k]});
        }
        if (i == list->frames.count)
            break;
        /* The size of the last frame is not known, so its script's frames come after it. */
        bool may_be_joint = i + 1 == list->frames.count && segment != end;
        if (!is_joint && !may_be_joint && is_evaluator(provider, &list->frames.items[i])) {
            if (!may_be_idle && !follows_unread)
                add_marker(provider, &provider->unread, MARKER_UNREAD_SCRIPT);
            follows_unread = !may_be_idle;
            may_be_idle = false;
        }
        vector_push(&provider->merged, list->frames.items[i]);
    }
}

static bool has_evaluator(const struct python_provider *provider, const struct frame_list *list)
{
    vector_for_each (frame, &list->frames)
        if (is_evaluator(provider, frame))
            return true;
    return false;
}

static void interleave(void *context, const struct sampled_thread *thread, struct frame_list *list)
{
    struct python_provider *provider = context;
    struct python_snapshot head = {0};
    provider->locations.count = provider->segments.count = 0;
    if (thread->state->script.size >= sizeof head) {
        memcpy(&head, thread->state->script.bytes, sizeof head);
        read_segments(provider, thread, list, head.has_plain_names);
    } else if (provider->has_interpreter && has_evaluator(provider, list)) {
        list->needs_stop = true;
    } else {
        return;
    }
    merge(provider, list, head.collects_garbage);
    frame_list_splice(list, 0, list->frames.count, provider->merged.items, provider->merged.count);
}

struct frame_provider python_frame_provider(struct python_provider *provider)
{
    return (struct frame_provider){.rewrite = interleave, .context = provider};
}

struct python_provider *python_provider_new(struct collector_host *host)
{
    return xmemdup(&(struct python_provider){host, .scripts.store = host->store},
                   sizeof(struct python_provider));
}

void python_provider_forget_rows(struct python_provider *provider, const struct live_rows *live)
{
    provider->unread = provider->collection = 0;
    map_for_each (entry, &provider->evaluators)
        if (!live_rows_has(live, &module_schema, (module_id)entry->key))
            evaluator_free(entry->pointer);
    live_rows_filter(live, &module_schema, &provider->evaluators);
    python_scripts_forget_rows(&provider->scripts, live);
}

void python_provider_free(struct python_provider *provider)
{
    map_for_each (entry, &provider->evaluators)
        evaluator_free(entry->pointer);
    map_free(&provider->evaluators);
    python_scripts_free(&provider->scripts);
    vector_free(&provider->locations);
    vector_free(&provider->segments);
    vector_free(&provider->merged);
    free(provider);
}
