#include "analysis/causes/findings.h"

static const struct {
    const char *name, *phrase;
} causes[CAUSE_COUNT] = {
    [CAUSE_COMPUTE] = {"compute", "computing"},
    [CAUSE_MEMORY] = {"memory", "waiting for memory"},
    [CAUSE_BRANCHES] = {"branches", "mispredicted branches"},
    [CAUSE_SHARING] = {"sharing", "sharing cache lines"},
    [CAUSE_KERNEL] = {"kernel", "in the kernel"},
    [CAUSE_LOCKS] = {"locks", "waiting for locks"},
    [CAUSE_IO] = {"io", "waiting for I/O"},
    [CAUSE_SLEEP] = {"sleep", "asleep"},
    [CAUSE_RUNNABLE] = {"runnable", "waiting for a core"},
    [CAUSE_MIXED] = {"mixed", "several causes"},
    [CAUSE_UNKNOWN] = {"unknown", "not explained"},
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

const char *cause_phrase(enum cause cause)
{
    return causes[cause].phrase;
}

const char *basis_name(enum basis basis)
{
    static const char *const names[] = {"measured", "simulated", "estimated"};
    return names[basis];
}

const char *field_use_name(enum field_use use)
{
    static const char *const names[] = {"untouched", "copied", "loaded", "used"};
    return names[use];
}

void explanation_free(struct explanation *explanation)
{
    vector_for_each (finding, &explanation->findings) {
        free(finding->verdict);
        free(finding->advice);
        strings_free(&finding->evidence);
        vector_free(&finding->data.fields);
    }
    vector_free(&explanation->findings);
    strings_free(&explanation->notes);
}
