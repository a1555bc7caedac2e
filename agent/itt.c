/* A collector for VTune's marker interface. A program's ITT stub loads this library and hands it a
 * list of function pointers to fill. The structs below are the parts of that interface in use. */
#include "channel.h"
#include "markers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct itt_function {
    const char *name;
    void **pointer;
    void *initial, *none;
    int group;
};

struct itt_domain {
    volatile int flags;
    const char *name;
    void *wide_name;
    int extra_number;
    void *extra_pointer;
    struct itt_domain *next;
};

struct itt_string {
    const char *text;
    void *wide_text;
    int extra_number;
    void *extra_pointer;
    struct itt_string *next;
};

struct itt_global {
    unsigned char magic[8];
    unsigned long version[3];
    long api_initialized, mutex_initialized, atomic_counter;
    pthread_mutex_t mutex;
    void *library, *error_handler, *paths;
    struct itt_function *functions;
};

struct itt_id {
    unsigned long long words[3];
};

/* A stub may make a counter before this library is loaded, so a handle has the stub's layout. */
struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
    _Atomic long value; /* the stub's `index`, which starts at 0 and is the collector's */
};

enum itt_type {
    ITT_U64 = 1,
    ITT_S64,
    ITT_U32,
    ITT_S32,
    ITT_U16,
    ITT_S16,
    ITT_FLOAT,
    ITT_DOUBLE,
};

/* Domains, strings and counters are made once for each name, and last as long as the process. */
struct handle {
    union {
        struct itt_domain domain;
        struct itt_string string;
        struct itt_counter counter;
    };
    struct handle *next;
    char name[];
};

enum {
    BUCKETS = 1024
};

typedef struct handle *_Atomic handle_table[BUCKETS];

static struct handle *handle_named(handle_table table, const char *name, struct handle blank)
{
    if (!name)
        return NULL;
    unsigned hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    struct handle *first = table[hash % BUCKETS], *made = NULL;
    do {
        for (struct handle *handle = first; handle; handle = handle->next)
            if (strcmp(handle->name, name) == 0) {
                free(made);
                return handle;
            }
        if (!made && !(made = malloc(sizeof *made + strlen(name) + 1)))
            return NULL;
        *made = blank;
        made->next = first;
        memcpy(made->name, name, strlen(name) + 1);
        /* A domain's name follows its flags; the other two begin with theirs. */
        *(blank.domain.flags ? &made->domain.name : &made->string.text) = made->name;
    } while (!atomic_compare_exchange_strong(&table[hash % BUCKETS], &first, made));
    return made;
}

static void *domain_create(const char *name)
{
    static handle_table domains;
    return handle_named(domains, name, (struct handle){.domain.flags = 1});
}

static void *string_create(const char *text)
{
    static handle_table strings;
    return handle_named(strings, text, (struct handle){.string = {0}});
}

static void *counter_create_typed(const char *name, const char *domain, int type)
{
    static handle_table counters;
    (void)domain;
    return handle_named(counters, name, (struct handle){.counter.type = type});
}

static void *counter_create(const char *name, const char *domain)
{
    return counter_create_typed(name, domain, ITT_U64);
}

static void counter_add(struct itt_counter *counter, unsigned long long change)
{
    if (!counter)
        return;
    long value = atomic_fetch_add(&counter->value, (long)change) + (long)change;
    mark_counter(counter->name, (double)value);
}

static void counter_subtract(struct itt_counter *counter, unsigned long long change)
{
    counter_add(counter, -change);
}

static void counter_increment(struct itt_counter *counter)
{
    counter_add(counter, 1);
}

static void counter_decrement(struct itt_counter *counter)
{
    counter_subtract(counter, 1);
}

static double typed_value(int type, const void *value)
{
    switch (type) {
    case ITT_S64:
        return (double)*(const int64_t *)value;
    case ITT_U32:
        return *(const uint32_t *)value;
    case ITT_S32:
        return *(const int32_t *)value;
    case ITT_U16:
        return *(const uint16_t *)value;
    case ITT_S16:
        return *(const int16_t *)value;
    case ITT_FLOAT:
        return *(const float *)value;
    case ITT_DOUBLE:
        return *(const double *)value;
    default:
        return (double)*(const uint64_t *)value;
    }
}

static void counter_set(struct itt_counter *counter, const void *value)
{
    if (!counter || !value)
        return;
    if (counter->type <= ITT_U64)
        counter->value = *(const long *)value;
    mark_counter(counter->name, typed_value(counter->type, value));
}

static void frame_begin(const struct itt_domain *domain, const struct itt_id *id)
{
    (void)id;
    mark_frame_begin(domain ? domain->name : NULL);
}

static void frame_end(const struct itt_domain *domain, const struct itt_id *id)
{
    (void)id;
    mark_frame_end(domain ? domain->name : NULL);
}

static void frame_submit(const struct itt_domain *domain, const struct itt_id *id,
                         unsigned long long begin, unsigned long long end)
{
    const unsigned long long means_now = ~0ULL;
    (void)id;
    mark_whole_frame(domain ? domain->name : NULL, begin, end == means_now ? mark_time() : end);
}

static void task_begin(const struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                       const struct itt_string *name)
{
    (void)id, (void)parent;
    mark_task_begin(name ? name->text : domain ? domain->name : NULL);
}

static void task_begin_unnamed(const struct itt_domain *domain)
{
    mark_task_begin(domain ? domain->name : NULL);
}

static const struct {
    const char *name;
    void *function;
} functions[] = {
    {"__itt_pause", mark_stop},
    {"__itt_resume", mark_start},
    {"__itt_detach", mark_stop},
    {"__itt_domain_create", domain_create},
    {"__itt_string_handle_create", string_create},
    {"__itt_thread_set_name", mark_thread_name},
    {"__itt_get_timestamp", mark_time},
    {"__itt_frame_begin_v3", frame_begin},
    {"__itt_frame_end_v3", frame_end},
    {"__itt_frame_submit_v3", frame_submit},
    {"__itt_task_begin", task_begin},
    {"__itt_task_begin_fn", task_begin_unnamed},
    {"__itt_task_end", mark_task_end},
    {"__itt_counter_create", counter_create},
    {"__itt_counter_create_typed", counter_create_typed},
    {"__itt_counter_inc", counter_increment},
    {"__itt_counter_dec", counter_decrement},
    {"__itt_counter_inc_delta", counter_add},
    {"__itt_counter_dec_delta", counter_subtract},
    {"__itt_counter_set_value", counter_set},
};

EXPORT void __itt_api_init(struct itt_global *global, int groups);

void __itt_api_init(struct itt_global *global, int groups)
{
    (void)groups;
    for (struct itt_function *wanted = global->functions; wanted->name; wanted++) {
        void *function = wanted->none;
        for (size_t i = 0; area && i < sizeof functions / sizeof *functions; i++)
            if (strcmp(functions[i].name, wanted->name) == 0)
                function = functions[i].function;
        *wanted->pointer = function;
    }
}
