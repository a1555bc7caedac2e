#include "source/counters/events/names.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "process/events/generic_events.h"
#include "source/counters/events/vendor.h"

#include <errno.h>
#include <string.h>

static struct perf_event_attr *add_encoding(struct counter *counter, const struct pmu *pmu,
                                            uint32_t type, uint64_t config)
{
    vector_push(&counter->encodings,
                (struct encoding){
                    {.type = type, .size = sizeof(struct perf_event_attr), .config = config}, pmu});
    return &vector_last(&counter->encodings)->attributes;
}

/* On a hybrid processor a generic event counts on one kind of core, which its upper half names. */
static void add_generic(const struct pmus *pmus, const struct pmu *only,
                        const struct generic_event *event, struct counter *counter)
{
    if (event->type == PERF_TYPE_SOFTWARE || !pmus->core_count) {
        add_encoding(counter, NULL, event->type, event->config);
        return;
    }
    vector_for_each (pmu, &pmus->all) {
        uint64_t kind = pmus->core_count > 1 ? (uint64_t)pmu->type << 32 : 0;
        if (pmu->is_core && (!only || pmu == only))
            add_encoding(counter, pmu, event->type, event->config | kind);
    }
}

static struct error *add_terms(const struct pmu *pmu, const char *terms, struct counter *counter)
{
    AUTO_FREE char *event = xstrndup(terms, strcspn(terms, ","));
    AUTO_FREE char *scale = pmu_event_file(pmu, event, ".scale");
    if (scale)
        counter->scale = strtod(scale, NULL);
    if (!counter->unit)
        counter->unit = pmu_event_file(pmu, event, ".unit");
    if (pmu->whole_machine && !counter->unavailable)
        counter->unavailable = xformat("%s counts for the whole machine only", pmu->name);
    return pmu_apply_terms(pmu, terms, add_encoding(counter, pmu, pmu->type, 0));
}

static struct error *add_from_sysfs(const struct pmus *pmus, const char *name, bool cores,
                                    struct counter *counter)
{
    vector_for_each (pmu, &pmus->all) {
        AUTO_FREE char *terms = pmu->is_core == cores ? pmu_event_file(pmu, name, "") : NULL;
        if (terms)
            TRY(add_terms(pmu, name, counter));
    }
    return NULL;
}

static const struct pmu *core_of_type(const struct pmus *pmus, uint32_t type)
{
    vector_for_each (pmu, &pmus->all) {
        if (pmu->is_core && (pmu->type == type || (pmus->core_count == 1 && type == PERF_TYPE_RAW)))
            return pmu;
    }
    return NULL;
}

static bool add_raw(const struct pmus *pmus, const char *name, struct counter *counter)
{
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (!digits || digits > 16 || name[1 + digits])
        return false;
    add_encoding(counter, core_of_type(pmus, PERF_TYPE_RAW), PERF_TYPE_RAW,
                 strtoull(name + 1, NULL, 16));
    return true;
}

static bool add_tracepoint(const struct pmus *pmus, const char *name, struct counter *counter)
{
    const char *colon = strchr(name, ':');
    if (!colon || strchr(name, '.'))
        return false;
    AUTO_FREE char *id = file_read_text("%s/kernel/tracing/events/%.*s/%s/id", pmus->sysfs,
                                        (int)(colon - name), name, colon + 1);
    if (id)
        add_encoding(counter, NULL, PERF_TYPE_TRACEPOINT, strtoull(id, NULL, 10));
    return id;
}

static struct error *add_from_vendor(const struct pmus *pmus, const char *name,
                                     struct counter *counter)
{
    struct perf_event_attr attributes = {.size = sizeof attributes};
    struct error *error = vendor_event_encode(name, &attributes);
    if (error && error->code == ENOENT) {
        error_free(error);
        return error_new("no such event is known here%s; `dwell events` lists those that work",
                         strchr(name, ':') ? " (tracepoints need access to /sys/kernel/tracing)"
                                           : "");
    }
    TRY(error);
    attributes.exclude_guest = attributes.exclude_hv = false;
    counter->chose_modes = attributes.exclude_kernel || attributes.exclude_user;
    *add_encoding(counter, core_of_type(pmus, attributes.type), 0, 0) = attributes;
    return NULL;
}

static struct error *add_named(const struct pmus *pmus, const char *name, struct counter *counter)
{
    struct generic_event generic;
    if (generic_event_find(name, &generic)) {
        add_generic(pmus, NULL, &generic, counter);
        return NULL;
    }
    TRY(add_from_sysfs(pmus, name, true, counter));
    if (!counter->encodings.count)
        TRY(add_from_sysfs(pmus, name, false, counter));
    if (counter->encodings.count || add_raw(pmus, name, counter) ||
        add_tracepoint(pmus, name, counter))
        return NULL;
    /* AMD samples operations of all kinds, of which those that are no access are dropped later. */
    if (strcmp(name, "mem-loads") == 0 && pmus_find(pmus, "ibs_op"))
        return add_terms(pmus_find(pmus, "ibs_op"), "cnt_ctl=1", counter);
    if (strcmp(name, "mem-loads") == 0 || strcmp(name, "mem-stores") == 0) {
        counter->unavailable = xstrdup("this processor does not sample memory accesses that way");
        return NULL;
    }
    return add_from_vendor(pmus, name, counter);
}

