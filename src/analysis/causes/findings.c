#include "analysis/causes/findings.h"

#include "query/own_code.h"

#include <math.h>

static const struct {
    const char *name, *phrase;
} causes[CAUSE_COUNT] = {
    [CAUSE_COMPUTE] = {"compute", "computing"},
    [CAUSE_MEMORY] = {"memory", "waiting for memory"},
    [CAUSE_BRANCHES] = {"branches", "mispredicted branches"},
    [CAUSE_SHARING] = {"sharing", "sharing cache lines"},
    [CAUSE_LIBRARY] = {"library", "in library calls"},
    [CAUSE_INTERPRETING] = {"interpreting", "interpreting"},
    [CAUSE_NATIVE] = {"native", "in native libraries"},
    [CAUSE_GARBAGE] = {"gc", "in garbage collection"},
    [CAUSE_IMPORT] = {"imports", "in imports"},
    [CAUSE_KERNEL] = {"kernel", "in the kernel"},
    [CAUSE_LOCKS] = {"locks", "waiting for locks"},
    [CAUSE_IO] = {"io", "waiting for I/O"},
    [CAUSE_SLEEP] = {"sleep", "asleep"},
    [CAUSE_RUNNABLE] = {"runnable", "waiting for a core"},
    [CAUSE_IDLE] = {"idle", "idle"},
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

char *finding_sentence(const struct finding *finding)
{
    return opening_sentence(xformat(
        "%s, with %.0f%% of the %s, %s.", finding->subject ?: finding->name, 100 * finding->share,
        finding->is_of_busy_time ? "busy time" : "time", finding->verdict));
}

char *finding_advice(const struct finding *finding)
{
    struct saving saves = saving_scale(finding->saves, 100);
    const char *whole = finding->is_of_busy_time   ? "the busy time"
                        : finding->is_of_selection ? "the selection"
                                                   : "the run";
    if (!finding->cure)
        return xformat("%s That can save at most %.0f%% of %s.", finding->advice,
                       ceil(100 * finding->gain - 1e-6), whole);
    return xformat("%s That should save about %.0f%% of %s (%.0f to %.0f%%).", finding->advice,
                   saves.likely, whole, floor(saves.low), ceil(saves.high - 1e-6));
}

void explanation_free(struct explanation *explanation)
{
    free(TAKE(explanation->service_verdict));
    vector_for_each (finding, &explanation->findings) {
        free(finding->subject);
        vector_free(&finding->lines);
        free(finding->verdict);
        free(finding->advice);
        strings_free(&finding->evidence);
        vector_free(&finding->data.fields);
    }
    vector_free(&explanation->findings);
    strings_free(&explanation->notes);
    free(explanation->pace);
}
