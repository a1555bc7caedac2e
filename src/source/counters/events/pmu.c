#include "source/counters/events/pmu.h"

#include "base/system/file.h"
#include "base/text/lines.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>

static struct strings folder_names(const char *folder)
{
    struct strings names = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            vector_push(&names, xstrdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

struct pmus pmus_read(const char *sysfs)
{
    struct pmus pmus = {.sysfs = xstrdup(sysfs)};
    AUTO_FREE char *devices = xformat("%s/bus/event_source/devices", sysfs);
    AUTO(strings_free) struct strings names = folder_names(devices);
    vector_for_each (name, &names) {
        AUTO_FREE char *type = file_read_text("%s/%s/type", devices, *name);
        AUTO_FREE char *cpus = file_read_text("%s/%s/cpus", devices, *name);
        AUTO_FREE char *mask = file_read_text("%s/%s/cpumask", devices, *name);
        if (!type)
            continue;
        struct pmu pmu = {
            .name = xstrdup(*name),
            .folder = xformat("%s/%s", devices, *name),
            .type = (uint32_t)strtoul(type, NULL, 10),
            .is_core = (cpus && *cpus) || strcmp(*name, "cpu") == 0,
        };
        pmu.whole_machine = mask && !pmu.is_core && !text_starts_with(*name, "ibs_");
        pmus.core_count += pmu.is_core;
        vector_push(&pmus.all, pmu);
    }
    return pmus;
}

void pmus_free(struct pmus *pmus)
{
    vector_for_each (pmu, &pmus->all) {
        free(pmu->name);
        free(pmu->folder);
    }
    vector_free(&pmus->all);
    free(pmus->sysfs);
    *pmus = (struct pmus){0};
}

const struct pmu *pmus_find(const struct pmus *pmus, const char *name)
{
    vector_for_each (pmu, &pmus->all) {
        if (strcmp(pmu->name, name) == 0)
            return pmu;
    }
    return NULL;
}

char *pmu_event_file(const struct pmu *pmu, const char *event, const char *suffix)
{
    if (!*event || strpbrk(event, "/."))
        return NULL;
    AUTO_FREE char *lower = xstrdup(event);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    char *text = file_read_text("%s/events/%s%s", pmu->folder, event, suffix);
    return text ? text : file_read_text("%s/events/%s%s", pmu->folder, lower, suffix);
}

bool pmus_cores_offer(const struct pmus *pmus, const char *event)
{
    vector_for_each (pmu, &pmus->all) {
        AUTO_FREE char *terms = pmu->is_core ? pmu_event_file(pmu, event, "") : NULL;
        /* An event that counts for both threads of a core cannot be told apart by program. */
        if (terms && !strstr(terms, "any=1"))
            return true;
    }
    return false;
}

struct strings pmu_event_names(const struct pmu *pmu)
{
    AUTO_FREE char *folder = xformat("%s/events", pmu->folder);
    AUTO(strings_free) struct strings files = folder_names(folder);
    struct strings names = {0};
    vector_for_each (file, &files) {
        if (!strchr(*file, '.'))
            vector_push(&names, TAKE(*file));
    }
    return names;
}

static __u64 *config_word(struct perf_event_attr *attributes, const char *name)
{
    return strcmp(name, "config") == 0    ? &attributes->config
           : strcmp(name, "config1") == 0 ? &attributes->config1
           : strcmp(name, "config2") == 0 ? &attributes->config2
                                          : NULL;
}

/* A format such as "config:0-7,32-35" takes a value's bits, lowest first. */
static struct error *deposit(char *format, const char *term, uint64_t value,
                             struct perf_event_attr *attributes)
{
    const char *field = strsep(&format, ":");
    __u64 *word = config_word(attributes, field);
    if (!word || !format)
        return error_new("the term '%s' goes into %s, which dwell cannot set", term, field);
    for (char *range; (range = strsep(&format, ","));) {
        unsigned long first = strtoul(range, &range, 10);
        unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return value ? error_new("the value of '%s' is too large", term) : NULL;
}

static struct error *apply_term(const struct pmu *pmu, const char *term, const char *text,
                                struct perf_event_attr *attributes)
{
    uint64_t value = 1;
    if (text) {
        char *end;
        errno = 0;
        value = strtoull(text, &end, 0);
        if (!isdigit((unsigned char)*text) || *end || errno)
            return error_new("the term '%s' needs a number, not '%s'", term, text);
    }
    __u64 *word = config_word(attributes, term);
    if (word) {
        *word = value;
        return NULL;
    }
    if (strcmp(term, "period") == 0 || strcmp(term, "freq") == 0) {
        attributes->freq = term[0] == 'f';
        attributes->sample_period = value;
        return NULL;
    }
    AUTO_FREE char *format = pmu ? file_read_text("%s/format/%s", pmu->folder, term) : NULL;
    if (!format)
        return error_new("%s has no term or event '%s'", pmu ? pmu->name : "it", term);
    return deposit(format, term, value, attributes);
}

static struct error *apply_terms(const struct pmu *pmu, const char *terms, bool in_event_file,
                                 struct perf_event_attr *attributes)
{
    AUTO_FREE char *copy = xstrdup(terms);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *term = text_trim(strsep(&value, "="));
        value = value ? text_trim(value) : NULL;
        /* An event's file leaves a term with "?" for the user to give. */
        if (!*term || (in_event_file && value && strcmp(value, "?") == 0))
            continue;
        AUTO_FREE char *event =
            pmu && !value && !in_event_file ? pmu_event_file(pmu, term, "") : NULL;
        TRY(event ? apply_terms(pmu, event, true, attributes)
                  : apply_term(pmu, term, value, attributes));
    }
    return NULL;
}

struct error *pmu_apply_terms(const struct pmu *pmu, const char *terms,
                              struct perf_event_attr *attributes)
{
    return apply_terms(pmu, terms, false, attributes);
}