/* PMU/TERMS/, or EVENT/TERMS/. */
static struct error *add_with_terms(const struct pmus *pmus, const char *head, const char *terms,
                                    struct counter *counter)
{
    const struct pmu *pmu = pmus_find(pmus, head);
    if (pmu) {
        struct generic_event generic;
        AUTO_FREE char *own = pmu_event_file(pmu, terms, "");
        if (own || !pmu->is_core || !generic_event_find(terms, &generic))
            return add_terms(pmu, terms, counter);
        add_generic(pmus, pmu, &generic, counter);
        return NULL;
    }
    if (strcmp(head, "cpu") == 0 || text_starts_with(head, "cpu_")) {
        counter->unavailable = xformat("this machine has no PMU called %s", head);
        return NULL;
    }
    TRY(add_named(pmus, head, counter));
    vector_for_each (encoding, &counter->encodings)
        TRY(pmu_apply_terms(encoding->pmu, terms, &encoding->attributes));
    return NULL;
}

static bool are_modifiers(const char *text)
{
    return !text[strspn(text, "ukpP")];
}

static void apply_modifiers(const char *modifiers, struct counter *counter)
{
    bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    unsigned precision = 0;
    for (const char *letter = modifiers; *letter; letter++)
        precision += *letter == 'p';
    counter->chose_modes |= user || kernel;
    counter->chose_precision |= precision > 0;
    vector_for_each (encoding, &counter->encodings) {
        if (user || kernel) {
            encoding->attributes.exclude_user = !user;
            encoding->attributes.exclude_kernel = !kernel;
        }
        if (precision)
            encoding->attributes.precise_ip = LESSER(precision, 3);
    }
}

static struct error *encode(const struct pmus *pmus, struct counter *counter)
{
    AUTO_FREE char *head = xstrdup(counter->name);
    char *terms = strchr(head, '/');
    char *end = terms ? strchr(terms + 1, '/') : strrchr(head, ':');
    const char *modifiers = "";
    if (terms && !end)
        return error_new("its terms lack their closing '/'");
    if (end && (terms || are_modifiers(end + 1))) {
        *end = '\0';
        modifiers = end + 1 + (end[1] == ':');
    }
    if (!are_modifiers(modifiers))
        return error_new("the modifiers are u, k, p and P, not '%s'", modifiers);
    if (terms)
        *terms++ = '\0';
    TRY(terms ? add_with_terms(pmus, head, terms, counter) : add_named(pmus, head, counter));
    apply_modifiers(modifiers, counter);

    counter->some_cores = counter->encodings.count && counter->encodings.count < pmus->core_count &&
                          encoding_is_hardware(&counter->encodings.items[0]);
    return NULL;
}

static struct error *add_counter(const struct pmus *pmus, const char *name, unsigned group,
                                 struct counters *counters)
{
    if (!*name)
        return error_new("an event's name is missing in the list");
    if (counters_find(counters, name))
        return NULL;
    if (counters->count >= MOST_COUNTERS)
        return error_new("more than %d events were asked for", MOST_COUNTERS);
    struct counter counter = {
        .name = xstrdup(name), .meaning = event_name_meaning(name), .group = group, .scale = 1};
    struct error *error = encode(pmus, &counter);
    if (error)
        counter_free(&counter);
    else
        vector_push(counters, counter);
    return error_wrap(error, "event '%s'", name);
}

/* The length of one name, whose terms may hold commas. */
static size_t name_length(const char *text)
{
    bool in_terms = false;
    size_t length = 0;
    for (; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
        in_terms ^= text[length] == '/';
    return length;
}

struct error *counters_parse(const struct pmus *pmus, const char *list, struct counters *counters)
{
    unsigned group = 0;
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        if (*at == '{' && !group) {
            group = counters_unused_group(counters);
            at++;
        }
        size_t length = name_length(at);
        AUTO_FREE char *name = xstrndup(at, length);
        TRY(add_counter(pmus, text_trim(name), group, counters));
        at += length;
        if (*at == '}' && group) {
            group = 0;
            at++;
        }
        if (!*at && !group)
            return NULL;
        if (*at != ',')
            return error_new("in '%s', a group must be {EVENT,EVENT...}", list);
    }
}

static struct counter *find_ungrouped(struct counters *counters, const char *name)
{
    vector_for_each (counter, counters)
        if (!counter->group && strcmp(counter->meaning, name) == 0)
            return counter;
    return NULL;
}

void counters_pair_ratios(struct counters *counters)
{
    static const char *const pairs[][2] = {
        {"cycles", "instructions"},         {"cache-references", "cache-misses"},
        {"branches", "branch-misses"},      {"L1-dcache-loads", "L1-dcache-load-misses"},
        {"LLC-loads", "LLC-load-misses"},   {"node-loads", "node-load-misses"},
        {"dTLB-loads", "dTLB-load-misses"}, {"iTLB-loads", "iTLB-load-misses"},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        struct counter *one = find_ungrouped(counters, pairs[i][0]);
        struct counter *other = find_ungrouped(counters, pairs[i][1]);
        if (!one || !other)
            continue;
        struct counter *first = LESSER(one, other), *second = GREATER(one, other);
        first->group = second->group = counters_unused_group(counters);
        counters_move(second, first + 1);
    }
}
